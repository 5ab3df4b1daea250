import { open } from 'node:fs/promises';
import { quoteText } from '../../../language/sql/literal.ts';
import { LF, QUOTE } from '../../formats/bytes.ts';
import type { RowBatch } from '../../types.ts';
import { literalPath, type Spool } from './spool.ts';

const USUAL_LINE_LIMIT = 2_000_000;

function breaksLines({ bytes, rows }: RowBatch): boolean {
  if (!bytes.includes(QUOTE)) return false;
  let lines = 0;
  for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, at + 1)) lines++;
  return lines > rows;
}

export function readCsv(path: string, types: string[], options: string): string {
  return `read_csv(${literalPath(path)}, columns = {${types.map((type, index) => `c${index}: ${quoteText(type)}`).join(', ')}},
    auto_detect = false, delim = ',', quote = '"', escape = '"', new_line = '\\n', allow_quoted_nulls = false,
    strict_mode = true, hive_partitioning = false, compression = 'none', ${options})`;
}

export async function spoolCsv(batches: AsyncIterable<RowBatch>, width: number, path: string): Promise<Spool> {
  const seen = { count: 0, longestBatch: 0, mayHoldBC: false };
  let hasLineBreaks = false;
  const file = await open(path, 'w');
  try {
    // Without a header, a first value that starts with U+FEFF would lose it.
    await file.appendFile(`${Array.from({ length: width }, (_, index) => `c${index}`)}\n`);
    for await (const batch of batches) {
      seen.count += batch.rows;
      seen.longestBatch = Math.max(seen.longestBatch, batch.bytes.length);
      seen.mayHoldBC ||= batch.bytes.includes('BC');
      hasLineBreaks ||= breaksLines(batch);
      await file.appendFile(batch.bytes);
    }
  } finally {
    await file.close();
  }
  const longest = Math.max(USUAL_LINE_LIMIT, seen.longestBatch);
  // Small buffers spread the work more evenly than the usual ones, which are eight times the size.
  const sizes = `max_line_size = ${longest}, buffer_size = ${longest * 2}`;
  // A parallel read guesses where rows start, which a line break in a value can mislead.
  const options = `header = true, parallel = ${!hasLineBreaks}, ${sizes}`;
  return { ...seen, isTyped: () => false, read: (types) => readCsv(path, types, options) };
}
