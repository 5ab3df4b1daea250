import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { failureOf, files, replicate, store, tableOf } from '../support/stores.ts';

test('INT96 timestamps keep their nanoseconds, and their far years', async () => {
  const folder = files({});
  const path = folder.path('t.parquet');
  await store(
    'duckdb',
    `COPY (FROM (VALUES (TIMESTAMP '2023-11-14 00:00:01.123456', TIMESTAMP '9999-12-31'), (NULL, NULL)) v(fine, far))
    TO '${path}' (write_timestamp_as_int96 true, compression uncompressed)`,
  );
  expect((await tableOf(folder)).types).toEqual(['timestamp', 'timestamp']);

  // DuckDB writes no nanoseconds, so they are put into the time of day by hand.
  const bytes = readFileSync(path);
  bytes.writeBigInt64LE(1_123_456_789n, bytes.indexOf(Buffer.from(BigInt64Array.of(1_123_456_000n).buffer)));
  writeFileSync(path, bytes);
  expect(await tableOf(folder)).toMatchObject({
    types: ['text', 'timestamp'],
    rows: [
      ['2023-11-14 00:00:01.123456789', '9999-12-31 00:00:00'],
      [null, null],
    ],
  });
});

test('lists and structs are JSON in a JSON file, where that holds them exactly', async () => {
  const source = await store(
    'duckdb',
    `CREATE TABLE t AS SELECT ['a"\\', NULL, 'NULL'] AS list, {big: 1234567890123456789.25, near: [0.1::FLOAT]} AS struct,
      MAP {'k': 9007199254740993} AS map, ['nan'::DOUBLE] AS odd`,
  );
  const parquet = await store('parquet');
  await replicate(source, parquet, { tables: ['t'] });
  for (const from of [source, parquet]) {
    const folder = await store('jsonl');
    await replicate(from, folder, { tables: ['t'] });
    expect(folder.read('t.jsonl')).toBe(
      '{"list":["a\\"\\\\",null,"NULL"],"struct":{"big":1234567890123456789.25,"near":[0.1]},"map":{"k":9007199254740993},"odd":"[nan]"}\n',
    );
    const before = await source.rows('SELECT t::VARCHAR FROM t');
    await replicate(folder, source, { tables: ['t'] });
    expect(await source.rows('SELECT t::VARCHAR FROM t')).toEqual(before);
  }
});

test.each([
  ['INTEGER[]', '[1, 2.5]'],
  ['DECIMAL(38,20)[]', '[0.123456789012345678901]'],
  ['STRUCT(a INTEGER)', '{"a": 1, "b": 2}'],
])('a column of %s refuses %s', async (type, json) => {
  const target = await store('duckdb', `CREATE TABLE t (v ${type})`);
  const loading = replicate(files({ 't.jsonl': `{"v": ${json}}\n` }), target, { tables: ['t'] });
  expect(await failureOf(loading)).toContain(`does not fit ${type} exactly`);
});
