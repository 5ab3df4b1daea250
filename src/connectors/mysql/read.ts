// A table's rows as wire CSV.
import { ZERO } from '../formats/bytes.ts';
import { WireWriter } from '../formats/wire.ts';
import type { RowBatch } from '../types.ts';
import type { MysqlConnection } from './connection.ts';
import { type RowScanner, streamResult } from './results.ts';
import type { MysqlColumn } from './types.ts';

const BATCH_BYTES = 256 * 1024;
const SHORTEST_MONTH = 28;

const twoDigits = (bytes: Buffer, at: number): number =>
  ((bytes[at] as number) - ZERO) * 10 + (bytes[at + 1] as number) - ZERO;

/** True of most dates, and of none that is zero or impossible. */
function isSurelyDate({ bytes, start }: RowScanner): boolean {
  const day = twoDigits(bytes, start + 8);
  return day > 0 && day <= SHORTEST_MONTH && twoDigits(bytes, start + 5) > 0 && twoDigits(bytes, start) > 0;
}

function formOf({ type: { kind }, decode }: MysqlColumn) {
  if (kind === 'date' || kind === 'timestamp') return 'date';
  if (decode) return 'decoded';
  if (kind === 'binary') return 'binary';
  return kind === 'text' || kind === 'json' ? 'text' : 'plain';
}

export function readRows(connection: MysqlConnection, select: string, columns: MysqlColumn[]): AsyncIterable<RowBatch> {
  const writer = new WireWriter();
  const forms = columns.map(formOf);
  return streamResult(connection, select, {
    add(row) {
      for (let index = 0; index < forms.length; index++) {
        const form = forms[index];
        if (!row.next()) writer.null();
        else if (form === 'plain' || (form === 'date' && isSurelyDate(row)))
          writer.verbatim(row.bytes, row.start, row.end);
        else if (form === 'text') writer.bytes(row.bytes, row.start, row.end);
        else if (form === 'binary') writer.plain(`\\x${row.text('hex')}`);
        else writer.text(columns[index]?.decode?.(row.text('latin1')) ?? null);
      }
      writer.endRow();
      return writer.size >= BATCH_BYTES;
    },
    take: () => (writer.rows > 0 ? writer.take() : undefined),
  });
}
