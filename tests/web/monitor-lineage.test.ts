import { expect, test } from 'vitest';
import { tablesIn } from '../../src/language/sql/tables.ts';
import { serve } from '../support/server.ts';

test.each([
  ['SELECT * FROM a, s.b x JOIN [c d] ON x.i = 1, e WHERE f IN (SELECT 1 FROM `g`) ORDER BY h, i', 'a,s.b,c d,e,g>'],
  [
    "SELECT extract(year FROM d), trim(both 'x' FROM e), 'FROM no' FROM a WHERE b IS NOT DISTINCT FROM c -- FROM no",
    'a>',
  ],
  [
    'WITH RECURSIVE x (i) AS (SELECT 1 FROM a), y AS MATERIALIZED (SELECT * FROM x) INSERT INTO b (i, j) SELECT * FROM y',
    'a>b',
  ],
  ['INSERT INTO a SELECT i, j FROM b ON CONFLICT (i) DO UPDATE SET j = 1, k = 2', 'b>a'],
  ['INSERT OR REPLACE INTO a VALUES (1), (2); INSERT a SELECT * FROM b ON DUPLICATE KEY UPDATE i = 1, j = 2', '>a b>a'],
  ['UPDATE a SET i = 1, j = 2 FROM b, c; UPDATE o SET i = 1 FROM orders o', 'b,c>a orders>orders'],
  ['DELETE FROM a USING b WHERE 1; TRUNCATE TABLE a, b; DROP TABLE IF EXISTS a, b', 'b>a >a,b >a,b'],
  [
    'MERGE INTO a USING b ON 1 WHEN MATCHED THEN UPDATE SET i = 1, j = 2 WHEN NOT MATCHED THEN INSERT VALUES (1)',
    'b>a',
  ],
  [
    'CREATE OR REPLACE VIEW v AS SELECT * FROM (a JOIN b USING (i)), generate_series(1, 3), (SELECT i, j FROM c) d',
    'a,b,c>v',
  ],
  ['CREATE TABLE IF NOT EXISTS a (i int REFERENCES b ON DELETE CASCADE ON UPDATE CASCADE, j int)', '>a'],
  ['CREATE TEMP TABLE t AS SELECT * FROM a; INSERT INTO b SELECT * FROM t; DROP TABLE t', 'a> a>b'],
  ['SELECT i INTO #t FROM a; SELECT * INTO b FROM #t; SELECT i INTO @v FROM c FOR UPDATE', 'a> a>b c>'],
  ["COPY a FROM 'f'; COPY b (i) TO 'f'; COPY (SELECT * FROM c) TO 'f'; ALTER TABLE d RENAME TO e", '>a b> c> d>e'],
  [
    'INSERT INTO $$schema.t_{pipeline:day} SELECT $$x, $$y FROM [a_{pipeline:day}]',
    'a_{pipeline:day}>$$schema.t_{pipeline:day}',
  ],
  ["SELECT replace(a, 'x', 'y'), truncate(b, 2), insert(c, 1, 2, 'd') FROM DUAL", ''],
])('%s', (sql, expected) => {
  expect(
    tablesIn(sql)
      .map(({ reads, writes }) => `${reads}>${writes}`)
      .join(' '),
  ).toBe(expected);
});

test('lineage follows tables through replication, SQL and mappings', async () => {
  const server = await serve({
    'millrace.yaml': 'connections: {shop: "sqlite:shop.db", dw: "sqlite:dw.db", same: "sqlite:dw.db"}',
    'totals.sql': 'INSERT INTO totals SELECT * FROM RAW_ORDERS JOIN raw_sales_eu',
    'mappings/m.yaml': `
      mapping: m
      steps:
        totals: {source: {connection: dw, table: replaced}}
        rates: {source: {file: rates.csv}}
        report: {from: totals, target: {file: $OutputFile1}}
        kept: {from: rates, target: {connection: dw, table: rates, pre_sql: DELETE FROM old_rates}}`,
    'workflows/w.yaml': `
      workflow: w
      variables: {day: "1"}
      tasks:
        load: {replicate: {from: shop, to: dw, prefix: raw_, tables: {main.orders: {}, "sales_*": {}, people: {as: users}}}}
        pick: {replicate: {from: "postgres://me:hunter2@127.0.0.1/db", to: dw, query: "REPLICATE [big] SELECT a.i FROM a JOIN b ON a.i = b.i WHERE d > {pipeline:day}"}}
        sum: {sql: {connection: same, file: totals.sql}, hooks: {before: {sql: {connection: dw, query: DELETE FROM totals}}}}
        off: {sql: {connection: dw, query: DELETE FROM users}, disabled: true}
        lost: {sql: {connection: dw, file: missing.sql}}
        out: {session: {mapping: m, overrides: {totals: {table: totals}}}}`,
  });
  const { tables, unknown } = await server.get('lineage');
  const named = ({ connection, name }) => `${connection ?? 'file'}/${name}`;
  const writes = tables.flatMap((table) =>
    table.writtenBy.map(({ task, from }) => `${from.map((id) => named(tables[id]))} -${task}-> ${named(table)}`),
  );
  expect(writes).toEqual([
    'shop/main.orders -load-> dw/raw_orders',
    'shop/sales_* -load-> dw/raw_sales_*',
    'shop/people -load-> dw/raw_users',
    'postgres://me@127.0.0.1/db/a,postgres://me@127.0.0.1/db/b -pick-> dw/big',
    'shop/sales_* -load-> dw/raw_sales_eu',
    'dw/raw_orders,dw/raw_sales_eu -sum-> dw/totals',
    ' -sum:before-> dw/totals',
    'dw/totals -out-> file/$OutputFile1',
    'file/rates.csv -out-> dw/rates',
    ' -out-> dw/old_rates',
  ]);
  expect(tables.find(({ name }) => name === 'totals').readBy).toEqual([
    { workflow: 'w', task: 'out', kind: 'session' },
  ]);
  expect(unknown).toMatchObject([{ task: 'lost', reason: expect.stringContaining('missing.sql') }]);
});
