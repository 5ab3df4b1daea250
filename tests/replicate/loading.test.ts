import { readdirSync } from 'node:fs';
import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { postgresTest } from '../support/postgres.ts';
import { DATABASES, FORMATS, failureOf, files, replicate, store } from '../support/stores.ts';

const keyed = (values, columns = 'v text') =>
  store('sqlite', `CREATE TABLE t (id integer PRIMARY KEY, ${columns}); INSERT INTO t VALUES ${values}`);

describe.each([...DATABASES, ...FORMATS])('into %s', (kind) => {
  async function contents(target) {
    const copy = await store('sqlite');
    await replicate(target, copy, { tables: ['t'] });
    return copy.rows('SELECT * FROM t ORDER BY 1');
  }

  test('full replaces the rows, and REPLICATE merges them and adds columns', async () => {
    const target = await store(kind);
    await replicate(await keyed("(1, 'gone'), (2, 'old')"), target, { tables: ['t'] });
    await replicate(await keyed("(2, 'b'), (3, 'old')"), target, { tables: ['t'] });
    expect(await contents(target)).toEqual([
      ['2', 'b'],
      ['3', 'old'],
    ]);

    const counts = await replicate(
      await keyed("(3, 'c', 30), (4, NULL, 40)", 'v text, n int'),
      target,
      'REPLICATE [t]',
    );
    expect(counts).toEqual({ rowsRead: 2, rowsWritten: 2 });
    expect(await contents(target)).toEqual([
      ['2', 'b', null],
      ['3', 'c', '30'],
      ['4', null, '40'],
    ]);
  });

  test('a merge keeps the columns that it does not bring', async () => {
    const target = await store(kind);
    await replicate(await keyed("(1, 'a', 10), (2, 'b', 20)", 'v text, n int'), target, 'REPLICATE t');
    await replicate(await keyed("(2, 'new')"), target, 'REPLICATE t');
    expect(await contents(target)).toEqual([
      ['1', 'a', '10'],
      ['2', 'new', '20'],
    ]);
  });

  test('with no key, a second REPLICATE does not duplicate', async () => {
    const [source, target] = [files({ 't.csv': 'v\na\na\n' }), await store(kind)];
    for (let run = 0; run < 2; run++) await replicate(source, target, 'REPLICATE [t.csv]');
    expect(await contents(target)).toEqual([['a'], ['a']]);
  });

  test('of rows that share a declared key, the last one read wins', async () => {
    const target = await store(kind);
    const statement = 'REPLICATE t (id INT PRIMARY KEY)';
    const counts = await replicate(files({ 't.csv': 'id,v\n1,z\n2,b\n1,a\n' }), target, statement);
    await replicate(files({ 't.csv': 'id,v\n2,x\n3,c\n2,w\n' }), target, statement);
    expect(counts).toEqual({ rowsRead: 3, rowsWritten: 2 });
    expect(await contents(target)).toEqual([
      ['1', 'a'],
      ['2', 'w'],
      ['3', 'c'],
    ]);
  });

  test('a load that fails late leaves the old rows and no temporary file', async () => {
    const target = await store(kind);
    await replicate(await keyed("(1, 'old')"), target, { tables: ['t'] });
    const before = readdirSync(target.root);
    const source = files({
      't.csv': `id,v\n${Array.from({ length: 100_000 }, (_, id) => `${id},new\n`).join('')},late\n`,
    });
    expect(await failureOf(replicate(source, target, { tables: { t: { key: 'id' } } }))).toContain('row 100001');
    expect(await contents(target)).toEqual([['1', 'old']]);
    expect(readdirSync(target.root)).toEqual(before);
  });
});

describe.each(DATABASES)('an existing table in %s', (kind) => {
  test('keeps its views, indexes and children through a full load', async () => {
    const target = await store(
      kind,
      `CREATE TABLE t (id integer PRIMARY KEY, v text, n integer); INSERT INTO t VALUES (1, 'old', 1), (2, 'gone', 2);
       CREATE TABLE child (id integer REFERENCES t (id) ${kind === 'duckdb' ? '' : 'ON DELETE CASCADE'});
       INSERT INTO child VALUES (1); CREATE VIEW shown AS SELECT id, v FROM t; CREATE INDEX by_n ON t (n)`,
    );
    await replicate(await keyed("(1, 'new', 1), (3, 'added', 3)", 'v text, n int'), target, { tables: ['t'] });
    expect(await target.rows('SELECT * FROM shown ORDER BY id')).toEqual([
      ['1', 'new'],
      ['3', 'added'],
    ]);
    expect(await target.rows('SELECT * FROM child')).toEqual([['1']]);
    await target.rows(`DROP INDEX by_n ${kind === 'mariadb' ? 'ON t' : ''}`);
  });

  test('is merged by its own key when the source has none, whatever the letter case of the header', async () => {
    const target = await store(
      kind,
      "CREATE TABLE t (id integer PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'old')",
    );
    await replicate(files({ 't.csv': 'V,ID\nb,2\n' }), target, 'REPLICATE t');
    expect(await target.rows('SELECT * FROM t ORDER BY id')).toEqual([
      ['1', 'a'],
      ['2', 'b'],
    ]);
  });

  test("with no key is merged by the source's", async () => {
    const target = await store(kind, "CREATE TABLE t (id integer, v text); INSERT INTO t VALUES (1, 'a'), (2, 'old')");
    await replicate(await keyed("(2, 'b')"), target, 'REPLICATE t');
    expect(await target.rows('SELECT * FROM t ORDER BY id')).toEqual([
      ['1', 'a'],
      ['2', 'b'],
    ]);
  });

  test('refuses a full load whose rows repeat its key', async () => {
    const target = await store(
      kind,
      "CREATE TABLE t (id integer PRIMARY KEY, v text); INSERT INTO t VALUES (7, 'old')",
    );
    expect(await failureOf(replicate(files({ 't.csv': 'id,v\n7,a\n7,b\n' }), target, { tables: ['t'] }))).toMatch(
      /"t".*7/,
    );
    expect(await target.rows('SELECT * FROM t')).toEqual([['7', 'old']]);
  });

  test('computes its generated columns itself', async () => {
    const generated = `GENERATED ALWAYS AS (id * 2) ${kind === 'postgres' ? 'STORED' : ''}`;
    const target = await store(kind, `CREATE TABLE t (id integer PRIMARY KEY, twice integer ${generated})`);
    await replicate(await keyed('(2, 4)', 'twice int'), target, { tables: ['t'] });
    expect(await target.rows('SELECT * FROM t')).toEqual([['2', '4']]);
  });

  test('is loaded after the tables that it refers to', async () => {
    const target = await store(
      kind,
      'CREATE TABLE z (id integer PRIMARY KEY); CREATE TABLE a (z integer REFERENCES z (id))',
    );
    await replicate(files({ 'a.csv': 'z\n1\n', 'z.csv': 'id\n1\n' }), target, { tables: ['*'] });
    expect(await target.rows('SELECT * FROM a')).toEqual([['1']]);
  });
});

postgresTest.each(['PRIMARY KEY', ''])(
  'a repeatable-read reader sees the old rows through a reload (%s)',
  async (key) => {
    const target = await store(
      'postgres',
      `CREATE TABLE t (id integer ${key}, v text); INSERT INTO t VALUES (1, 'old'); GRANT SELECT ON t TO PUBLIC`,
    );
    const reader = new pg.Client(target.url);
    await reader.connect();
    await reader.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
    await replicate(await keyed("(2, 'new')"), target, { tables: ['t'] });
    expect((await reader.query('SELECT v FROM t')).rows).toEqual([{ v: 'old' }]);
    await reader.end();
    expect(await target.rows("SELECT v, has_table_privilege('public', 't', 'SELECT') FROM t")).toEqual([['new', 't']]);
  },
);

postgresTest('a reload writes changes that equality cannot see, and leaves the other rows alone', async () => {
  const table =
    'CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n numeric, j json); INSERT INTO t (n, j) VALUES';
  const source = await store('postgres', `${table} (1.00, '1'), (2, NULL), (3, '[ ]')`);
  const target = await store('postgres', `${table} (1.0, '1'), (2, NULL), (3, '[]')`);
  const version = 'SELECT xmin FROM t WHERE id = 2';
  const before = await target.rows(version);
  await replicate(source, target, { tables: ['t'] });
  expect(await target.rows('SELECT * FROM t ORDER BY id')).toEqual(await source.rows('SELECT * FROM t ORDER BY id'));
  expect(await target.rows(version)).toEqual(before);
});

test('a table name cannot lead out of the folder', async () => {
  const target = await store('csv');
  expect(
    await failureOf(replicate(await keyed("(1, 'a')"), target, { tables: { t: { as: '../escaped' } } })),
  ).toContain('cannot be the name of a file');
  expect(target.has('../escaped.csv')).toBe(false);
});
