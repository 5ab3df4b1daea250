// Compressed files and patterns.
import { readdirSync, readFileSync } from 'node:fs';
import { brotliDecompressSync, gunzipSync, gzipSync } from 'node:zlib';
import { strToU8, unzipSync, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { withDatabase } from '../../src/connectors/connect.ts';
import { project } from '../support/project.ts';
import { contextFor, failureOf, files, replicate, select, store, tableOf } from '../support/stores.ts';

const zip = (contents) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(contents).map(([name, text]) => [name, strToU8(text)]))));
const matching = (contents, pattern, options = {}) => tableOf({ url: `${files(contents).url}/${pattern}`, options });

test.each([
  ['gzip', 't.tsv.gz', gunzipSync],
  ['brotli', 't.tsv.br', brotliDecompressSync],
  ['zip', 't.tsv.zip', (bytes) => Buffer.from(unzipSync(bytes)['t.tsv'])],
])('writes, merges into and reads a file packed with %s', async (compression, name, unpack) => {
  const source = await store(
    'sqlite',
    `CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a')`,
  );
  const target = files({});
  await replicate(source, { ...target, options: { format: 'tsv', compression } }, { tables: ['t'] });
  await source.rows('UPDATE t SET id = 2');
  await replicate(source, target, 'REPLICATE t');
  expect([readdirSync(target.root), unpack(readFileSync(target.path(name))).toString()]).toEqual([
    [name],
    'id\tv\n1\ta\n2\ta\n',
  ]);
});

test('reads every member of a gzip file, and refuses one that is cut short or swells past the limit', async () => {
  const read = (bytes) => tableOf(files({ 't.csv.gz': bytes }));
  const bytes = Buffer.concat([gzipSync('a\n1\n'), gzipSync('2\n')]);
  expect((await read(bytes)).rows).toEqual([['1'], ['2']]);
  for (const bad of [bytes.subarray(0, -9), 'a\n1\n', ''])
    expect(await failureOf(read(bad))).toContain('t.csv.gz cannot be unpacked');
  expect(await failureOf(read(Buffer.concat(Array(100).fill(gzipSync(Buffer.alloc(1 << 20))))))).toContain(
    'limit of 500 times',
  );
});

test('reads an archive as a folder, and leaves archives in a folder alone unless they are named', async () => {
  const folder = files({
    'both.zip': zip({ 'export/a.csv': 'x\n1\n', 'export/b.json': '[{"y": 2}]', '__MACOSX/export/._a.csv': '' }),
    'one.zip': zip({ 'c.csv': 'z\n3\n', 'notes.txt': '' }),
    '~$open.xlsx': 'a lock file',
    'plain.csv': 'p\n4\n',
  });
  expect(await select({ url: `${folder.url}/both.zip` }, 'SELECT x, y FROM a, b')).toEqual([
    ['x', 'y'],
    ['1', '2'],
  ]);
  expect((await tableOf(folder, 'one')).rows).toEqual([['3']]);
  expect(await failureOf(tableOf(folder, 'both'))).toContain('holds several tables');
  expect(await replicate(folder, await store('sqlite'), 'REPLICATE ALL')).toEqual({ rowsRead: 1, rowsWritten: 1 });
});

test('matches columns by name across files and formats, in the order of their numbers', async () => {
  const contents = {
    's_10.json': '[{"b": "z", "c": true}]',
    's_2.csv': 'B;a\n"y,""";2.5\n',
    's_1.csv': 'a,b\n1,""\n',
    's_3.json': '[]',
    'other.csv': 'a\n9\n',
  };
  expect(await matching(contents, 's_*')).toEqual({
    names: ['a', 'b', 'c'],
    types: ['decimal(15,1)', 'text', 'boolean'],
    rows: [
      ['1', '', null],
      ['2.5', 'y,"', null],
      [null, 'z', 'true'],
    ],
  });
});

test('gives a column the type of all its values, and respells none that ends up as text', async () => {
  const contents = { '1.csv': 'day,code\n,"1,234.50"\n', '2.csv': 'day,code\n31/01/2024,007\n' };
  expect(await matching(contents, '*.csv')).toMatchObject({
    types: ['date', 'text'],
    rows: [
      [null, '1,234.50'],
      ['2024-01-31', '007'],
    ],
  });
});

test('names the file and line of a value that the destination refuses', async () => {
  const source = files({ 't_1.csv': 'n\n1\n', 't_2.csv': 'n\n2\nx\n' });
  const target = await store('duckdb', 'CREATE TABLE t (n INTEGER)');
  expect(await failureOf(replicate({ url: `${source.url}/t_?.csv` }, target, { tables: ['t'] }))).toContain(
    'line 3 of t_2.csv',
  );
});

test('fails for a pattern that matches nothing, and takes a name with brackets as it is', async () => {
  expect(await failureOf(matching({ 'a.csv': 'a\n1\n' }, 'b*.csv'))).toContain('matches "b*.csv"');
  expect((await matching({ 'x [1]/a (2).csv': 'a\n1\n', 'x [1]/a 2.csv': 'a\n2\n' }, 'x [1]/* (2).csv')).rows).toEqual([
    ['1'],
  ]);
  expect((await matching({ 'a[1].csv': 'a\n1\n', 'a1.csv': 'a\n2\n' }, 'a[1].csv')).rows).toEqual([['1']]);
});

test('declares tables by pattern, each with options of its own', async () => {
  const folder = project({
    'millrace.yaml': `
      connections:
        drop:
          url: file:in/
          tables:
            sales: "20*/sales_*.csv"
            stock: {files: "stock_*.txt", format: csv, encoding: windows-1252, filename_column: file}`,
    'in/2023/sales_a.csv': 'n\n1\n',
    'in/2024/sales_b.csv': 'n\n2\n',
    'in/stock_1.txt': Buffer.from('item\ncéréales\n', 'latin1'),
  });
  expect((await folder.millrace('copy', 'drop', 'out/')).code).toBe(0);
  expect([folder.read('out/sales.csv'), folder.read('out/stock.csv')]).toEqual([
    'n\n1\n2\n',
    'item,file\ncéréales,stock_1.txt\n',
  ]);
  expect((await folder.millrace('copy', 'in/*/sales_*.csv', 'all.json.gz')).code).toBe(0);
  expect(
    (await folder.millrace('query', 'all.json.gz?types=text', 'SELECT max(n) AS n FROM "all"', '--json')).json(),
  ).toEqual([{ n: '2' }]);
});

test('as a destination, lists only the files that exist and that its loads would go to', async () => {
  const folder = files({ 't.csv': 'day\n03/04/2024\n', 't.json': '[]' });
  function inDestination(url, options, work) {
    const context = contextFor({ to: { url, options } });
    return withDatabase(context.connection('to'), 'write', context, work);
  }
  const names = async (database) => (await database.listTables()).map(({ name }) => name);
  expect(await inDestination(`${folder.url}/new/t.xlsx`, {}, names)).toEqual([]);
  expect(await inDestination(folder.url, { format: 'csv' }, names)).toEqual(['t', 't.json']);
  const asStored = async (database) => database.rowsOf({ ...(await database.listTables())[0], asStored: true });
  expect((await inDestination(folder.url, {}, asStored)).columns[0].type).toEqual({ kind: 'text' });
});

test('reads the gzip members that follow zero padding, and refuses anything else there', async () => {
  const read = (...parts) => tableOf(files({ 't.csv.gz': Buffer.concat([gzipSync('a\n1\n'), ...parts]) }));
  const padded = [Buffer.alloc(1), gzipSync('2\n'), Buffer.alloc(600_000), gzipSync('3\n'), Buffer.alloc(600_000)];
  expect((await read(...padded)).rows).toEqual([['1'], ['2'], ['3']]);
  expect(await failureOf(read(Buffer.from('\0\0more')))).toContain('cannot be unpacked');
});

test.each([
  ['t.csv', 'id;name\n1;a,b\n', { mode: 'incremental', cursor: 'id', key: ['id'] }, 'id;name\n1;"a,b"\n2;"x;y"\n'],
  ['t.csv', 'id|name\n1|a\n', { mode: 'append', cursor: 'id' }, 'id|name\n1|a\n2|x;y\n'],
  ['t.csv', 'id;name\n', { mode: 'append', cursor: 'id' }, 'id;name\n2;"x;y"\n'],
  ['t.csv.gz', 'id;name\n1;a\n', { mode: 'append', cursor: 'id' }, 'id;name\n1;a\n2;"x;y"\n'],
])('%s of %j keeps its delimiter when rows join it', async (name, before, t, after) => {
  const [pack, unpack] = name.endsWith('.gz') ? [gzipSync, gunzipSync] : [String, String];
  const to = files({ [name]: pack(before) });
  await replicate(files({ 't.csv': 'id,name\n2,x;y\n' }), to, { tables: { t } });
  expect(String(unpack(readFileSync(to.path(name))))).toBe(after);
});

test('numbers join a file with decimal commas only in its own spelling', async () => {
  const [from, to] = [files({ 't.csv': 'id,n\n2,2.75\n' }), files({ 't.csv': 'id;n\n1;1,50\n' })];
  const append = { tables: { t: { mode: 'append', cursor: 'id' } } };
  expect(await failureOf(replicate(from, to, append))).toContain('Set "decimal"');
  await replicate(from, { ...to, options: { decimal: ',' } }, append);
  expect(to.read('t.csv').replaceAll('"', '')).toBe('id;n\n1;1,50\n2;2,75\n');
});
