import type { Column, RowBatch } from '../../types.ts';
import type { JsonLinesOptions } from '../jsonl/read.ts';
import { objectEncoder } from '../jsonl/write.ts';
import { byteOrderMarkFor } from '../text-file.ts';
import type { JsonPath } from './outline.ts';

/** An array with one object on each line, inside the objects that `records` names. */
export async function* encodeJson(
  columns: Column[],
  batches: AsyncIterable<RowBatch>,
  { encoding, records = [] }: JsonLinesOptions & { records?: JsonPath },
): AsyncGenerator<Buffer> {
  yield* byteOrderMarkFor(encoding);
  yield Buffer.from(`${records.map((key) => `{${JSON.stringify(key)}:`).join('')}[`);
  const encode = objectEncoder(columns, ',\n', '');
  let isEmpty = true;
  for await (const batch of batches) {
    const objects = encode(batch);
    yield isEmpty ? objects.subarray(1) : objects;
    isEmpty &&= objects.length === 0;
  }
  yield Buffer.from(`${isEmpty ? '' : '\n'}]${'}'.repeat(records.length)}\n`);
}
