// A binary COPY has a header and a closing mark. Without them, its rows can be divided and mixed.
import type { RowBatch } from '../types.ts';

const HEADER = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1');
const TRAILER = Buffer.from([0xff, 0xff]);

export async function* withoutFrame(batches: AsyncIterable<RowBatch>): AsyncIterable<RowBatch> {
  let held: RowBatch | undefined;
  for await (const { bytes, rows } of batches) {
    if (held) yield held;
    held = { bytes: held ? bytes : bytes.subarray(HEADER.length), rows };
  }
  if (held) yield { bytes: held.bytes.subarray(0, -TRAILER.length), rows: held.rows - 1 };
}

export async function* withFrame(batches: AsyncIterable<RowBatch>): AsyncIterable<RowBatch> {
  yield { bytes: HEADER, rows: 0 };
  yield* batches;
  yield { bytes: TRAILER, rows: 0 };
}
