import { describe, expect, test } from 'vitest';
import { hasPostgres, postgresTest } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { DATABASES, failureOf, files, replicate, store } from '../support/stores.ts';

describe.skipIf(!hasPostgres).each(DATABASES)('a table in %s', (kind) => {
  test('is widened to follow its source, is never narrowed (pitfall 38), and keeps a dropped column', async () => {
    const source = await store(
      'postgres',
      `CREATE TABLE t (id int PRIMARY KEY, n int, d numeric(4,1), v varchar(2) NOT NULL, f float8, old int NOT NULL);
      INSERT INTO t VALUES (1, 1, 1.5, 'a', 0.5, 7)`,
    );
    const target = await store(kind);
    await replicate(source, target, 'REPLICATE t');
    await source.rows(`DELETE FROM t; ALTER TABLE t ALTER n TYPE bigint, ALTER d TYPE numeric(30,3), ALTER v TYPE varchar(9), ALTER v DROP NOT NULL,
      ALTER f TYPE int, DROP old, ADD added int; INSERT INTO t VALUES (2, 9007199254740993, 12345678901234567890.125, 'longer', 3, 1), (3, 0, 0, NULL, 0, 1)`);
    await replicate(source, target, 'REPLICATE t');
    const back = await store('postgres');
    await replicate(target, back, { tables: ['t'] });
    expect((await back.rows('SELECT n, trim_scale(d), v, f, old, added FROM t ORDER BY id')).map(String)).toEqual([
      '1,1.5,a,0.5,7,',
      '9007199254740993,12345678901234567890.125,longer,3,,1',
      '0,0,,0,,1',
    ]);
    await source.rows("ALTER TABLE t ALTER n TYPE text USING 'word'");
    if (kind !== 'sqlite')
      expect(await failureOf(replicate(source, target, 'REPLICATE t'))).toContain('column "n", row 1');
  });

  test('follows a float that becomes a double', async () => {
    const source = await store(
      'postgres',
      'CREATE TABLE t (id int PRIMARY KEY, f real); INSERT INTO t VALUES (1, 0.1)',
    );
    const [target, back] = [await store(kind), await store('postgres')];
    await replicate(source, target, 'REPLICATE t');
    await source.rows('ALTER TABLE t ALTER f TYPE float8; INSERT INTO t VALUES (2, 0.1234567890123456)');
    await replicate(source, target, 'REPLICATE t');
    await replicate(target, back, { tables: ['t'] });
    expect(await back.rows('SELECT f FROM t ORDER BY id')).toEqual(await source.rows('SELECT f FROM t ORDER BY id'));
  });

  test('takes names that it refuses or confuses, and finds them again', async () => {
    const source = await store(
      'sqlite',
      `CREATE TABLE "t😀" (xmin int PRIMARY KEY, "a " int, "😀" int, "é" int, "É" int); INSERT INTO "t😀" VALUES (1, 2, 3, 4, 5)`,
    );
    const [target, back] = [await store(kind), await store('sqlite')];
    const run = () =>
      replicate(source, target, { tables: { 't😀': { mode: 'incremental', cursor: 'xmin', deletes: 'hard' } } });
    await run();
    await source.rows('UPDATE "t😀" SET "é" = 6');
    expect((await run()).rowsWritten).toBe(1);
    await replicate(target, back, { tables: ['t*'] });
    const [[name]] = await back.rows("SELECT name FROM sqlite_schema WHERE type = 'table'");
    expect(await back.rows(`SELECT * FROM "${name}"`)).toEqual([['1', '2', '3', '6', '5']]);
  });

  test("keeps the spelling of a text column, although today's file has only dates in it", async () => {
    const [source, target] = [files({ 't.csv': 'a;b;c;d\nx;x;x;x\n' }), await store(kind)];
    await replicate(source, target, { tables: ['t'] });
    source.write('t.csv', 'A;b;c;d\n31/01/2024;TRUE;1,50;2024-01-31T10:00:00Z\n');
    await replicate(source, target, { tables: ['t'] });
    expect(await target.rows('SELECT * FROM t')).toEqual([['31/01/2024', 'TRUE', '1,50', '2024-01-31T10:00:00Z']]);
  });

  test('keeps awkward names in every mode (pitfalls 22 to 26)', async () => {
    const long = 'n'.repeat(70);
    const source = await store(
      'duckdb',
      `CREATE TABLE "WH2A" ("primary" int PRIMARY KEY, "default" int, "${long}a" int, "${long}b" int, "na!e" int, "na%e" int);
      INSERT INTO "WH2A" VALUES (1, 1, 2, 3, 4, 5)`,
    );
    const target = await store(kind);
    const body = `REPLICATE [WH2A] WITH IncrementalCheckColumns = [default]; REPLICATE [${long}] WITH HistoryMode AS [WH2A]`;
    await replicate(source, target, body);
    await source.rows('INSERT INTO "WH2A" VALUES (2, 1, 6, 7, 8, 9)');
    expect((await replicate(source, target, body)).rowsWritten).toBe(2);
    expect((await target.rows('SELECT * FROM "WH2A" ORDER BY 1')).map(String)).toEqual(['1,1,2,3,4,5', '2,1,6,7,8,9']);
  });
});

postgresTest('views, grants and indexes outlast a reload that widens their table (pitfall 36)', async () => {
  const [source, target] = [
    await store('postgres', "CREATE TABLE t (id int PRIMARY KEY, v varchar(2)); INSERT INTO t VALUES (1, 'a')"),
    await store('postgres'),
  ];
  await replicate(source, target, { tables: ['t'] });
  await target.rows(`CREATE INDEX mine ON t (v); CREATE VIEW near WITH (security_barrier) AS SELECT v FROM t; CREATE VIEW far AS TABLE near;
    GRANT SELECT ON far TO PUBLIC; COMMENT ON COLUMN far.v IS 'kept'`);
  await source.rows("ALTER TABLE t ALTER v TYPE text; UPDATE t SET v = 'longer'");
  await replicate(source, target, { tables: ['t'] });
  expect(
    await target.rows(`SELECT v, has_table_privilege('public', 'far', 'SELECT'), col_description('far'::regclass, 1), to_regclass('mine'),
      (SELECT reloptions FROM pg_class WHERE relname = 'near') FROM far`),
  ).toEqual([['longer', 't', 'kept', 'mine', '{security_barrier=true}']]);
});

postgresTest(
  "a user's own table is widened only when asked, and a failed reload leaves its rows (pitfall 35)",
  async () => {
    const source = await store('sqlite', "CREATE TABLE t (v text, more int); INSERT INTO t VALUES ('longer', 1)");
    const target = await store('postgres', "CREATE TABLE t (v varchar(3)); INSERT INTO t VALUES ('old')");
    expect(await failureOf(replicate(source, target, { tables: ['t'] }))).toContain('does not fit');
    expect(await target.rows('TABLE t')).toEqual([['old']]);
    await replicate(source, target, 'REPLICATE t WITH AlterSchema = false, AutoTruncateStrings');
    expect(await target.rows('TABLE t')).toEqual([['lon']]);
    await replicate(source, target, { tables: ['t'], alter_schema: true });
    expect(await target.rows('TABLE t')).toEqual([['longer', '1']]);
  },
);

describe.skipIf(!hasPostgres)('values that a merge must carry', () => {
  test.each([
    ['a declared scale (pitfall 1)', 'numeric(12,6)', '0.012330'],
    ['a numeric of any size (pitfall 3)', 'numeric', '0.12345678901234567890123'],
    ['a date in any zone (pitfall 9)', 'date', '1975-05-11'],
    ['a time with no zone (pitfall 10)', 'timestamp', '2016-04-14 20:00:00'],
    ['-infinity (pitfall 12)', 'timestamp', '-infinity'],
    ['the year 9 (pitfall 14)', 'timestamp', '0009-12-04 00:00:00'],
    ['the empty string beside NULL (pitfall 16)', 'text', ''],
    ['a JSON array with a large number (pitfalls 17, 18)', 'json', '[1,2,7088992364139642880]'],
    ['an array of NULL beside NULL (pitfall 20)', 'varchar[]', '{NULL}'],
    ['an array of arrays (pitfall 21)', 'float8[]', '{{0.98,0.67},{0.41,0.59}}'],
  ])('%s', async (_, type, value) => {
    const source = await store(
      'postgres',
      `CREATE TABLE t (id int PRIMARY KEY, v ${type}); INSERT INTO t VALUES (1, '${value}'), (2, NULL)`,
    );
    const folder = project();
    const target = await store('postgres');
    const args = ['copy', source.url, target.url, '--mode', 'history', '--cursor', 'id'];
    expect((await folder.start(args, { env: { TZ: 'Europe/Paris' } }).ended).code).toBe(0);
    expect((await replicate(source, target, { tables: { t: { mode: 'history' } } })).rowsWritten).toBe(0);
    expect(await target.rows('SELECT v FROM t ORDER BY id')).toEqual([[value], [null]]);
  });

  test('a NUL names its row and the remedy (pitfall 15)', async () => {
    const source = await store(
      'sqlite',
      "CREATE TABLE t (id integer PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a' || char(0) || 'b')",
    );
    const failure = await failureOf(
      replicate(source, await store('postgres'), 'REPLICATE t WITH IncrementalCheckColumns = id'),
    );
    expect(failure).toMatch(/column "v", row 1.*NUL.*REPLACE/s);
  });

  test('more values than one statement could take (pitfall 34)', async () => {
    const columns = Array.from({ length: 10 }, (_, index) => `i AS c${index}`);
    const [source, target] = [
      await store('postgres', `CREATE TABLE t AS SELECT ${columns} FROM generate_series(1, 7000) i`),
      await store('sqlite'),
    ];
    await replicate(source, target, { tables: { t: { mode: 'incremental', cursor: 'c1', key: 'c0' } } });
    expect(await target.rows('SELECT count(*), sum(c9) FROM t')).toEqual([['7000', '24503500']]);
  });
});

postgresTest('arrays are JSON arrays in JSON Lines (pitfall 19), and come back as they were', async () => {
  const table = 'CREATE TABLE t (id int PRIMARY KEY, j jsonb, a text[], n numeric[], odd int[])';
  const source = await store(
    'postgres',
    `${table}; INSERT INTO t VALUES (1, '["a","b"]', ARRAY['a', NULL, 'NULL', '["\\]'], '{{9007199254740993,1.50},{NaN,0}}', '[0:0]={1}')`,
  );
  const [folder, back] = [await store('jsonl'), await store('postgres', table)];
  const run = () => replicate(source, folder, { tables: { t: { mode: 'incremental', cursor: 'id' } } });
  await run();
  await source.rows("INSERT INTO t (id, odd) VALUES (2, '{}')");
  await run();
  expect(folder.read('t.jsonl')).toContain(
    '{"id":1,"j":["a", "b"],"a":["a",null,"NULL","[\\"\\\\]"],"n":[[9007199254740993,1.50],["NaN",0]],"odd":"[0:0]={1}"}\n',
  );
  await replicate(folder, back, { tables: ['t'] });
  expect(await back.rows('SELECT * FROM t')).toEqual(await source.rows('SELECT * FROM t'));
});
