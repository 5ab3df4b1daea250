// Where a driver or its database does not behave as the others do.
import { expect, test } from 'vitest';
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
