import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasPostgres } from '../support/postgres.ts';
import { createDatabase, queryPostgres, startPostgres } from '../support/postgres-server.ts';
import { project } from '../support/project.ts';
import { DATABASES, failureOf, replicate, store } from '../support/stores.ts';

// Making a slot waits for every open transaction of its server, so these tests have their own.
let server;
beforeAll(async () => {
  if (hasPostgres) server = await startPostgres({ fsync: 'off', wal_level: 'logical', max_replication_slots: 100 });
}, 60_000);
afterAll(() => server?.stop());

async function logged(setupSql) {
  const url = await createDatabase(server.url);
  const rows = async (sql) => (await queryPostgres(url, sql)).map(Object.values);
  await rows(setupSql);
  return { url, rows };
}

const cdc = (options = {}) => ({ tables: { t: { mode: 'cdc', ...options } } });
const TABLE = `CREATE TABLE t (id int PRIMARY KEY, v text NOT NULL, big text); ALTER TABLE t ALTER big SET STORAGE EXTERNAL;`;
const big = (letter) => `repeat('${letter}', 9000)`;
const SLOTS = 'SELECT slot_name FROM pg_replication_slots WHERE database = current_database() AND NOT temporary';

async function contents(target, columns = 'id, v') {
  const copy = await store('sqlite');
  await replicate(target, copy, { tables: ['t'] });
  return (await copy.rows(`SELECT ${columns} FROM t ORDER BY 1, 2`)).map((row) => row.join(' ').trim());
}

describe.skipIf(!hasPostgres)('cdc', () => {
  test.each([...DATABASES, 'csv'])(
    'into %s keeps large values that the log leaves out (pitfalls 39, 40), through key changes',
    async (kind) => {
      const source = await logged(
        `${TABLE} INSERT INTO t VALUES (1, 'a', ${big('a')}), (2, 'b', ${big('b')}), (3, 'c', NULL)`,
      );
      const target = await store(kind);
      await replicate(source, target, cdc());
      await source.rows(`UPDATE t SET v = 'A' WHERE id = 1; UPDATE t SET id = 20 WHERE id = 2; UPDATE t SET v = 'B' WHERE id = 20;
      DELETE FROM t WHERE id = 3; INSERT INTO t VALUES (4, 'd', ${big('d')}), (5, 'e,"', ''); UPDATE t SET v = 'D', id = 3 WHERE id = 4`);
      expect((await replicate(source, target, cdc())).rowsRead).toBe(7);
      expect(await contents(target, 'id, v, length(big), substr(big, 1, 1)')).toEqual([
        '1 A 9000 a',
        '3 D 9000 d',
        '5 e," 0',
        '20 B 9000 b',
      ]);
      await source.rows("INSERT INTO t VALUES (6, 'gone'); TRUNCATE t; INSERT INTO t VALUES (7, 'g')");
      await replicate(source, target, cdc());
      expect(await contents(target)).toEqual(['7 g']);
      expect(await replicate(source, target, cdc())).toEqual({ rowsRead: 0, rowsWritten: 0 });
    },
  );

  test.each(DATABASES)(
    'a soft delete into %s needs only the key (pitfall 42), and a truncation marks every row',
    async (kind) => {
      const [source, target] = [await logged(`${TABLE} INSERT INTO t VALUES (1, 'a'), (2, 'b')`), await store(kind)];
      const run = async (sql) => {
        await source.rows(sql);
        await replicate(source, target, cdc({ deletes: 'soft' }));
        return contents(target, 'id, v, _cdatasync_deleted');
      };
      await run('SELECT');
      expect(await run("INSERT INTO t VALUES (3, 'c'); DELETE FROM t WHERE id > 1")).toEqual([
        '1 a 0',
        '2 b 1',
        '3 c 1',
      ]);
      expect(await run("TRUNCATE t; INSERT INTO t VALUES (2, 'back')")).toEqual(['1 a 1', '2 back 0', '3 c 1']);
    },
  );

  test("a row that someone has put in the destination gives way to the source's", async () => {
    const [source, target] = [await logged(TABLE), await store('postgres')];
    await replicate(source, target, cdc());
    await target.rows("INSERT INTO t VALUES (1, 'stray')");
    await source.rows("INSERT INTO t VALUES (1, 'a')");
    await replicate(source, target, cdc());
    expect(await target.rows('SELECT v FROM t')).toEqual([['a']]);
  });

  test('a source transaction that is too large to hold commits as one', async () => {
    const [source, target] = [await logged(TABLE), await store('postgres')];
    await replicate(source, target, cdc());
    await source.rows(
      "INSERT INTO t SELECT i, repeat('v', 130) FROM generate_series(1, 70000) i; DELETE FROM t WHERE id % 7 = 0",
    );
    await replicate(source, target, cdc());
    expect(await target.rows('SELECT count(*) AS rows, count(DISTINCT xmin::text) AS commits FROM t')).toEqual([
      ['60000', '1'],
    ]);
  });

  test.each(DATABASES)('a history in %s gets a version for each change, however many a run finds', async (kind) => {
    const source = await logged(`${TABLE} INSERT INTO t VALUES (1, 'a', ${big('x')}), (2, 'b', NULL), (3, 'c', NULL)`);
    const target = await store(kind);
    const run = () => replicate(source, target, cdc({ history: true }));
    expect(await failureOf(run())).toContain('REPLICA IDENTITY FULL');
    await source.rows('ALTER TABLE t REPLICA IDENTITY FULL');
    await run();
    await source.rows(`UPDATE t SET v = 'a2' WHERE id = 1; UPDATE t SET v = 'a3' WHERE id = 1; UPDATE t SET v = v;
      DELETE FROM t WHERE id = 2; UPDATE t SET id = 4 WHERE id = 3`);
    await run();
    await source.rows(`INSERT INTO t VALUES (2, 'b2'); TRUNCATE t; INSERT INTO t VALUES (4, 'd')`);
    await replicate(source, target, 'REPLICATE t WITH HistoryMode, Mode = cdc');
    const versions = await target.rows(`
      SELECT id, v, length(big) AS size, CASE WHEN _cdatasync_active THEN 'current' END AS mark,
        (SELECT max(n.v) FROM t n WHERE n._cdatasync_start = o._cdatasync_end) AS successor,
        CASE WHEN _cdatasync_end > _cdatasync_start THEN 'ended' END AS ending
      FROM t o ORDER BY id, _cdatasync_start`);
    expect(versions.map((row) => row.filter(Boolean).join(' '))).toEqual([
      '1 a 9000 a2 ended',
      '1 a2 9000 a3 ended',
      '1 a3 9000 ended',
      '2 b ended',
      '2 b2 ended',
      '3 c c ended',
      '4 c ended',
      '4 d current',
    ]);
  });

  test('first copies run side by side, from one snapshot', async () => {
    const tables = ['a', 'b'].map((name) => `CREATE TABLE ${name} (id int PRIMARY KEY);`).join('');
    const source = await logged(`${tables} INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)`);
    const target = await store('postgres', tables);
    const blocker = new pg.Client(target.url);
    await blocker.connect();
    await blocker.query('BEGIN; LOCK a IN SHARE MODE');
    const run = replicate(source, target, { tables: { a: { mode: 'cdc' }, b: { mode: 'cdc' } } });
    await expect.poll(() => target.rows('SELECT id FROM b'), { timeout: 20_000 }).toEqual([['1']]);
    await blocker.end();
    expect(await run).toMatchObject({ rowsWritten: 2 });
  });

  test('skipped deletes leave the rows', async () => {
    const [source, target] = [await logged(`${TABLE} INSERT INTO t VALUES (1, 'a')`), await store('sqlite')];
    await replicate(source, target, 'REPLICATE t WITH Mode = cdc, SkipDeleted');
    await source.rows("INSERT INTO t VALUES (2, 'b'); DELETE FROM t");
    await replicate(source, target, 'REPLICATE t WITH Mode = cdc, SkipDeleted');
    expect(await contents(target)).toEqual(['1 a', '2 b']);
  });

  test('a new column arrives with its default in the old rows (pitfall 37), and a dropped one stays', async () => {
    const [source, target] = [await logged(`${TABLE} INSERT INTO t VALUES (1, 'a')`), await store('postgres')];
    await replicate(source, target, cdc());
    await source.rows(
      `INSERT INTO t VALUES (2, 'b'); ALTER TABLE t ADD region varchar(50) NOT NULL DEFAULT 'X', DROP v; INSERT INTO t VALUES (3)`,
    );
    await replicate(source, target, cdc());
    expect(await contents(target, 'id, region, v')).toEqual(['1 X a', '2 X', '3 X']);
  });

  test('the slot moves on while only other tables are busy (pitfall 41)', async () => {
    const [source, target] = [await logged(`${TABLE} CREATE TABLE other (n int)`), await store('sqlite')];
    await replicate(source, target, cdc());
    const [[position]] = await source.rows(
      'INSERT INTO other SELECT generate_series(1, 1000); SELECT pg_current_wal_insert_lsn()',
    );
    await replicate(source, target, cdc());
    expect(await source.rows(`${SLOTS} AND confirmed_flush_lsn >= '${position}'`)).toHaveLength(1);
  });

  test('a filter, computed columns and generated ones follow their rows', async () => {
    const source = await logged(
      `${TABLE} ALTER TABLE t ADD twice int GENERATED ALWAYS AS (id * 2) STORED; INSERT INTO t VALUES (1, 'in'), (2, 'out')`,
    );
    const [target, query] = [
      await store('duckdb'),
      "REPLICATE t WITH Mode = cdc SELECT id, UPPER(v) AS v, twice FROM t WHERE v <> 'out'",
    ];
    await replicate(source, target, query);
    await source.rows("UPDATE t SET v = CASE v WHEN 'in' THEN 'out' ELSE 'in' END");
    await replicate(source, target, query);
    expect(await contents(target, '*')).toEqual(['2 IN 4']);
  });

  test('every type arrives as a full copy would bring it', async () => {
    const source =
      await logged(`CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t (id numeric, k text, b bool, f float8, at timestamptz, raw bytea,
      list text[], j jsonb, span interval, m mood, c char(3), PRIMARY KEY (k, id)) PARTITION BY LIST (k); CREATE TABLE p PARTITION OF t DEFAULT`);
    const [target, whole] = [await store('postgres'), await store('postgres')];
    await replicate(source, target, cdc());
    await source.rows(`INSERT INTO t VALUES (1.0, E'\\\\.\\n"é', true, 0.1, '-infinity', '\\x00ff', '{a,NULL,""}', '{"n": 7088992364139642880}', '1 mon -2 days', 'ok', 'a');
      INSERT INTO t (id, k) VALUES (2, ''); UPDATE t SET id = 1.00 WHERE id = 1`);
    await replicate(source, target, cdc());
    await replicate(source, whole, { tables: ['t'] });
    expect(await target.rows('SELECT * FROM t ORDER BY 1')).toEqual(await whole.rows('SELECT * FROM t ORDER BY 1'));
  });

  test('tables join and leave one slot, and a lost slot is made anew', async () => {
    const [source, target] = [
      await logged(`${TABLE} CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO t VALUES (1, 'a')`),
      await store('sqlite'),
    ];
    const both = { tables: { '*': { mode: 'cdc' } } };
    await replicate(source, target, cdc());
    await source.rows("INSERT INTO u VALUES (1, 'u'); INSERT INTO t VALUES (2, 'b')");
    expect((await replicate(source, target, both)).rowsRead).toBe(2);
    await source.rows("INSERT INTO u VALUES (2, 'missed')");
    await replicate(source, target, cdc());
    await replicate(source, target, both);
    expect(await target.rows('SELECT count(*) FROM u')).toEqual([['2']]);

    const folder = project();
    const [slot, ...others] = (await folder.millrace('slots', source.url, '--json')).json();
    expect(others).toEqual([]);
    expect((await folder.millrace('slots', source.url, '--drop', slot.name)).code).toBe(0);
    expect([await source.rows(SLOTS), await source.rows('SELECT FROM pg_publication')]).toEqual([[], []]);
    await source.rows('DELETE FROM t WHERE id = 1');
    await replicate(source, target, both);
    expect(await contents(target)).toEqual(['2 b']);
  });

  test('rows that refer to each other in the destination arrive in an order that it allows', async () => {
    const schema = 'CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE child (id int PRIMARY KEY, v int REFERENCES t);';
    const [source, target] = [
      await logged(`${schema} INSERT INTO t VALUES (1); INSERT INTO child VALUES (1, 1)`),
      await store('postgres', schema),
    ];
    await replicate(source, target, 'REPLICATE ALL WITH Mode = cdc');
    await source.rows('INSERT INTO t VALUES (2); UPDATE child SET v = 2; DELETE FROM t WHERE id = 1');
    await replicate(source, target, 'REPLICATE ALL WITH Mode = cdc');
    expect(await target.rows('SELECT t.id, v FROM t, child')).toEqual([['2', '2']]);
  });

  test('a table with no key is not published, as that would break its updates, unless it logs whole rows', async () => {
    const [source, target] = [
      await logged("CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'a'), (1, 'a')"),
      await store('sqlite'),
    ];
    expect(await failureOf(replicate(source, target, cdc()))).toContain('REPLICA IDENTITY FULL');
    await source.rows("UPDATE t SET v = 'b'; ALTER TABLE t REPLICA IDENTITY FULL");
    await replicate(source, target, cdc());
    await source.rows("INSERT INTO t VALUES (2, 'c'); DELETE FROM t WHERE ctid = (SELECT min(ctid) FROM t)");
    await replicate(source, target, cdc());
    expect(await contents(target)).toEqual(['1 b', '2 c']);
  });

  test('a server that logs too little is named, with the remedy', async () => {
    expect(await failureOf(replicate(await store('postgres', TABLE), await store('sqlite'), cdc()))).toContain(
      'SET wal_level = logical',
    );
  });

  test('--watch follows changes and new columns until it is interrupted', async () => {
    const [source, target] = [await logged(TABLE), await store('postgres')];
    const folder = project({
      'w.yaml': `workflow: w\ntasks:\n  t: {replicate: {from: "${source.url}", to: "${target.url}", tables: {t: {mode: cdc}}}}`,
    });
    for (const [id, args] of [
      ['run', 'w.yaml'],
      ['copy', source.url, target.url, '--mode', 'cdc'],
    ].entries()) {
      const { child, ended } = folder.start([...args, '--watch']);
      const arrives = async (sql) => {
        await source.rows(sql);
        const all = 'SELECT * FROM t ORDER BY 1';
        await expect.poll(() => target.rows(all).catch(() => []), { timeout: 30_000 }).toEqual(await source.rows(all));
      };
      await arrives(`INSERT INTO t VALUES (${id}, 'a')`);
      await arrives(`UPDATE t SET v = 'b${id}'`);
      await arrives(`ALTER TABLE t ADD n${id} int DEFAULT 1; UPDATE t SET v = 'c'`);
      child.kill('SIGINT');
      expect((await ended).code).toBe(0);
    }
  });

  test('under random writes and 50 kills, cdc ends equal to its source, and incremental and append lose and double nothing', async () => {
    let seed = Number(process.env.SEED ?? 6);
    const random = (below) => {
      seed = (seed * 48_271) % 2_147_483_647;
      return seed % below;
    };
    const source =
      await logged(`${TABLE} INSERT INTO t SELECT i, 'v', CASE WHEN i % 50 = 0 THEN ${big('x')} END FROM generate_series(1, 2000) i;
      CREATE TABLE orders (id serial PRIMARY KEY, n int, at timestamptz NOT NULL DEFAULT now());
      INSERT INTO orders (n, at) SELECT i, now() - i / 3 * interval '1 s' FROM generate_series(1, 20000) i;
      CREATE TABLE events (id serial, note text); INSERT INTO events (note) SELECT md5(i::text) FROM generate_series(1, 20000) i`);
    const target = await store('postgres');
    const ends = `from: "${source.url}", to: "${target.url}", commit_every: 20`;
    const folder = project({
      'w.yaml': `
        workflow: w
        overlap: allow
        tasks:
          log: {replicate: {${ends}, tables: {t: {mode: cdc}}}}
          cursors: {replicate: {${ends}, tables: {orders: {mode: incremental, cursor: at, lookback: 0}, events: {mode: append, cursor: id}}}}`,
    });
    const statements = [
      () => `INSERT INTO t VALUES (${random(3000)}, 'new', ${big(random(9))}) ON CONFLICT DO NOTHING`,
      () => `UPDATE t SET v = 'v${random(1000)}' WHERE id = ${random(60) * 50}`,
      () => `UPDATE t SET id = ${random(3000)} WHERE id = ${random(3000)}`,
      () => `DELETE FROM t WHERE id = ${random(3000)}`,
      () => `UPDATE orders SET n = n + 1, at = now() WHERE id = ${random(20_000)}`,
      () => 'INSERT INTO orders (n) VALUES (0)',
      () => "INSERT INTO events (note) VALUES ('same'), ('same')",
    ];
    let isWriting = true;
    async function write() {
      const client = new pg.Client(source.url);
      await client.connect();
      while (isWriting) {
        const some = Array.from({ length: 4 }, () => statements[random(statements.length)]());
        // The pause makes transactions commit in another order than they were stamped in.
        await client.query(`BEGIN; ${some.join(';')}; SELECT pg_sleep(${random(60) / 1000})`).catch(() => {});
        await client.query(random(10) === 0 ? 'ROLLBACK' : 'COMMIT');
      }
      await client.end();
    }
    const moments = Array.from({ length: 50 }, () => random(500));
    const writers = [write(), write(), write()];
    const attempts = async () =>
      String(await target.rows('SELECT attempt FROM _millrace_state ORDER BY 1').catch(() => ''));
    for (const moment of moments) {
      const before = await attempts();
      const { child, ended } = folder.start(['run', 'w.yaml', '--watch']);
      // Counted from its first claim, so that the kill falls within the work on a slow machine too.
      await expect.poll(attempts, { timeout: 30_000, interval: 30 }).not.toBe(before);
      await delay(moment);
      child.kill('SIGKILL');
      expect((await ended).output).not.toContain('FAILED');
    }
    isWriting = false;
    await Promise.all(writers);
    const last = await folder.millrace('run', 'w.yaml');
    expect(last.code, last.output).toBe(0);
    for (const table of ['t', 'orders', 'events']) {
      const digest = `SELECT count(*), md5(string_agg(r::text, '' ORDER BY id)) FROM ${table} r`;
      expect([table, await target.rows(digest)]).toEqual([table, await source.rows(digest)]);
    }
    expect(await source.rows(SLOTS)).toHaveLength(1);
  }, 240_000);
});
