// A table's rows as wire CSV. This is the inner loop of every copy from MySQL, so it works on bare bytes.
import { ByteSink } from '../formats/byte-sink.ts';
import { BACKSLASH, COMMA, LF, ZERO } from '../formats/bytes.ts';
import type { RowBatch } from '../types.ts';
import type { MysqlConnection } from './connection.ts';
import { type RowScanner, streamResult } from './results.ts';
import type { MysqlColumn } from './types.ts';

const BATCH_BYTES = 256 * 1024;
const SHORT = 64;
const DAYS_IN_MONTH = Uint8Array.of(0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31);
const [PLAIN, DATE, INSTANT, TEXT, BINARY, DECODED] = [0, 1, 2, 3, 4, 5];

const twoDigits = (bytes: Buffer, at: number): number =>
  ((bytes[at] as number) - ZERO) * 10 + (bytes[at + 1] as number) - ZERO;

/** True of most dates, and of none that is zero or impossible. */
function isSurelyDate({ bytes, start }: RowScanner): boolean {
  const day = twoDigits(bytes, start + 8);
  return day > 0 && day <= (DAYS_IN_MONTH[twoDigits(bytes, start + 5)] as number) && twoDigits(bytes, start) > 0;
}

function formOf({ type: { kind }, decode }: MysqlColumn): number {
  if (kind === 'date' || kind === 'timestamp') return DATE;
  if (kind === 'timestamptz') return INSTANT;
  if (decode) return DECODED;
  if (kind === 'binary') return BINARY;
  return kind === 'text' || kind === 'json' ? TEXT : PLAIN;
}

/** Copies a value, and gives the lowest of its bytes. */
function copy({ bytes, start, end }: RowScanner, sink: ByteSink): number {
  if (end - start > SHORT) {
    sink.copy(bytes, start, end);
    return 0;
  }
  const { buffer } = sink;
  let { size } = sink;
  let lowest = 0xff;
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number;
    if (byte < lowest) lowest = byte;
    buffer[size++] = byte;
  }
  sink.size = size;
  return lowest;
}

export function readRows(connection: MysqlConnection, select: string, columns: MysqlColumn[]): AsyncIterable<RowBatch> {
  const sink = new ByteSink();
  const forms = Uint8Array.from(columns, formOf);
  let rows = 0;

  function addValue(row: RowScanner, index: number): void {
    const form = forms[index] as number;
    const start = sink.size;
    if (form === TEXT) {
      const lowest = copy(row, sink);
      // Alone in its row, `\.` would end the data.
      if (sink.size === start || sink.buffer[start] === BACKSLASH) sink.quote(start);
      else if (lowest <= COMMA) sink.quoteIfNeeded(start);
    } else if (form === PLAIN || (form <= INSTANT && isSurelyDate(row))) {
      copy(row, sink);
      if (form === INSTANT) sink.text('+00');
    } else {
      sink.text(form === BINARY ? `\\x${row.text('hex')}` : (columns[index]?.decode?.(row.text('latin1')) ?? ''));
    }
  }

  return streamResult(connection, select, {
    add(row) {
      for (let index = 0; index < forms.length; index++) {
        sink.reserve(SHORT);
        if (row.next()) addValue(row, index);
        sink.byte(COMMA);
      }
      sink.buffer[sink.size - 1] = LF;
      rows++;
      return sink.size >= BATCH_BYTES;
    },
    take() {
      const batch = rows > 0 ? { bytes: sink.take(), rows } : undefined;
      rows = 0;
      return batch;
    },
  });
}
