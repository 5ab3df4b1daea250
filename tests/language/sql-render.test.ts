import { DuckDBInstance } from '@duckdb/node-api';
import Sqlite from 'better-sqlite3';
import fc from 'fast-check';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { quoteBrackets } from '../../src/language/sql/quote-brackets.ts';
import { renderSql } from '../../src/language/sql/render.ts';
import { splitStatements } from '../../src/language/sql/split.ts';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';

function render(sql, text, type = 'untyped', dialect = 'postgres') {
  const parts = sql.split(/(\{x\})/).map((part) => (part === '{x}' ? { source: part, value: { type, text } } : part));
  return renderSql({ $syntax: 'sql', parts }, dialect);
}

test.each([
  ['a = {x}', '12.50', 'untyped', 'a = 12.50'],
  ['a = {x}', '01234', 'untyped', "a = '01234'"],
  ['a = {x}', '12', 'string', "a = '12'"],
  ['a = {x}', '1e+21', 'double', 'a = 1e+21'],
  ['a = {x}', 'NaN', 'double', "a = 'NaN'"],
  ['a = {x}', '1 OR true', 'integer', "a = '1 OR true'"],
  ["{x}, 'a{x}'", null, 'string', "NULL, 'a'"],
  ['5-{x}', '-1', 'integer', '5- -1'],
  ['{x}::text', '-1', 'integer', '(-1)::text'],
  ["'a'{x}'b'", 'c', 'string', "'a' 'c' 'b'"],
  ['sales_{x}, {x}.t', 'eu', 'string', 'sales_eu, eu.t'],
  ['FROM {x}', 'sales.orders', 'identifier', 'FROM sales.orders'],
  ['WHERE {x}', "a = 'b'", 'sql', "WHERE a = 'b'"],
  ['WHERE {x}', 'rm', 'shell', "WHERE 'rm'"],
  ['[t_{x}], a[{x}]', '1', 'untyped', '"t_1", a[1]'],
  ['/* *{x}/ */', '', 'string', '/* * / */'],
  ['$${x}$$', 'a$', 'string', '$q1$a$$q1$'],
  ["COPY t TO STDOUT DELIMITER AS '{x}'", ';', 'string', "COPY t TO STDOUT DELIMITER AS ';'"],
])('%s with %j as %s', (sql, text, type, expected) => {
  expect(render(sql, text, type)).toBe(expected);
});

test('a number that the database would round is passed as text', () => {
  expect(render('{x}', '1234567890123456.78', 'decimal', 'sqlite')).toBe("'1234567890123456.78'");
  expect(render('{x}', '9223372036854775807', 'bigint', 'sqlite')).toBe('9223372036854775807');
});

test.each([
  ['sales_{x}', 'a b', 'string', /\{x\} is part of a bare name.*\[sales_\{x\}\]/],
  ['{x}.t', null, 'string', /it is NULL/],
  ['{x}', 'a; DROP', 'identifier', /not a plain name/],
  ["'{x}'", 'a\0', 'string', /\{x\} holds a NUL character/],
  ["'{x}'", '\ud800', 'string', /surrogate/],
  ["E'\\{x}'", 'a', 'string', /follows a backslash/],
  ["'{x}", 'a', 'string', /never closed/],
  ["DO $$ x = '{x}' $$ LANGUAGE plpython3u", 'a\\', 'string', /plpython3u code/],
])('%s refuses %j as %s', (sql, text, type, message) => {
  expect(() => render(sql, text, type)).toThrow(message);
});

const pieces = ["'", '"', '\\', '`', '[', ']', '$', '$$', '$q1$', '$t$', '--', '/*', '*/', '\n', '\r', ';', ' ', ','];
const values = fc.string({ unit: fc.constantFrom(...pieces, 'a', 'E', '1', '\u00a0', '😀'), maxLength: 8 });

const inValues = ['SELECT {x} AS v', "SELECT '{x}' AS v -- {x}", "SELECT /* {x} */ '{x}' AS [v]"];
const inPostgresValues = [
  "SELECT /* it's */ '{x}' AS v",
  "SELECT CASE WHEN E'\\'' = $q1$'$q1$ THEN '{x}' END AS v",
  "SELECT E'{x}' AS v",
  'SELECT $t${x}$t$ AS v',
  'SELECT $${x}$$ AS v',
];
const inNames = ['SELECT 1 AS "n{x}"', 'SELECT 1 AS [n{x}]'];

/** @param firstRow Runs one statement, and gives its first row as an object. */
async function expectValuesToSurvive(dialect, statements, firstRow) {
  async function run(sql, text) {
    let row;
    for (const statement of splitStatements(quoteBrackets(render(sql, text, 'string', dialect), dialect), dialect)) {
      row = await firstRow(statement.text);
    }
    return row;
  }
  const property = fc.asyncProperty(values, async (text) => {
    for (const sql of statements) expect(await run(sql, text), sql).toEqual({ v: text });
    for (const sql of inNames) expect(Object.keys(await run(sql, text)), sql).toEqual([`n${text}`]);
  });
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 150) });
}

test('any text stays a value in SQLite', async () => {
  const database = new Sqlite(':memory:');
  onTestFinished(() => database.close());
  await expectValuesToSurvive('sqlite', inValues, (sql) => database.prepare(sql).get());
});

test('any text stays a value in DuckDB', async () => {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  onTestFinished(() => {
    connection.closeSync();
    instance.closeSync();
  });
  const statements = [...inValues, ...inPostgresValues, 'SELECT [{x}, {x}][2] AS v', "SELECT ['{x}'][1] AS v"];
  await expectValuesToSurvive(
    'duckdb',
    statements,
    async (sql) => (await connection.runAndReadAll(sql)).getRowObjects()[0],
  );
});

postgresTest('any text stays a value in PostgreSQL', async () => {
  const client = new pg.Client((await postgresDatabase()).url);
  await client.connect();
  onTestFinished(() => client.end());
  const keep = (value) => `set_config('my.v', ${value}, false)`;
  const kept = "; SELECT current_setting('my.v') AS v";
  const statements = [
    ...inValues,
    ...inPostgresValues,
    "SELECT U&'{x}' AS v",
    "SELECT E''\n'{x}' AS v",
    `DO $$ BEGIN PERFORM ${keep("'{x}'")}; END $$${kept}`,
    `DO 'BEGIN PERFORM ${keep('{x}').replaceAll("'", "''")}; END'${kept}`,
    `DO $$ BEGIN EXECUTE $t$ SELECT ${keep("'{x}'")} $t$; END $$${kept}`,
    "CREATE OR REPLACE FUNCTION f() RETURNS text AS $t$ SELECT '{x}' $t$ LANGUAGE sql; SELECT f() AS v",
  ];
  await expectValuesToSurvive('postgres', statements, async (sql) => (await client.query(sql)).rows[0]);
});
