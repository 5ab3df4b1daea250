import { inject, onTestFinished, test } from 'vitest';
import { createMariadbDatabase, queryMariadb } from './mariadb-server.ts';

const serverUrl = inject('mariadbUrl');

export const hasMariadb = serverUrl !== undefined;

/** `test`, skipped where MariaDB is not installed. Under CI the global setup fails instead. */
export const mariadbTest = test.skipIf(!hasMariadb);

/** A fresh database, dropped when the test ends, since each of a server's databases lists the others' tables. */
export async function mariadbDatabase() {
  const url = await createMariadbDatabase(serverUrl);
  const drop = `SET lock_wait_timeout = 1; DROP DATABASE ${url.slice(serverUrl.length)}`;
  onTestFinished(() => queryMariadb(serverUrl, drop).catch(() => {}));
  return { url, query: (sql) => queryMariadb(url, sql) };
}
