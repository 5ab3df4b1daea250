// Looks for what even DuckDB's strictest reading of CSV takes otherwise than the CSV format does.
import { open } from 'node:fs/promises';
import { CR, LF, QUOTE, SPACE } from '../formats/bytes.ts';

const SCAN_BYTES = 2 << 20;
/** Each read starts this far back, so as to hold the whole of its first row. */
const OVERLAP_BYTES = 64 << 10;

/** Of the row whose last byte is at `end`. Undefined if it starts before these bytes. */
function fieldsBefore(bytes: Buffer, end: number, delimiter: number): number | undefined {
  let [fields, isQuoted] = [1, false];
  for (let at = end; at >= 0; at--) {
    const byte = bytes[at];
    if (byte === QUOTE) isQuoted = !isQuoted;
    else if (isQuoted) continue;
    else if (byte === delimiter) fields++;
    else if (byte === LF) return fields;
  }
  return undefined;
}

/** DuckDB passes over empty fields beyond the last column, though they show that values may have shifted. */
function hasLongRow(bytes: Buffer, from: number, delimiter: number, columns: number): boolean {
  for (const lineEnd of bytes.includes(CR) ? [[LF], [CR, LF]] : [[LF]]) {
    const ending = Buffer.from([delimiter, ...lineEnd]);
    // A search backwards stops at each line end, and one forwards at each delimiter.
    for (
      let at = bytes.lastIndexOf(ending);
      at > 0 && at + ending.length > from;
      at = bytes.lastIndexOf(ending, at - 1)
    )
      if ((fieldsBefore(bytes, at, delimiter) ?? Infinity) > columns) return true;
  }
  return false;
}

/** DuckDB takes a quote after a blank to open a field, where it is part of the value. */
function hasSpacedQuote(bytes: Buffer, from: number, delimiter: number): boolean {
  for (let at = bytes.indexOf(QUOTE, from); at >= 0; at = bytes.indexOf(QUOTE, at + 1))
    if (bytes[at - 1] === SPACE && [delimiter, LF, SPACE].includes(bytes[at - 2] as number)) return true;
  return false;
}

export async function mayBeMisread(
  path: string,
  delimiter: number,
  columns: number,
  signal?: AbortSignal,
): Promise<boolean> {
  const [file, buffer] = [await open(path), Buffer.allocUnsafe(OVERLAP_BYTES + SCAN_BYTES + 1)];
  try {
    for (let position = 0; ; position += SCAN_BYTES) {
      signal?.throwIfAborted();
      const overlap = Math.min(position, OVERLAP_BYTES);
      const { bytesRead } = await file.read(buffer, 0, overlap + SCAN_BYTES, position - overlap);
      const isLast = bytesRead < overlap + SCAN_BYTES;
      buffer[bytesRead] = LF;
      const bytes = buffer.subarray(0, bytesRead + Number(isLast));
      if (hasSpacedQuote(bytes, overlap, delimiter) || hasLongRow(bytes, overlap, delimiter, columns)) return true;
      if (isLast) return false;
    }
  } finally {
    await file.close();
  }
}
