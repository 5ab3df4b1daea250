// Where a driver or its database does not behave as the others do.
import { expect, test } from 'vitest';
import { hasPostgres } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { failureOf, files, replicate, store, tableOf } from '../support/stores.ts';

test("a DuckDB result keeps a text's leading U+FEFF, and the infinities of coarse timestamps", async () => {
  const sql = "SELECT chr(65279) || 'x' AS a, 'infinity'::TIMESTAMP_S AS b, '-infinity'::TIMESTAMP_MS AS c";
  const { stdout } = await project().millrace(
    'query',
    (await store('duckdb', 'CREATE TABLE t (a int)')).url,
    sql,
    '--json',
  );
  expect(JSON.parse(stdout)).toEqual([{ a: '\ufeffx', b: 'infinity', c: '-infinity' }]);
});

test("SQLite's ANY takes text that looks like a number, in a STRICT table only", async () => {
  const target = await store('sqlite', 'CREATE TABLE t (v ANY) STRICT; CREATE TABLE u (v ANY)');
  const source = files({ 't.csv': 'v\n007\n', 'u.csv': 'v\n007\n' });
  await replicate(source, target, { tables: ['t'] });
  expect((await tableOf(target, 't')).rows).toEqual([['007']]);
  expect(await failureOf(replicate(source, target, { tables: ['u'] }))).toContain('would be changed');
});

test('the row that a SQLite trigger refuses with RAISE(FAIL) is the one that is named', async () => {
  const target = await store(
    'sqlite',
    `CREATE TABLE t (id integer PRIMARY KEY);
     CREATE TRIGGER checks BEFORE INSERT ON t WHEN new.id = 200 BEGIN SELECT RAISE(FAIL, 'not that one'); END`,
  );
  const source = files({ 't.csv': `id\n${Array.from({ length: 700 }, (_, index) => index + 1).join('\n')}\n` });
  expect(await failureOf(replicate(source, target, { tables: ['t'] }))).toContain('row 200 (200): not that one');
  expect((await tableOf(target, 't')).rows).toEqual([]);
});

test('a DuckDB result spells floats and infinities inside a list as it does outside one', async () => {
  const sql = `SELECT [0.1::FLOAT, NULL] AS list, [[0.1]]::FLOAT[1][1] AS fixed, {f: 0.1::FLOAT, d: 0.1::FLOAT::DOUBLE} AS struct,
    MAP {0.1::FLOAT: ['infinity'::DATE]} AS map, union_value(f := 0.1::FLOAT) AS either`;
  const { stdout } = await project({ 't.csv': 'a\n1\n' }).millrace('query', 't.csv', sql, '--json');
  expect(Object.values(JSON.parse(stdout)[0])).toEqual([
    '[0.1, NULL]',
    '[[0.1]]',
    "{'f': 0.1, 'd': 0.10000000149011612}",
    '{0.1: [infinity]}',
    '0.1',
  ]);
});

const sqliteDrops = (event) =>
  `CREATE TRIGGER on_${event} BEFORE ${event} ON t WHEN new.v = 'drop' BEGIN SELECT RAISE(IGNORE); END`;
const DROPPING = {
  sqlite: ['INSERT', 'UPDATE'].map(sqliteDrops).join(';'),
  ...(hasPostgres && {
    postgres: `
      CREATE FUNCTION drops() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
      CREATE TRIGGER drops BEFORE INSERT OR UPDATE ON t FOR EACH ROW WHEN (new.v = 'drop') EXECUTE FUNCTION drops()`,
    'postgres, with rules': `
      CREATE RULE on_insert AS ON INSERT TO t WHERE new.v = 'drop' DO INSTEAD NOTHING;
      CREATE RULE on_update AS ON UPDATE TO t WHERE new.v = 'drop' DO INSTEAD NOTHING`,
  }),
};

test.each(Object.keys(DROPPING))('in %s, a row that the table drops does not count as written', async (kind) => {
  const rows = Array.from({ length: 400 }, (_, at) => `${at + 1},${at < 2 ? 'drop' : 'keep'}\n`);
  const source = files({ 't.csv': `id,v\n${rows.join('')}` });
  const target = await store(kind.split(',')[0]);
  for (const key of ['PRIMARY KEY', '']) {
    for (const table of [{ key: ['id'] }, { mode: 'incremental', cursor: 'id', key: ['id'] }]) {
      await target.rows(`
        DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS _millrace_state; ${kind === 'postgres' ? 'DROP FUNCTION IF EXISTS drops;' : ''}
        CREATE TABLE t (id integer ${key}, v text); INSERT INTO t VALUES (1, 'old'); ${DROPPING[kind]}`);
      expect(await replicate(source, target, { tables: { t: table } })).toMatchObject({
        rowsRead: 400,
        rowsWritten: 398,
      });
      expect(await target.rows("SELECT count(*) FROM t WHERE v <> 'old'")).toEqual([['398']]);
    }
  }
});

test('a SQLite row whose update a trigger drops is not added a second time', async () => {
  const target = await store(
    'sqlite',
    `CREATE TABLE t (id integer, v text); INSERT INTO t VALUES (1, 'old'); ${sqliteDrops('UPDATE')}`,
  );
  const table = { mode: 'incremental', cursor: 'id', key: ['id'] };
  await replicate(files({ 't.csv': 'id,v\n1,drop\n' }), target, { tables: { t: table } });
  expect(await target.rows('SELECT * FROM t')).toEqual([['1', 'old']]);
});

test("a SQLite trigger's OR IGNORE holds, and a table's own ON CONFLICT IGNORE drops nothing", async () => {
  const target = await store(
    'sqlite',
    `CREATE TABLE t (v text); CREATE TABLE seen (v text UNIQUE); CREATE TABLE u (v text UNIQUE ON CONFLICT IGNORE);
     CREATE TRIGGER notes AFTER INSERT ON t BEGIN INSERT OR IGNORE INTO seen VALUES (new.v); END`,
  );
  const source = files({ 't.csv': 'v\na\na\n', 'u.csv': 'v\na\na\n' });
  expect(await replicate(source, target, { tables: ['t'] })).toMatchObject({ rowsWritten: 2 });
  expect(await failureOf(replicate(source, target, { tables: ['u'] }))).toContain('row 2 (a): UNIQUE');
});
