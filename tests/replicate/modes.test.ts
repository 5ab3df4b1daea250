import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { postgresTest } from '../support/postgres.ts';
import { DATABASES, failureOf, files, replicate, store } from '../support/stores.ts';

const orders = (values) =>
  store('sqlite', `CREATE TABLE t (id integer PRIMARY KEY, v text, seen timestamp); INSERT INTO t VALUES ${values}`);
const day = (number) => `'2024-01-${String(number).padStart(2, '0')} 00:00:00'`;
const as = (options) => ({ tables: { t: options } });
const incremental = as({ mode: 'incremental', cursor: 'seen' });

/** The rows of any store, each as one text. */
async function contents(target, columns = 'id, v', order = columns) {
  const copy = await store('sqlite');
  await replicate(target, copy, { tables: ['t'] });
  return (await copy.rows(`SELECT ${columns} FROM t ORDER BY ${order}`)).map((row) => row.join(' '));
}

describe.each([...DATABASES, 'csv', 'parquet'])('into %s', (kind) => {
  test('incremental takes ties (pitfall 27) and null cursors (31), and writes nothing when nothing changed', async () => {
    const [source, target] = [
      await orders(`(1, 'a', ${day(1)}), (2, 'b', NULL), (3, 'c', ${day(3)})`),
      await store(kind),
    ];
    expect((await replicate(source, target, incremental)).rowsWritten).toBe(3);
    expect((await replicate(source, target, incremental)).rowsWritten).toBe(0);
    await source.rows(
      `INSERT INTO t VALUES (4, 'tie', ${day(3)}), (5, 'none', NULL); UPDATE t SET v = 'A', seen = ${day(4)} WHERE id = 1`,
    );
    expect(await replicate(source, target, incremental)).toEqual({ rowsRead: 3, rowsWritten: 3 });
    expect(await contents(target)).toEqual(['1 A', '2 b', '3 c', '4 tie', '5 none']);
  });

  test('append adds no boundary row twice (pitfall 28), and loses no tie, with or without a key', async () => {
    for (const key of ['PRIMARY KEY', '']) {
      const source = await store(
        'sqlite',
        `CREATE TABLE t (id integer ${key}, v text, seen timestamp);
        INSERT INTO t VALUES (1, 'a', ${day(1)}), (2, 'b', ${day(2)}), (3, 'c', NULL)`,
      );
      const [target, append] = [await store(kind), as({ mode: 'append', cursor: 'seen' })];
      await replicate(source, target, append);
      expect((await replicate(source, target, append)).rowsWritten).toBe(0);
      await source.rows(
        `INSERT INTO t VALUES (${key ? 4 : 2}, 'b', ${day(2)}); UPDATE t SET v = 'A', seen = ${day(5)} WHERE id = 1`,
      );
      await replicate(source, target, append);
      expect((await replicate(source, target, append)).rowsWritten).toBe(0);
      expect(await contents(target)).toEqual(
        key ? ['1 A', '1 a', '2 b', '3 c', '4 b'] : ['1 A', '1 a', '2 b', '2 b', '3 c'],
      );
    }
  });

  test.each([undefined, 'seen'])(
    'history with the cursor %s keeps each version, and closes what has vanished',
    async (cursor) => {
      const [source, target] = [
        await orders(`(1, 'a', ${day(1)}), (2, 'b', ${day(1)}), (3, 'c', ${day(1)})`),
        await store(kind),
      ];
      const history = as({ mode: 'history', cursor, deletes: cursor && 'hard' });
      await replicate(source, target, history);
      await source.rows(`UPDATE t SET v = 'A', seen = ${day(2)} WHERE id = 1; DELETE FROM t WHERE id = 2`);
      await replicate(source, target, history);
      expect((await replicate(source, target, history)).rowsWritten).toBe(0);
      await source.rows(`INSERT INTO t VALUES (2, 'back', ${day(2)})`);
      await replicate(source, target, history);
      const versions = await contents(
        target,
        'id, v, _cdatasync_active, _cdatasync_end IS NULL',
        'id, _cdatasync_start',
      );
      expect(versions).toEqual(['1 a 0 0', '1 A 1 1', '2 b 0 0', '2 back 1 1', '3 c 1 1']);
      const [first, second] = await contents(
        target,
        'coalesce(_cdatasync_end, _cdatasync_start)',
        'id, _cdatasync_start',
      );
      expect(first).toBe(second);
      if (cursor) expect(first).toMatch(/^2024-01-02/);
    },
  );

  test.each([
    ['incremental', 'hard', 'id', ['1']],
    ['incremental', 'soft', 'id, _cdatasync_deleted', ['1 0', '2 1']],
    ['full', 'soft', 'id, _cdatasync_deleted', ['1 0', '2 1']],
    ['full', 'skip', 'id', ['1', '2']],
  ])('%s with %s deletes', async (mode, deletes, columns, expected) => {
    const [source, target] = [await orders(`(1, 'a', ${day(1)}), (2, 'b', ${day(2)})`), await store(kind)];
    const body = as({ mode, deletes, cursor: mode === 'full' ? undefined : 'seen' });
    await replicate(source, target, body);
    await source.rows('DELETE FROM t WHERE id = 2');
    await replicate(source, target, body);
    expect(await contents(target, columns)).toEqual(expected);
  });
});

describe.each(DATABASES)('from %s', (kind) => {
  const stamp = kind === 'mariadb' ? 'datetime(6)' : 'timestamp';

  test('the position keeps microseconds (pitfalls 11, 30) and every digit of a large integer (4)', async () => {
    const source = await store(
      kind,
      `CREATE TABLE t (id bigint PRIMARY KEY, seen ${stamp});
      INSERT INTO t VALUES (9007199254740992, '2024-01-01 13:28:27.031152'), (9007199254740993, '2024-01-01 13:28:27.031153')`,
    );
    for (const [cursor, mark] of [
      ['id', '9007199254740993'],
      ['seen', '2024-01-01 13:28:27.031153'],
    ]) {
      const [target, body] = [await store('sqlite'), as({ mode: 'append', cursor, lookback: '0' })];
      await replicate(source, target, body);
      expect(await target.rows("SELECT state ->> 'mark', state ->> 'from' FROM _millrace_state")).toEqual([
        [mark, mark],
      ]);
      expect(await replicate(source, target, body)).toEqual({ rowsRead: 0, rowsWritten: 0 });
    }
  });

  test('a look-back finds a row that was stamped early (pitfall 32), and rows before it are not read', async () => {
    const source = await store(
      kind,
      `CREATE TABLE t (id int PRIMARY KEY, v varchar(9), seen ${stamp});
      INSERT INTO t VALUES (1, 'old', '2024-01-01 08:00:00'), (2, 'b', '2024-01-01 10:01:00')`,
    );
    const target = await store('sqlite');
    await replicate(source, target, incremental);
    await source.rows(
      `INSERT INTO t VALUES (3, 'late', '2024-01-01 10:00:00'); UPDATE t SET v = 'unseen' WHERE id = 1`,
    );
    await replicate(source, target, incremental);
    expect(await contents(target)).toEqual(['1 old', '2 b', '3 late']);
  });

  test('a filter that is pushed to the source gives what DuckDB alone would', async () => {
    const source = await store(
      kind,
      `CREATE TABLE t (id int PRIMARY KEY, v varchar(9), n decimal(6,2), seen ${stamp});
      INSERT INTO t VALUES (1, 'a', 1.5, '2024-01-01 10:00:00'), (2, 'A', 2, '2024-01-02 00:00:00'), (3, NULL, NULL, NULL)`,
    );
    const cases = {
      "v = 'a'": '1',
      "v > 'B'": '1',
      "v IN ('A', 'far too long a text')": '2',
      'id > 1.5': '2,3',
      'id < 99999999999': '1,2,3',
      '2 <= id AND n = 2': '2',
      'n >= 1.505': '2',
      "seen BETWEEN '2024-01-01' AND DATE '2024-01-01 23:00:00'": '',
      "seen < '2024-01-02'": '1',
      'id = 1 OR v IS NULL': '1,3',
    };
    const target = await store('sqlite');
    for (const [where, ids] of Object.entries(cases)) {
      await replicate(source, target, as({ where }));
      expect([where, (await target.rows('SELECT id FROM t ORDER BY 1')).join()]).toEqual([where, ids]);
    }
  });
});

test('a row is found that was stamped in local time after the clocks went back', async () => {
  const [source, target] = [await orders("(1, 'summer', '2024-11-03 01:55:00')"), await store('sqlite')];
  await replicate(source, target, incremental);
  await source.rows("INSERT INTO t VALUES (2, 'winter', '2024-11-03 01:05:00')");
  expect((await replicate(source, target, incremental)).rowsWritten).toBe(1);
});

postgresTest('a transaction that commits late is caught, however long it took (pitfall 32)', async () => {
  const [source, target] = [
    await store('postgres', 'CREATE TABLE t (id serial PRIMARY KEY, v text)'),
    await store('sqlite'),
  ];
  const append = as({ mode: 'append', cursor: 'id' });
  await source.rows("INSERT INTO t (v) VALUES ('a')");
  await replicate(source, target, append);
  const slow = new pg.Client(source.url);
  await slow.connect();
  await slow.query("BEGIN; INSERT INTO t (v) VALUES ('late')");
  await source.rows("INSERT INTO t (v) VALUES ('c')");
  await replicate(source, target, append);
  await slow.query('COMMIT');
  await slow.end();
  await replicate(source, target, append);
  expect(await contents(target)).toEqual(['1 a', '2 late', '3 c']);
});

postgresTest('a filter is applied by the source, which never computes the rows that it leaves out', async () => {
  const source = await store('postgres', 'CREATE VIEW t AS SELECT id, 6 / id AS v FROM generate_series(0, 2) id');
  const target = await store('sqlite');
  await replicate(source, target, 'REPLICATE t SELECT id, v + 1 AS v FROM t WHERE id >= 1');
  expect(await contents(target)).toEqual(['1 7', '2 4']);
});

const series = (count, seen) => `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
  INSERT INTO t SELECT i, printf('%.100c', 'x'), ${seen} FROM n`;

async function large(count, seen) {
  const source = await orders("(0, 'first', '2020-01-01 00:00:00')");
  await source.rows(series(count, seen));
  return source;
}

test('the state stays small when very many rows share the top cursor (pitfall 29)', async () => {
  const [source, target] = [await large(30_000, day(1)), await store('sqlite')];
  const append = { ...as({ mode: 'append', cursor: 'seen' }), commit_every: 10_000 };
  await replicate(source, target, append);
  await source.rows(`INSERT INTO t VALUES (-1, 'tie', ${day(1)})`);
  expect((await replicate(source, target, append)).rowsWritten).toBe(1);
  expect((await replicate(source, target, append)).rowsWritten).toBe(0);
  expect(await target.rows('SELECT length(state) < 600, (SELECT count(*) FROM t) FROM _millrace_state')).toEqual([
    ['1', '30002'],
  ]);
});

test.each(DATABASES)('a load into %s that fails half-way goes on from its last commit', async (kind) => {
  const source = await large(10_000, "datetime('2024-01-01', i || ' hours')");
  const target = await store(
    kind,
    `CREATE TABLE t (id int PRIMARY KEY, v varchar(100), seen ${kind === 'mariadb' ? 'datetime' : 'timestamp'}, CHECK (v <> 'bad'))`,
  );
  await source.rows("UPDATE t SET v = 'bad' WHERE id = 9000");
  const body = { ...incremental, commit_every: 1000 };
  expect(await failureOf(replicate(source, target, body))).toMatch(/constraint/i);
  const [[loaded]] = await target.rows('SELECT count(*) FROM t');
  expect(Number(loaded)).toBeGreaterThan(5000);
  await source.rows("UPDATE t SET v = 'good' WHERE id = 9000");
  expect((await replicate(source, target, body)).rowsWritten).toBe(10_001 - loaded);
});

postgresTest('a superseded attempt cannot commit', async () => {
  const source = await store(
    'postgres',
    `CREATE TABLE rows AS SELECT 1 AS id;
    CREATE VIEW t AS SELECT id FROM rows WHERE pg_advisory_xact_lock_shared(1)::text = ''`,
  );
  const [target, append] = [await store('postgres'), as({ mode: 'append', cursor: 'id' })];
  const gate = new pg.Client(source.url);
  await gate.connect();
  await gate.query('SELECT pg_advisory_lock(1)');
  const waiting = async () =>
    (await source.rows("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'"))
      .length;
  const first = failureOf(replicate(source, target, append));
  await expect.poll(waiting, { timeout: 20_000 }).toBe(1);
  const second = replicate(source, target, append);
  await expect.poll(waiting, { timeout: 20_000 }).toBe(2);
  await gate.end();
  expect(await first).toContain('Another run has taken over the table "t"');
  await second;
  expect(await target.rows('SELECT id FROM t')).toEqual([['1']]);
});

test('of rows that share a key, the highest cursor wins (pitfall 33)', async () => {
  const [source, target] = [
    files({ 't.csv': 'id,v,seen\n1,new,2024-01-02\n1,old,2024-01-01\n2,x,2024-01-01\n2,y,2024-01-01\n' }),
    await store('sqlite'),
  ];
  for (const _ of [1, 2]) {
    await replicate(source, target, as({ mode: 'incremental', cursor: 'seen', key: 'id' }));
    expect(await contents(target)).toEqual(['1 new', '2 y']);
  }
});

test('a row dated in the future does not hide the rows that come before it', async () => {
  const [source, target] = [
    await orders(`(1, 'a', ${day(1)}), (2, 'typo', '2924-01-01 00:00:00')`),
    await store('sqlite'),
  ];
  await replicate(source, target, incremental);
  await source.rows(`INSERT INTO t VALUES (3, 'c', ${day(9)})`);
  await replicate(source, target, incremental);
  expect(await contents(target)).toEqual(['1 a', '2 typo', '3 c']);
});

test.each([
  ['the table is dropped', 'DROP TABLE t', {}],
  ['the table is emptied', 'DELETE FROM t', {}],
  ['the filter changes', 'DELETE FROM t WHERE id = 1', { where: 'id > 0' }],
])('the position is given up when %s', async (_, sql, more) => {
  const [source, target] = [await orders(`(1, 'a', ${day(1)}), (2, 'b', ${day(9)})`), await store('sqlite')];
  await replicate(source, target, incremental);
  await target.rows(sql);
  await replicate(source, target, as({ mode: 'incremental', cursor: 'seen', ...more }));
  expect(await contents(target)).toEqual(['1 a', '2 b']);
});

test('append after a full load doubles nothing, and a pattern leaves the checkpoints out', async () => {
  const [source, target, copy] = [await orders(`(1, 'a', ${day(1)})`), await store('sqlite'), await store('sqlite')];
  const append = as({ mode: 'append', cursor: 'id' });
  await replicate(source, target, append);
  await source.rows(`INSERT INTO t VALUES (2, 'b', ${day(2)})`);
  await replicate(source, target, as({}));
  await replicate(source, target, append);
  await replicate(target, copy, { tables: ['*'] });
  expect(await copy.rows("SELECT name, (SELECT count(*) FROM t) FROM sqlite_schema WHERE type = 'table'")).toEqual([
    ['t', '2'],
  ]);
});

test.each([
  [{ mode: 'incremental' }, 'needs a cursor for "t"'],
  [{ mode: 'incremental', cursor: 'att' }, 'There is no column "att" in "t"'],
  [{ mode: 'incremental', cursor: 'seen', columns: ['v', 'seen'] }, 'has no primary key'],
  [{ mode: 'append', cursor: 'id', lookback: '5m' }, 'does not suit the cursor "id"'],
  [{ mode: 'append', cursor: 'seen', start: 'soon' }, '"soon" is not a value of the cursor "seen"'],
  [{ mode: 'cdc' }, 'has no change log'],
])('%j is refused', async (options, message) => {
  expect(await failureOf(replicate(await orders(`(1, 'a', ${day(1)})`), await store('sqlite'), as(options)))).toContain(
    message,
  );
});

postgresTest.each([
  ['incremental', '9', '10'],
  ['append', 'INV-99', 'INV-100'],
  ['append', '31/01/2024', '01/02/2024'],
  ['append', '2024-9-30', '2024-10-1'],
  ['append', 'v1.9.3', 'v1.10.0'],
  ['append', '2024-01-05 09:05 AM', '2024-01-05 01:00 PM'],
  ['incremental', '31-JAN-24', '01-FEB-24'],
  ['incremental', '2024-01-01T10:00:00', '2024-01-01 11:00:00'],
  ['append', '2024-10-27T02:50:00+02:00', '2024-10-27T02:10:00+01:00'],
])('%s finds the row whose text cursor follows %s, although %s sorts before it', async (mode, first, second) => {
  const source = await store(
    'postgres',
    `CREATE TABLE t (id int PRIMARY KEY, c text); INSERT INTO t VALUES (1, '${first}')`,
  );
  const target = await store('postgres');
  const run = async () => (await replicate(source, target, { tables: { t: { mode, cursor: 'c' } } })).rowsWritten;
  await run();
  await source.rows(`INSERT INTO t VALUES (2, '${second}')`);
  expect([await run(), await run()]).toEqual([1, 0]);
});
