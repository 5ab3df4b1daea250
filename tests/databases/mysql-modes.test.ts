import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import { mariadbTest } from '../support/mariadb.ts';
import { connectMariadb } from '../support/mariadb-server.ts';
import { replicate, store } from '../support/stores.ts';
import { databaseName, differing, EVERY_TYPE, EVERY_VALUE } from './support.ts';

const cdc = { tables: { t: { mode: 'cdc' } } };

mariadbTest('cdc brings every type, through key changes and deletes', async () => {
  const [source, target] = [await store('mariadb', EVERY_TYPE), await store('mariadb', EVERY_TYPE)];
  await replicate(source, target, cdc);
  await source.rows(`${EVERY_VALUE}; UPDATE t SET id = id + 10 WHERE id < 2; DELETE FROM t WHERE id = 4`);
  await replicate(source, target, cdc);
  expect(await target.rows(differing(`${databaseName(source)}.t`, 't'))).toEqual([]);
  expect((await target.rows('SELECT id FROM t')).flat()).toEqual(['2', '3', '10', '11']);
  expect(await replicate(source, target, cdc)).toEqual({ rowsRead: 0, rowsWritten: 0 });
});

mariadbTest.each([
  ['pitfall 37: a new column and its default', "ALTER TABLE t ADD region varchar(50) NOT NULL DEFAULT 'X'"],
  ['a cascading delete', 'DELETE FROM p WHERE id = 2'],
  ['a TRUNCATE', "TRUNCATE t; INSERT INTO t (id, p, v) VALUES (3, 1, 'c')"],
  ['values that the log does not show', "UPDATE t SET v = '山' WHERE id = 1"],
])('cdc ends equal to its source after %s', async (_, changes) => {
  const source = await store(
    'mariadb',
    `CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1), (2);
     CREATE TABLE t (id int PRIMARY KEY, p int, v varchar(9) CHARACTER SET sjis, twice int AS (id * 2),
       FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE);
     INSERT INTO t (id, p, v) VALUES (1, 1, 'a'), (2, 2, 'b')`,
  );
  const target = await store('sqlite');
  await replicate(source, target, cdc);
  await source.rows(changes);
  await replicate(source, target, cdc);
  expect(await target.rows('SELECT * FROM t ORDER BY id')).toEqual(await source.rows('SELECT * FROM t ORDER BY id'));
});

mariadbTest('cdc counts the zero dates that it changes', async () => {
  const [source, target] = [
    await store('mariadb', 'CREATE TABLE t (id int PRIMARY KEY, day date NOT NULL)'),
    await store('sqlite'),
  ];
  await replicate(source, target, cdc);
  await source.rows("SET sql_mode = ''; INSERT INTO t VALUES (1, 0)");
  expect((await replicate(source, target, cdc)).outputs).toMatchObject([['lossy_changes', { text: '1' }]]);
});

mariadbTest(
  'under random writes and 50 kills, cdc ends equal to its source, and incremental and append lose and double nothing',
  async () => {
    let seed = Number(process.env.SEED ?? 6);
    const random = (below) => {
      seed = (seed * 48_271) % 2_147_483_647;
      return seed % below;
    };
    const numbers = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)';
    const source = await store(
      'mariadb',
      `CREATE TABLE t (id int PRIMARY KEY, v text NOT NULL); INSERT INTO t ${numbers} SELECT i, 'v' FROM n WHERE i % 3 > 0;
       CREATE TABLE orders (id serial PRIMARY KEY, n int, at timestamp(6) NOT NULL DEFAULT now(6) ON UPDATE now(6), KEY (at));
       INSERT INTO orders (n, at) ${numbers} SELECT i, now() - INTERVAL i DIV 3 SECOND FROM n;
       CREATE TABLE events (id int AUTO_INCREMENT, note text, KEY (id)); INSERT INTO events (note) ${numbers} SELECT i FROM n`,
    );
    const target = await store('mariadb');
    const ends = `from: "${source.url}", to: "${target.url}", commit_every: 50`;
    target.write(
      'w.yaml',
      `
        workflow: w
        overlap: allow
        tasks:
          log: {replicate: {${ends}, tables: {t: {mode: cdc}}}}
          cursors: {replicate: {${ends}, tables: {orders: {mode: incremental, cursor: at}, events: {mode: append, cursor: id}}}}`,
    );
    const statements = [
      () => `REPLACE INTO t VALUES (${random(3000)}, REPEAT('${random(9)}', ${random(9000)}))`,
      () => `UPDATE t SET v = 'v${random(1000)}' WHERE id = ${random(60)}`,
      () => `UPDATE IGNORE t SET id = ${random(3000)} WHERE id = ${random(3000)}`,
      () => `DELETE FROM t WHERE id = ${random(3000)}`,
      () => `UPDATE orders SET n = n + 1 WHERE id = ${random(3000)}`,
      () => 'INSERT INTO orders (n) VALUES (0)',
      () => "INSERT INTO events (note) VALUES ('same'), ('same')",
    ];
    let isWriting = true;
    async function write() {
      const connection = await connectMariadb(source.url);
      while (isWriting) {
        const some = Array.from({ length: 4 }, () => statements[random(statements.length)]());
        // The pause makes transactions commit in another order than they were stamped in.
        await connection.query(`BEGIN; ${some.join(';')}; DO SLEEP(${random(60) / 1000})`).catch(() => {});
        await connection.query(random(10) === 0 ? 'ROLLBACK' : 'COMMIT');
      }
      await connection.end();
    }
    const moments = Array.from({ length: 50 }, () => random(250));
    const writers = [write(), write(), write()];
    const attempts = async () =>
      String(await target.rows('SELECT attempt FROM _millrace_state ORDER BY 1').catch(() => ''));
    try {
      for (const moment of moments) {
        const before = await attempts();
        const { child, ended } = target.start(['run', 'w.yaml', '--watch']);
        // Counted from its first claim, so that the kill falls within the work on a slow machine too.
        await expect.poll(attempts, { timeout: 30_000, interval: 30 }).not.toBe(before);
        await delay(moment);
        child.kill('SIGKILL');
        expect((await ended).output).not.toContain('FAILED');
      }
    } finally {
      isWriting = false;
      await Promise.all(writers);
    }
    const last = await target.millrace('run', 'w.yaml');
    expect(last.code, last.output).toBe(0);
    for (const table of ['t', 'orders', 'events']) {
      const all = `SELECT * FROM ${table} ORDER BY id`;
      expect(await target.rows(all), table).toEqual(await source.rows(all));
    }
  },
  240_000,
);

mariadbTest('cdc copies tables side by side while they are written, and keeps a history', async () => {
  const table = (name) => `CREATE TABLE ${name} (id int PRIMARY KEY, n int); INSERT INTO ${name} VALUES (1, 0);`;
  const [source, target] = [await store('mariadb', table('a') + table('b') + table('c')), await store('mariadb')];
  const body = { tables: { a: { mode: 'cdc' }, b: { mode: 'cdc' }, c: { mode: 'cdc', history: true } } };
  const write = () =>
    source.rows('BEGIN; UPDATE a SET n = n + 1; UPDATE b SET n = n + 1; UPDATE c SET n = n + 1; COMMIT');
  let writing;
  function progress() {
    writing ??= write().then(write);
  }
  await replicate(source, target, body, { progress });
  await writing;
  await replicate(source, target, body);
  expect(await target.rows('SELECT a.n AS x, b.n AS y FROM a, b')).toEqual([['2', '2']]);
  const versions = await target.rows('SELECT n, _cdatasync_active FROM c ORDER BY _cdatasync_start');
  expect(versions.join(' ')).toBe('0,0 1,0 2,1');
});
