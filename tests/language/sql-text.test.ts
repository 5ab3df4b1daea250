import { expect, test } from 'vitest';
import { quoteBrackets } from '../../src/language/sql/quote-brackets.ts';
import { splitStatements } from '../../src/language/sql/split.ts';

test.each([
  ['SELECT[a],t.[b],[c].[d]FROM[e]', 'SELECT"a",t."b","c"."d"FROM"e"'],
  ["SELECT [Order Details], [2024 Sales], [O'Hare]", `SELECT "Order Details", "2024 Sales", "O'Hare"`],
  ['SELECT [a"b], [c]]d], [--], [City, State]', 'SELECT "a""b", "c]d", "--", "City, State"'],
  ['SELECT count(*) [Total], 1 AS [2024] FROM t [u]', 'SELECT count(*) "Total", 1 AS "2024" FROM t "u"'],
  [`SELECT '[a]', "[b]" /* [c] */ -- [d]`, `SELECT '[a]', "[b]" /* [c] */ -- [d]`],
])('%s has names on every database', (sql, expected) => {
  for (const dialect of ['postgres', 'sqlite', 'duckdb']) expect(quoteBrackets(sql, dialect)).toBe(expected);
});

test.each([
  ['postgres', 'SELECT a[1], a[i][j], a [1:2], "a"[i], (f(x))[i], $1[1], b[c[1]], x::text[], y::int [] '],
  ['postgres', "SELECT ARRAY[x], ARRAY [[1, 2], [a, b]], ARRAY[[1]], $$[a]$$, E'\\'[a]'"],
  [
    'duckdb',
    "SELECT [1,2], ['a'], [], [1], [-1.5], [[1], [2]], [NULL], [{'a': 1}], [x + 1 for x in l], [DATE '2024-01-01']",
  ],
])('%s keeps the arrays of %s', (dialect, sql) => {
  expect(quoteBrackets(sql, dialect)).toBe(sql);
});

test('names and arrays mix', () => {
  expect(quoteBrackets('SELECT [tags][1], ARRAY[[a]], [2024]', 'postgres')).toBe(
    'SELECT "tags"[1], ARRAY["a"], "2024"',
  );
});

test.each([
  ['postgres', ["SELECT ';', E'\\';', \"a;b\", [c;d]", 'DO $x$ BEGIN $$;$$; END $x$', 'SELECT /* /* ; */ ; */ 1']],
  ['postgres', ['CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; SELECT 2; END', 'END']],
  ['postgres', ['CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)', 'BEGIN', 'SELECT a$$b', 'COMMIT']],
  [
    'sqlite',
    ['CREATE TEMP TRIGGER t AFTER INSERT ON a BEGIN SELECT CASE WHEN 1 THEN 2 END; DELETE FROM b; END', 'END'],
  ],
  ['sqlite', ["SELECT '\\', `a;b` /* /* */ + 1", 'SELECT 2']],
  ['duckdb', ["SELECT ['a;b']", "SELECT 'never closed; SELECT 2"]],
])('%s splits %j', (dialect, statements) => {
  expect(splitStatements(statements.join(';\n'), dialect).map(({ text }) => text)).toEqual(statements);
});

test('a statement has its line and keyword, and empty ones are dropped', () => {
  expect(splitStatements('; -- one;\n\n(select 1);;\n/* two */ insert\ninto t; -- end', 'postgres')).toEqual([
    { text: '(select 1)', line: 3, keyword: 'SELECT' },
    { text: 'insert\ninto t', line: 4, keyword: 'INSERT' },
  ]);
});

test.each(['[', 'a[', "'", '/*', '$a', '$a$ ', '( ', 'BEGIN '])('copes with a long run of %j', (piece) => {
  expect(splitStatements(`SELECT ${piece.repeat(50_000)}`, 'duckdb')).toHaveLength(1);
});
