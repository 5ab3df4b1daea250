import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { postgresTest } from '../support/postgres.ts';
import { freePort } from '../support/postgres-server.ts';
import { project } from '../support/project.ts';
import { failureOf, runSql, store } from '../support/stores.ts';

const ORDERS = 'id,zip,total,paid\n1,01234,19.90,true\n9007199254740993,,1234567890123456.78,false\n';

describe('copy and query', () => {
  test('a text file that is named is a table', async () => {
    const { millrace, read } = project({ 'Book1.txt': 'id\tname\r\n1\ta, b\r\n' });
    await millrace('copy', 'Book1.txt', 'out.csv');
    expect(read('out.csv')).toBe('id,name\n1,"a, b"\n');
  });

  test('a query says, apart from its rows, what it made of the file', async () => {
    const { millrace } = project({ 't.csv': 'Report\n\nid,total\n1,2.5\n2,3.5\n3,N/A\n' });
    const { stdout, stderr } = await millrace('query', 't.csv', 'SELECT count(total) AS n FROM t', '--json');
    expect(JSON.parse(stdout)).toEqual([{ n: 3 }]);
    expect(stderr).toContain('passed over 2 rows');
    expect(stderr).toContain('"total" is text, as it holds "N/A"');
  });

  test('carry a file through databases and folders, and print it exactly', async () => {
    const { millrace, read } = project({
      'orders.csv': ORDERS,
      'millrace.yaml': 'connections: {shop: "sqlite:shop.db"}',
    });
    const first = await millrace('copy', 'orders.csv', 'shop', '--table', 'sales', '--key', 'id');
    expect(first).toMatchObject({ code: 0, output: expect.stringContaining('sales: 2 rows') });
    await millrace('copy', 'shop', 'duckdb:w.duckdb', '--table', 'sales=s');
    await millrace('copy', 'w.duckdb', 'out/', '--format', 'parquet');
    await millrace('copy', 'out/s.parquet', 'back.csv');
    expect(read('back.csv')).toBe(ORDERS);

    for (const [place, table] of [
      ['shop', 'sales'],
      ['duckdb:w.duckdb', 's'],
      ['file:out', 's'],
      ['orders.csv', 'orders'],
    ]) {
      expect((await millrace('query', place, `SELECT * FROM [${table}];`, '--json')).json(), place).toEqual([
        { id: 1, zip: '01234', total: '19.90', paid: true },
        { id: '9007199254740993', zip: null, total: '1234567890123456.78', paid: false },
      ]);
    }
  });

  test('copy takes a SELECT, and query prints a table', async () => {
    const { millrace } = project({ 'orders.csv': ORDERS });
    await millrace(
      'copy',
      'orders.csv',
      'small.jsonl',
      '--query',
      "SELECT id, 'a' || chr(10) AS note, NULL AS gap FROM orders WHERE paid",
    );
    expect((await millrace('query', 'small.jsonl', 'FROM small')).stdout).toBe(
      'id  note  gap\n--  ----  ----\n 1  a\\n   NULL\n(1 row)\n',
    );
  });

  test.each([
    [['copy', 'sqlite:missing.db', 'made.db'], 1, 'missing.db, which does not exist'],
    [['copy', 'duckdb:missing.db', 'made.db'], 1, 'missing.db, which does not exist'],
    [['query', 'sqlite:missing.db', 'SELECT * FROM t'], 1, 'missing.db, which does not exist'],
    [['copy', 'sqlite:orders.csv', 'made.db'], 1, 'not a database'],
    [['copy', 'orders.csv', 'duckdb:orders.csv'], 1, 'Check that it is a DuckDB file'],
    [['copy', 'orders.csv', 'made.db', '--mode', 'append'], 2, 'needs a cursor'],
    [['copy', 'orders.csv', 'made.db', '--query', 'REPLICATE ('], 2, 'Line 1'],
    [['copy', 'orders.csv', 'nowhere'], 2, 'nowhere'],
  ])('%j exits with %i', async (args, code, message) => {
    const { millrace, has } = project({ 'orders.csv': ORDERS });
    expect(await millrace(...args)).toMatchObject({ code, stderr: expect.stringContaining(message) });
    expect([has('missing.db'), has('made.db')]).toEqual([false, false]);
  });
});

describe('connecting to PostgreSQL', () => {
  const select = (url, options = {}) => failureOf(runSql({ url, options }, 'SELECT 1'));

  test('names a server that is not there, and not the password', async () => {
    const url = `postgres://me:hunter2@127.0.0.1:${await freePort()}/shop`;
    const { code, stderr } = await project().millrace('query', url, 'SELECT 1');
    expect(code).toBe(1);
    expect(stderr).toMatch(/Cannot connect.*127\.0\.0\.1.*Check that the server is running/s);
    expect(stderr).not.toContain('hunter2');
  });

  test('gives up on a server that never answers', async () => {
    const [server, port] = [createServer(), await freePort()];
    server.listen(port, '127.0.0.1');
    onTestFinished(() => void server.close());
    expect(await select(`postgres://me@127.0.0.1:${port}/shop`, { connect_timeout: '100ms' })).toContain('timeout');
  });

  postgresTest.each([
    [(url) => url.replace(/:\w+@/, ':wrong@'), /password authentication failed.*Check the user name and the password/],
    [(url) => `${url}_missing`, /does not exist.*Create the database/],
    [(url) => `${url}?sslmode=require`, /does not support SSL/],
    [(url) => `${url}?sslmode=prefer`, /did not fail/],
  ])('%s gives %s', async (change, message) => {
    expect(await select(change((await store('postgres')).url))).toMatch(message);
  });
});
