import { postgresPrograms, startPostgres } from './postgres-server.ts';

export default async function setup({ provide }) {
  if (!postgresPrograms() && !process.env.CI) {
    console.warn('\nSKIPPING every test that needs PostgreSQL: install it (apt install postgresql) to run them.\n');
    return undefined;
  }
  const server = await startPostgres({ fsync: 'off', max_connections: 200 });
  provide('postgresUrl', server.url);
  return server.stop;
}
