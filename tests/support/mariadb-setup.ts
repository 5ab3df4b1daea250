import { mariadbProgram, startMariadb } from './mariadb-server.ts';

export default async function setup({ provide }) {
  for (const [variable, product] of [
    ['MILLRACE_TEST_MSSQL', 'SQL Server'],
    ['MILLRACE_TEST_ORACLE', 'Oracle'],
  ]) {
    if (!process.env[variable])
      console.warn(`SKIPPING the conformance tests on ${product}: ${variable} names no server.`);
  }
  if (process.env.MILLRACE_TEST_MYSQL) return provide('mariadbUrl', process.env.MILLRACE_TEST_MYSQL);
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
