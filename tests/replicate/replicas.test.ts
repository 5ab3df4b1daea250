// A read replica does not show the transactions that are open on its primary.
import pg from 'pg';
import { expect, onTestFinished, vi } from 'vitest';
import { mariadbTest } from '../support/mariadb.ts';
import { createMariadbDatabase, queryMariadb, startMariadb } from '../support/mariadb-server.ts';
import { postgresTest } from '../support/postgres.ts';
import { queryPostgres, startPostgres } from '../support/postgres-server.ts';
import { replicate, store } from '../support/stores.ts';

const append = { tables: { t: { mode: 'append', cursor: 'id' } } };

postgresTest('a row that commits late is caught on a standby', async () => {
  const primary = await startPostgres({ fsync: 'off', autovacuum: 'off' });
  onTestFinished(() => primary.stop());
  await queryPostgres(primary.url, 'CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t DEFAULT VALUES');
  const standby = await startPostgres({ fsync: 'off' }, primary.url);
  onTestFinished(() => standby.stop());
  const target = await store('sqlite');
  const loadWhenThereAre = async (count) => {
    const arrived = async () => expect(await queryPostgres(standby.url, 'TABLE t')).toHaveLength(count);
    await vi.waitFor(arrived, { timeout: 30_000 });
    await replicate(standby, target, append);
  };
  await loadWhenThereAre(1);

  // The one that commits first also began first, so no snapshot lists the other as running.
  const [quick, slow] = [new pg.Client(primary.url), new pg.Client(primary.url)];
  await Promise.all([quick.connect(), slow.connect()]);
  await quick.query('BEGIN; SELECT txid_current()');
  await slow.query('BEGIN; INSERT INTO t DEFAULT VALUES');
  await quick.query('INSERT INTO t DEFAULT VALUES; COMMIT');
  await loadWhenThereAre(2);
  await slow.query('COMMIT');
  await Promise.all([quick.end(), slow.end()]);
  await loadWhenThereAre(3);
  expect(await target.rows('SELECT id FROM t ORDER BY id')).toEqual([['1'], ['2'], ['3']]);
  expect((await target.rows('SELECT * FROM _millrace_state')).join()).toContain('"from":"3"');
});

mariadbTest('and on a MariaDB that is read-only', async () => {
  const server = await startMariadb({ read_only: 'ON' });
  onTestFinished(() => server.stop());
  const [source, target] = [{ url: await createMariadbDatabase(server.url) }, await store('sqlite')];
  await queryMariadb(source.url, 'CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (3)');
  await replicate(source, target, append);
  await queryMariadb(source.url, 'INSERT INTO t VALUES (2)');
  expect((await replicate(source, target, append)).rowsWritten).toBe(1);
  expect((await replicate(source, target, append)).rowsWritten).toBe(0);
});
