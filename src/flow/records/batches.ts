// Rows that are put aside, or cut into parts.
import { WireScanner, WireWriter } from '../../connectors/formats/wire.ts';
import { readSpool } from '../../connectors/spool.ts';
import type { Column, RowBatch } from '../../connectors/types.ts';
import type { Content } from '../content.ts';
import type { Records } from './records.ts';

const MOST_BLANK_BYTES = 64;

export function isBlank(content: Content): boolean {
  return content.size <= MOST_BLANK_BYTES && content.bytes().toString().trim() === '';
}

export function noRecords(): Records {
  return { columns: [], async *read() {} };
}

export function bytesOf(content: Content): AsyncIterable<Buffer> | Iterable<Buffer> {
  return typeof content.source === 'string' ? content.stream() : [content.bytes()];
}

/** @param wire A finished spool of `rows` rows. */
export function spooledRecords(columns: Column[], wire: Content, rows: number, signal: AbortSignal): Records {
  async function* read(): AsyncIterable<RowBatch> {
    if (typeof wire.source === 'string') yield* readSpool(wire.source, signal);
    else if (rows > 0) yield { bytes: wire.bytes(), rows };
  }
  return { columns, read };
}

function cut({ bytes, rows }: RowBatch, first: number): [RowBatch, RowBatch] {
  const field = new WireScanner(bytes);
  for (let left = first; left > 0 && field.next(); ) if (field.endsRow) left--;
  return [
    { bytes: bytes.subarray(0, field.position), rows: first },
    { bytes: bytes.subarray(field.position), rows: rows - first },
  ];
}

/** Runs of `size` rows. `take` puts a batch aside, and `end` ends the run. */
export async function inRuns(
  records: Records,
  size: number,
  take: (batch: RowBatch) => void,
  end: (rows: number) => Promise<void>,
): Promise<void> {
  let rows = 0;
  for await (let batch of records.read()) {
    while (rows + batch.rows >= size) {
      const [head, rest] = cut(batch, size - rows);
      take(head);
      await end(size);
      [batch, rows] = [rest, 0];
    }
    if (batch.rows > 0) take(batch);
    rows += batch.rows;
  }
  if (rows > 0) await end(rows);
}

/** Just the columns for which `kept` has a value. */
export async function* keeping(batches: AsyncIterable<RowBatch>, kept: unknown[]): AsyncIterable<RowBatch> {
  const writer = new WireWriter();
  for await (const { bytes } of batches) {
    const field = new WireScanner(bytes);
    for (let index = 0; field.next(); index = field.endsRow ? 0 : index + 1) {
      if (kept[index]) writer.verbatim(bytes, field.start - Number(field.quoted), field.end + Number(field.quoted));
      if (field.endsRow) writer.endRow();
    }
    yield writer.take();
  }
}
