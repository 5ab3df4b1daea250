import { mariadbProgram, startMariadb } from './mariadb-server.ts';

export default async function setup({ provide }) {
  if (!mariadbProgram() && !process.env.CI) {
    console.warn('\nSKIPPING every test that needs MariaDB: install it (apt install mariadb-server) to run them.\n');
    return undefined;
  }
  const server = await startMariadb({
    default_time_zone: '+05:45',
    log_bin: 'binlog',
    binlog_format: 'ROW',
    innodb_flush_log_at_trx_commit: 0,
    innodb_file_per_table: 0,
    max_recursive_iterations: 4_000_000_000,
    max_connections: 200,
  });
  provide('mariadbUrl', server.url);
  return server.stop;
}
