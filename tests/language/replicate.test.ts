import { describe, expect, test } from 'vitest';
import { parseReplicate } from '../../src/language/replicate/parse.ts';
import { plainSelect, selectAsDuckDb } from '../../src/language/replicate/select.ts';

const table = (name, schema) => ({ kind: 'table', table: schema ? { schema, name } : { name } });
const select = (sql) => ({ kind: 'select', sql });

describe('parseReplicate', () => {
  test.each([
    ['REPLICATE [Orders]', { destination: { name: 'Orders' }, source: table('Orders') }],
    ['replicate Orders;', { destination: { name: 'Orders' }, source: table('Orders') }],
    ['REPLICATE[Account.csv]', { destination: { name: 'Account.csv' }, source: table('Account.csv') }],
    ['REPLICATE [a;b]]c]', { destination: { name: 'a;b]c' }, source: table('a;b]c') }],
    ["REPLICATE [O'Hare] [2024]", { destination: { name: "O'Hare" }, source: table('2024') }],
    ['REPLICATE "x""y" AS `z`', { destination: { name: 'x"y' }, source: table('z') }],
    ['REPLICATE Allocations AS Selected', { destination: { name: 'Allocations' }, source: table('Selected') }],
    ['REPLICATE tables', { destination: { name: 'tables' }, source: table('tables') }],
    ['REPLICATE [s].[t]', { destination: { schema: 's', name: 't' }, source: table('t', 's') }],
    ["REPLICATE t SELECT ';' /* c */ FROM u -- d", { source: select("SELECT ';' /* c */ FROM u") }],
    ['REPLICATE /* c */ t AS (SELECT 1)', { source: select('(SELECT 1)') }],
    ['REPLICATE t (SELECT 1) UNION (SELECT 2)', { source: select('(SELECT 1) UNION (SELECT 2)') }],
    ['REPLICATE t WITH c AS (SELECT 1) SELECT * FROM c', { source: select('WITH c AS (SELECT 1) SELECT * FROM c') }],
    [
      'REPLICATE SELECT extract(day FROM d), a IS DISTINCT FROM b FROM [u] WHERE a',
      { destination: { name: 'u' }, source: select(expect.stringMatching(/^SELECT.*a$/)) },
    ],
    ['REPLICATE t EXCLUDE COLUMNS (a, [b c])', { excludeColumns: ['a', 'b c'] }],
    ['REPLICATE t (PRIMARY KEY (a))', { key: ['a'] }],
    [
      'REPLICATE t (id int PRIMARY KEY, note VARCHAR(MAX), at timestamp(3) with time zone)',
      {
        key: ['id'],
        columns: [
          { name: 'id', type: { name: 'INT', sizes: [] } },
          { name: 'note', type: { name: 'VARCHAR', sizes: [] } },
          { name: 'at', type: { name: 'TIMESTAMP WITH TIME ZONE', sizes: [3] } },
        ],
      },
    ],
    [
      "REPLICATE t (Amount DECIMAL(18, 2), PRIMARY KEY (Id, No)) WITH Size=5, Drop, C = 'it''s', D = e SELECT 1",
      {
        columns: [{ name: 'Amount', type: { name: 'DECIMAL', sizes: [18, 2] } }],
        key: ['Id', 'No'],
        options: [
          { name: 'Size', value: '5' },
          { name: 'Drop', value: 'true' },
          { name: 'C', value: "it's" },
          { name: 'D', value: 'e' },
        ],
        source: select('SELECT 1'),
      },
    ],
  ])('%s', (text, expected) => {
    const plain = { kind: 'table', line: 1, destination: { name: 't' }, source: table('t') };
    expect(parseReplicate(text)).toEqual([
      { ...plain, excludeColumns: [], columns: [], key: [], options: [], ...expected },
    ]);
  });

  test('reads TABLES and ALL, each with its line', () => {
    expect(
      parseReplicate(`REPLICATE TABLES (a, s.b EXCLUDE COLUMNS (c));;
        -- the rest
        REPLICATE ALL EXCLUDE TABLES (Log) EXCLUDE COLUMNS (a.x, s.b.y)`),
    ).toEqual([
      {
        kind: 'tables',
        options: [],
        line: 1,
        tables: [
          { table: { name: 'a' }, excludeColumns: [] },
          { table: { schema: 's', name: 'b' }, excludeColumns: ['c'] },
        ],
      },
      {
        kind: 'all',
        options: [],
        line: 3,
        excludeTables: [{ name: 'Log' }],
        excludeColumns: [
          { table: { name: 'a' }, column: 'x' },
          { table: { schema: 's', name: 'b' }, column: 'y' },
        ],
      },
    ]);
  });

  test.each([
    [' -- nothing', /holds no statement/],
    ['SELECT 1', /Line 1, column 1 .* expected REPLICATE or CHECKCACHE, but found SELECT/],
    ['REPLICATE', /column 10 .* but the statement ends/],
    ['REPLICATE a;\n  REPLICATE b (id)', /Line 2, column 18 .* expected .*a type, but found \)/],
    ['REPLICATE [Orders', /column 11 .* name is never closed/],
    ['REPLICATE sales-2024', /in brackets/],
    ['REPLICATE a.b.c', /at most a schema and a name/],
    ['REPLICATE SELECT 1', /destination table is not named/],
    ['REPLICATE t (a INT PRIMARY KEY, b INT PRIMARY KEY)', /column 33 .* more than one PRIMARY KEY/],
    ['REPLICATE t (a INT, a TEXT)', /column "a" is given twice/],
    ['REPLICATE t (a INT NOT NULL)', /only a type and PRIMARY KEY/],
    ['REPLICATE t WITH DropTable, droptable = 0', /given twice/],
    ['REPLICATE t WITH a =', /expected a value/],
    ['REPLICATE [a] SELECT * FROM [a]\nREPLICATE [b]', /Line 2, column 1 .* semicolon/],
    ['CHECKCACHE t WITH MEND', /expected REPAIR/],
  ])('refuses %j', (text, message) => {
    expect(() => parseReplicate(text)).toThrow(message);
  });
});

test('a SELECT becomes DuckDB SQL', () => {
  expect(selectAsDuckDb("SELECT [2024], `a b`, l[1], [1, 2], '[x]' FROM [T]")).toBe(
    `SELECT "2024", "a b", l[1], [1, 2], '[x]' FROM "T"`,
  );
});

test.each([
  ['SELECT * FROM [Order Details]', { table: { name: 'Order Details' } }],
  [
    'select a, [b] as "c" from s.t',
    { table: { schema: 's', name: 't' }, columns: [{ name: 'a' }, { name: 'b', as: 'c' }] },
  ],
  ['SELECT * FROM t WHERE a', undefined],
  ['SELECT * FROM t, u', undefined],
  ['SELECT *, a FROM t', undefined],
  ['SELECT DISTINCT a FROM t', undefined],
  ['SELECT 1 AS a FROM t', undefined],
  ['SELECT NULL AS a FROM t', undefined],
  ['SELECT current_date FROM t', undefined],
  ['SELECT f(a) FROM t', undefined],
])('plainSelect of %s', (sql, expected) => {
  expect(plainSelect(sql)).toEqual(expected);
});
