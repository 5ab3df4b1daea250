// Inputs that other replication tools have been reported to misread. The JSON, XLSX and REST tests hold their own.
import { expect, test } from 'vitest';
import { failureOf, files, replicate, store, tableOf } from '../support/stores.ts';

const read = (content, options = {}) => tableOf({ ...files({ 't.csv': content }), options });

test('a byte order mark is no part of the first name', async () => {
  expect((await read('\ufeffid,name\n1,a\n')).names).toEqual(['id', 'name']);
});

test('Latin-1 asks for its encoding, and never gets replacement characters', async () => {
  const content = Buffer.from('item\ncéréales\n', 'latin1');
  expect(await failureOf(read(content))).toMatch(/line 2: the text is not UTF-8.*"encoding"/);
  expect((await read(content, { encoding: 'latin1' })).rows).toEqual([['céréales']]);
});

test('semicolons are found beside decimal commas', async () => {
  expect((await read('id;value\n1;45,38\n')).rows).toEqual([['1', '45.38']]);
});

test('backslashes before quotes ask for the escape option, which reads them', async () => {
  const content = 'id,text\n1,"say \\"hi\\""\n';
  expect(await failureOf(read(content))).toContain('escape');
  expect((await read(content, { escape: '\\' })).rows).toEqual([['1', 'say "hi"']]);
});

test('codes keep their leading zeros', async () => {
  expect(await read('code\n0870\n1200\n')).toMatchObject({ types: ['text'], rows: [['0870'], ['1200']] });
});

test('an id that looks like a date does not spoil the date beside it', async () => {
  expect((await read('day,id\n2016-10-03,41_10_1\n')).types).toEqual(['date', 'text']);
});

test.each(['csv', 'json', 'xlsx'])('the empty string and NULL stay distinct in %s', async (format) => {
  const source = await store('sqlite', "CREATE TABLE t (id INT, v TEXT); INSERT INTO t VALUES (1, ''), (2, NULL)");
  const target = await store(format);
  await replicate(source, target, { tables: ['t'] });
  expect((await tableOf(target)).rows.map(([, value]) => value)).toEqual(['', null]);
});

test('JSON is written as JSON and not as a quoted string, and keys that differ in one sign are both kept', async () => {
  const json = '[\n{"list":["a","b"],"na!e":1,"na%e":2}\n]\n';
  const [middle, end] = [await store('duckdb'), await store('json')];
  await replicate(files({ 't.json': json }), middle, { tables: ['t'] });
  await replicate(middle, end, { tables: ['t'] });
  expect(end.read('t.json')).toBe(json);
});
