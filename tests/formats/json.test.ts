import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonFormat } from '../../src/connectors/formats/json/format.ts';
import { jsonRecords } from '../../src/connectors/formats/json/records.ts';
import { TextFile } from '../../src/connectors/formats/text-file.ts';
import { failureOf, files, replicate } from '../support/stores.ts';
import { filesOf } from './support.ts';

const ROWS = [
  { id: 1, tags: ['a b', { c: ']}' }] },
  { id: 2, tags: null },
];

test.each([
  ['an array', JSON.stringify(ROWS)],
  [
    'an array laid out with tabs, CRLF and a byte order mark',
    `\ufeff${JSON.stringify(ROWS, null, '\t').replaceAll('\n', '\r\n')}`,
  ],
  [
    'a wrapped array',
    JSON.stringify({ ok: true, 'a"[': ['x'], errors: [], result: { n: -1.5e3, items: ROWS }, next: null }, null, 2),
  ],
  ['one object after another', ROWS.map((row) => JSON.stringify(row, null, 1)).join('\n')],
  ['UTF-16', Buffer.from(`\ufeff${JSON.stringify(ROWS)}`, 'utf16le')],
])('reads %s as the same table', async (_, content) => {
  expect(await filesOf(jsonFormat).read(content)).toEqual({
    names: ['id', 'tags'],
    types: ['integer', 'json'],
    rows: [
      ['1', '["a b",{"c":"]}"}]'],
      ['2', null],
    ],
  });
});

test('tells one object from a wrapper with no rows', async () => {
  const { read } = filesOf(jsonFormat);
  expect((await read('{"id": 1, "tags": []}')).rows).toEqual([['1', '[]']]);
  for (const json of ['{"data": [], "total": 0}', '{"orders": []}', '{"t": [], "as_of": "today"}']) {
    expect((await read(json)).rows, json).toEqual([]);
  }
});

test('asks which of several lists is the table, and takes the one that is named', async () => {
  const { read } = filesOf(jsonFormat);
  const json = '{"a": [{"x": 1}], "b.c": {"d": [{"y": 2}]}}';
  expect(await failureOf(read(json))).toMatch(/several lists of objects: a, b\\\.c\.d\..*"records"/);
  expect((await read(json, { records: '$.b\\.c.d[*]' })).rows).toEqual([['2']]);
  expect((await read(json, { records: '$' })).names).toEqual(['a', 'b.c']);
  expect(await failureOf(read(json, { records: 'z' }))).toContain('nothing at "z"');
});

test('keeps every digit of integers past 64 bits, and of numbers inside nested values', async () => {
  const table = await filesOf(jsonFormat).read('[{"id": 9223372036854775808, "doc": {"id": 7088992364139642880}}]');
  expect(table).toMatchObject({
    types: ['decimal(38,0)', 'json'],
    rows: [['9223372036854775808', '{"id": 7088992364139642880}']],
  });
});

test('widens a column for a fraction that comes after 20,480 integers', async () => {
  const { types, rows } = await filesOf(jsonFormat).read(`[${'{"n":7},'.repeat(20_480)}{"n":1.5}]`);
  expect([types, rows.at(-1)]).toEqual([['decimal(15,1)'], ['1.5']]);
});

test.each([
  ['[{"a": 1},\n{"a": 2}', 'line 2: the JSON ends before'],
  ['{"data": [{"a": 1}]', 'the JSON ends before'],
  ['[{"a": 1}\n{"a": 2}]', 'line 2: expected ","'],
  ['[{"a": 1},\n]', 'line 2: expected an object'],
  ['[{"a": 1}, 5]', 'expected an object'],
  ['[[1, 2]]', 'expected an object'],
  ['[{"a": 1}] oops', 'expected'],
  ['[\n{"a": 1},\n{"a":\n tru}]', 'line 3: expected a JSON value'],
  ['[{"a": "x\ny"}]', 'closing quote'],
  ['', 'is empty'],
  [`[{"a": ${'['.repeat(600)}${']'.repeat(600)}}]`, 'limit of 500'],
])('refuses %j', async (content, message) => {
  expect(await failureOf(filesOf(jsonFormat).read(content))).toContain(message);
});

test('finds the same records wherever the chunks end', async () => {
  const records = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })), { maxLength: 4 });
  const property = fc.asyncProperty(
    records,
    fc.jsonValue({ maxDepth: 2 }),
    fc.integer({ min: 1, max: 9 }),
    async (data, other, size) => {
      const bytes = Buffer.from(JSON.stringify({ 'be"\\fore': other, data, after: other }, null, size % 3));
      async function* chunks() {
        for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
      }
      const pieces = [];
      for await (const piece of (await jsonRecords(TextFile.from('t', chunks), ['data'])).chunks()) pieces.push(piece);
      const lines = Buffer.concat(pieces).toString().split('\n').filter(Boolean);
      expect(lines.map((line) => JSON.parse(line))).toEqual(JSON.parse(JSON.stringify(data)));
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 200 });
});

test('writes an array, inside the wrapper that "records" names', async () => {
  const { write } = filesOf(jsonFormat);
  expect(await write({ n: 'decimal' }, [['1.10'], [null]])).toBe('[\n{"n":1.10},\n{"n":null}\n]\n');
  expect(await write({ n: 'decimal' }, [], { records: 'a.b' })).toBe('{"a":{"b":[]}}\n');
});

test('does not drop the wrapper of a file by merging into it', async () => {
  const json = '{"source": "crm", "data": [{"id": 1}]}';
  const target = files({ 't.json': json });
  expect(
    await failureOf(replicate(files({ 't.csv': 'id\n2\n' }), target, 'REPLICATE t ([id] INTEGER, PRIMARY KEY ([id]))')),
  ).toContain('wraps its rows');
  expect(target.read('t.json')).toBe(json);
});
