import { inject, test } from 'vitest';
import { createDatabase, queryPostgres } from './postgres-server.ts';

const serverUrl = inject('postgresUrl');

export const hasPostgres = serverUrl !== undefined;

/** `test`, skipped where PostgreSQL is not installed. Under CI the global setup fails instead. */
export const postgresTest = test.skipIf(!hasPostgres);

/** A fresh database. `query` gives the last statement's rows as objects, with each value as text. */
export async function postgresDatabase(setupSql = '') {
  const url = await createDatabase(serverUrl);
  const query = (sql, values = undefined) => queryPostgres(url, sql, values);
  if (setupSql) await query(setupSql);
  return { url, query };
}
