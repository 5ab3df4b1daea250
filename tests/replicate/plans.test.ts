import { describe, expect, test } from 'vitest';
import { replicateTask } from '../../src/tasks/replicate.ts';
import { postgresTest } from '../support/postgres.ts';
import { DATABASES, FORMATS, failureOf, files, replicate, store } from '../support/stores.ts';

const SHOP = `
  CREATE TABLE "Orders" (id integer PRIMARY KEY, who integer, total decimal(18,2), zip text);
  INSERT INTO "Orders" VALUES (1, 1, 19.90, '01234'), (2, 1, 250, NULL), (3, 2, 1234567890123456.78, '00501');
  CREATE TABLE people (id integer PRIMARY KEY, name text); INSERT INTO people VALUES (1, 'Ada'), (2, 'Bo');
  CREATE SCHEMA sales; CREATE TABLE sales.q1 AS SELECT 1 AS n; CREATE TABLE sales.q2 AS SELECT 2 AS n;
  CREATE VIEW everyone AS FROM people`;

const tablesOf = async (target) =>
  (await target.rows("SELECT table_schema || '.' || table_name FROM information_schema.tables ORDER BY 1")).flat();
const keyOf = async (target, table) =>
  (await target.rows(`SELECT name FROM pragma_table_info('${table}') WHERE pk`)).flat();

describe('tables', () => {
  test.each([
    [{ tables: ['*'] }, ['main.Orders', 'main.people']],
    [{ tables: ['orders', 'everyone', 'sales.q*'] }, ['main.Orders', 'main.everyone', 'main.q1', 'main.q2']],
    [
      { tables: { '*': null, people: { as: 'hr.staff' } }, prefix: 'x_', to_schema: 'store' },
      ['hr.x_staff', 'store.x_Orders'],
    ],
    ['REPLICATE ALL EXCLUDE TABLES (people); REPLICATE [sales].[q1]', ['main.Orders', 'main.q1']],
  ])('%j makes %j', async (body, made) => {
    const target = await store('duckdb');
    await replicate(await store('duckdb', SHOP), target, body);
    expect(await tablesOf(target)).toEqual(made);
  });

  test('take columns, a condition and a key', async () => {
    const target = await store('sqlite');
    const tables = { Orders: { columns: ['zip', 'ID'], where: '[total] > 100 -- large', key: ['id'] } };
    await replicate(await store('duckdb', SHOP), target, { tables });
    expect(await target.rows('SELECT * FROM Orders')).toEqual([
      [null, '2'],
      ['00501', '3'],
    ]);
    expect(await keyOf(target, 'Orders')).toEqual(['id']);
  });

  test.each([
    [{ tables: ['people', 'Ordrs'] }, 'There is no table "Ordrs" in "from". Did you mean "Orders"?'],
    [{ tables: ['q1'] }, 'Did you mean "sales.q1"?'],
    [{ tables: ['z*'] }, 'No table in "from" matches "z*"'],
    [{ tables: { people: { columns: ['nme'] } } }, 'There is no column "nme" in "people". Did you mean "name"?'],
    [{ tables: { people: { as: 'orders' }, Orders: {} } }, 'Both "people" and "Orders" would be loaded into "Orders"'],
    ['REPLICATE t SELECT *, 1 AS name FROM people', 'Two columns would be called "name"'],
    ['REPLICATE t SELECT nme FROM people WHERE id > 0', 'nme'],
    ['REPLICATE t SELECT total / 0 AS x FROM Orders', 'zero'],
    ['REPLICATE t (total DECIMAL(6,2)) SELECT * FROM Orders', 'column "total", row 3: the value "1234567890123456.78"'],
  ])('%j is refused, and nothing is made', async (body, message) => {
    const target = await store('duckdb');
    expect(await failureOf(replicate(await store('duckdb', SHOP), target, body))).toContain(message);
    expect(await tablesOf(target)).toEqual([]);
  });
});

describe('a SELECT', () => {
  test.each([...DATABASES, ...FORMATS])('means the same on %s', async (kind) => {
    const [source, target] = [await store(kind), await store('duckdb')];
    await replicate(await store('duckdb', SHOP), source, { tables: ['*'] });
    await replicate(
      source,
      target,
      `REPLICATE r SELECT UPPER(name) AS name, SUM(total * 1000.5) AS scaled, AVG(total) AS mean, MAX(total) / -3 AS third, MIN(zip) AS zip
       FROM [orders] o JOIN people p ON p.id = o.who WHERE total > 19.8 GROUP BY name`,
    );
    expect(await target.rows('SELECT COLUMNS(*)::VARCHAR FROM r ORDER BY 1')).toEqual([
      ['ADA', '270034.950', '134.9500000000000000', '-83.3333333333333333', '01234'],
      [
        'BO',
        '1235185174068518508.390',
        '1234567890123456.7800000000000000',
        '-411522630041152.2600000000000000',
        '00501',
      ],
    ]);
  });

  test.each([
    ['SELECT id AS k, name FROM people', ['k']],
    ["SELECT p.id AS k, name || '!' AS name FROM people p WHERE id > 1", ['k']],
    ["SELECT *, 'eu' AS region FROM people", ['id']],
    ['SELECT name FROM people', []],
    ['SELECT id % 2 AS id FROM people', []],
    ['SELECT * REPLACE (1 AS id) FROM people', []],
    ['SELECT id, unnest([1, 2]) AS n FROM people', []],
    ['SELECT p.id FROM people p JOIN Orders o ON o.who = p.id', []],
    ['SELECT id, count(*) AS n FROM people GROUP BY ROLLUP (id)', []],
  ])('%s keeps the key %j', async (select, key) => {
    const target = await store('sqlite');
    await replicate(await store('duckdb', SHOP), target, `REPLICATE r ${select}`);
    expect(await keyOf(target, 'r')).toEqual(key);
  });

  test('divides decimals exactly however deep, and leaves floats to be floats', async () => {
    const target = await store('duckdb');
    await replicate(
      files({ 't.csv': 'price,n\n96.00,2\n' }),
      target,
      `REPLICATE t SELECT price / n / n / n / n / n / n AS deep, price::DOUBLE / 5 AS loose, 1 / n AS half,
         price / (SELECT sum(price) FROM t) AS share, avg(price) OVER () AS mean FROM t`,
    );
    expect(await target.rows('SELECT COLUMNS(*)::VARCHAR FROM t')).toEqual([
      ['1.5000000000000000', '19.2', '0.5', '1.0000000000000000', '96.0000000000000000'],
    ]);
  });

  test('gives SQLite small computed decimals as numbers, which compare as numbers', async () => {
    const target = await store('sqlite');
    await replicate(
      files({ 't.csv': 'price\n9.95\n125.00\n' }),
      target,
      'REPLICATE t SELECT price * 2 AS twice FROM t',
    );
    expect(await target.rows('SELECT twice FROM t WHERE twice > 100')).toEqual([['250']]);
  });

  postgresTest('reads only the columns that it needs', async () => {
    const source = await store(
      'postgres',
      'CREATE VIEW v AS SELECT n AS safe, 1 / (n - 1) AS faulty FROM generate_series(1, 2) n',
    );
    const target = await store('sqlite');
    await replicate(source, target, 'REPLICATE r SELECT sum(safe) AS total FROM v');
    expect(await target.rows('SELECT * FROM r')).toEqual([['3']]);
  });
});

describe('validation', () => {
  function findings(body) {
    const found = [];
    const note = (path, text) => found.push(`${path.join('.')}: ${text}`);
    replicateTask.check(replicateTask.options.parse({ from: 'a', to: 'b', ...body }), {
      error: note,
      replaces: note,
      connection() {},
    });
    return found.join('\n');
  }

  test.each([
    [{}, /names nothing/],
    [{ tables: ['t'], query: 'REPLICATE t' }, /both "tables" and "query"/],
    [{ tables: { t: { mode: 'append', deletes: 'hard' } } }, /tables.t.deletes: The mode "append" never deletes/],
    [{ tables: { 't*': { as: 'u' } } }, /"as" names one table/],
    [{ tables: ['sales.t'], prefix: 'x_' }, /tables.0: the table "x_t" of "b"/],
    [{ query: "REPLICATE [t] SELEC '{pipeline:x}'" }, /query: Line 1/],
    [{ query: "REPLICATE t WITH IncrementalCheckColumn = 'at'" }, /There is no option IncrementalCheckColumn\./],
    [{ query: 'REPLICATE t (a VARCHR)' }, /unknown type VARCHR/],
    [{ query: "REPLICATE {pipeline:table} SELECT $$columns, '$$x' FROM t" }, /^$/],
    [{ query: "REPLICATE [{pipeline:t}] WITH TruncateTable = '{pipeline:fresh}'" }, /^$/],
  ])('of %j finds %s', (body, expected) => {
    expect(findings(body)).toMatch(expected);
  });
});
