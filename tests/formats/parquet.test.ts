import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { files, store, tableOf } from '../support/stores.ts';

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
