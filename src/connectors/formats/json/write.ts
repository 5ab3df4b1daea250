import type { Column, RowBatch } from '../../types.ts';
import { ByteSink } from '../byte-sink.ts';
import { LF } from '../bytes.ts';
import type { JsonLinesOptions } from '../jsonl/read.ts';
import { encodeJsonLines } from '../jsonl/write.ts';
import { byteOrderMarkFor } from '../text-file.ts';
import type { JsonPath } from './outline.ts';

/** An array with one object on each line, inside the objects that `records` names. */
export async function* encodeJson(
  columns: Column[],
  batches: AsyncIterable<RowBatch>,
  { encoding, records = [] }: JsonLinesOptions & { records?: JsonPath },
): AsyncGenerator<Buffer> {
  yield* byteOrderMarkFor(encoding);
  const sink = new ByteSink();
  sink.text(`${records.map((key) => `{${JSON.stringify(key)}:`).join('')}[`);
  let separator = '\n';
  for await (const lines of encodeJsonLines(columns, batches, {})) {
    for (let start = 0, end = lines.indexOf(LF); end >= 0; start = end + 1, end = lines.indexOf(LF, start)) {
      sink.text(separator);
      sink.copy(lines, start, end);
      separator = ',\n';
    }
    yield sink.take();
  }
  sink.text(`${separator === '\n' ? '' : '\n'}]${'}'.repeat(records.length)}\n`);
  yield sink.take();
}
