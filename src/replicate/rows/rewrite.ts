// Rows with their values changed, or with a column more.
import type { Rows } from '../../connectors/database.ts';
import { decodeRows, WireScanner, WireWriter } from '../../connectors/formats/wire.ts';
import type { Column, RowBatch } from '../../connectors/types.ts';
import type { Row } from './values.ts';

export async function* rewritten(batches: AsyncIterable<RowBatch>, change: (row: Row) => Row): AsyncIterable<RowBatch> {
  const writer = new WireWriter();
  for await (const batch of batches) {
    for (const row of decodeRows(batch)) {
      for (const value of change(row)) writer.text(value);
      writer.endRow();
    }
    yield writer.take();
  }
}

export function withConstant(
  { label, columns, key, estimatedCount, ...rows }: Rows,
  column: Column,
  value: string,
): Rows {
  async function* read(): AsyncIterable<RowBatch> {
    const writer = new WireWriter();
    for await (const { bytes } of rows.read()) {
      let start = 0;
      for (const field = new WireScanner(bytes); field.next(); ) {
        if (!field.endsRow) continue;
        writer.verbatim(bytes, start, field.position - 1);
        writer.plain(value);
        writer.endRow();
        start = field.position;
      }
      yield writer.take();
    }
  }
  return { label, columns: [...columns, column], key, estimatedCount, locate: rows.locate, read };
}

/** Cuts text to a number of characters, for each column that has one. `onCut` is told the counts of the latest reading. */
export function cutText(rows: Rows, lengths: (number | undefined)[], onCut: (counts: number[]) => void): Rows {
  if (lengths.every((length) => length === undefined)) return rows;
  async function* read(): AsyncIterable<RowBatch> {
    const counts = lengths.map(() => 0);
    const cut = (value: string | null, index: number) => {
      const length = lengths[index] ?? Infinity;
      const kept = value !== null && value.length > length ? [...value].slice(0, length).join('') : value;
      if (kept !== value) counts[index] = (counts[index] ?? 0) + 1;
      return kept;
    };
    yield* rewritten(rows.read(), (row) => row.map(cut));
    onCut(counts);
  }
  const columns = rows.columns.map((column, index): Column => {
    const length = lengths[index];
    return length === undefined ? column : { ...column, type: { kind: 'text', length }, native: undefined };
  });
  return { label: rows.label, columns, key: rows.key, estimatedCount: rows.estimatedCount, read };
}
