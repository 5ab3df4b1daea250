// Reads and writes wire CSV (see RowBatch) a field at a time, without making a string of any field.
import type { RowBatch } from '../types.ts';
import { ByteSink } from './byte-sink.ts';
import { BACKSLASH, COMMA, LF, POINT, QUOTE } from './bytes.ts';

/**
 * Walks the fields of a batch in order. After `next()`, the field is `bytes[start..end]`, without its outer quotes.
 *
 *     const field = new WireScanner(batch.bytes);
 *     while (field.next()) { use(field.text()); if (field.endsRow) … }
 */
export class WireScanner {
  start = 0;
  end = 0;
  quoted = false;
  /** Whether the field holds doubled quotes, so that its bytes are not yet its value. */
  escaped = false;
  endsRow = false;
  /** Where the next field begins. */
  position = 0;

  constructor(readonly bytes: Buffer) {}

  next(): boolean {
    const { bytes } = this;
    const { length } = bytes;
    let at = this.position;
    if (at >= length) return false;
    this.escaped = false;
    this.quoted = bytes[at] === QUOTE;
    if (this.quoted) {
      this.start = ++at;
      for (; at < length; at++) {
        if (bytes[at] !== QUOTE) continue;
        if (bytes[at + 1] !== QUOTE) break;
        this.escaped = true;
        at++;
      }
      this.end = at++;
    } else {
      this.start = at;
      for (; at < length; at++) {
        const byte = bytes[at] as number;
        if (byte <= COMMA && (byte === COMMA || byte === LF)) break;
      }
      this.end = at;
    }
    this.endsRow = bytes[at] !== COMMA;
    this.position = at + 1;
    return true;
  }

  get isNull(): boolean {
    return this.start === this.end && !this.quoted;
  }

  text(): string | null {
    if (this.isNull) return null;
    const text = this.bytes.toString('utf8', this.start, this.end);
    return this.escaped ? text.replaceAll('""', '"') : text;
  }
}

/** A boolean field in full, whether it is spelt `t` or `true`. */
export function booleanOf({ bytes, start }: WireScanner): 'true' | 'false' {
  return bytes[start] === 0x74 ? 'true' : 'false';
}

/** The rows of a batch as text. Convenient, and slower than a `WireScanner`. */
export function decodeRows(batch: RowBatch): (string | null)[][] {
  const rows: (string | null)[][] = [];
  let row: (string | null)[] = [];
  for (const field = new WireScanner(batch.bytes); field.next(); ) {
    row.push(field.text());
    if (field.endsRow) {
      rows.push(row);
      row = [];
    }
  }
  return rows;
}

/** Builds batches: add each field of a row, call `endRow()`, and `take()` the rows once `size` is large enough. */
export class WireWriter {
  private readonly sink = new ByteSink();
  private rowStart = 0;
  rows = 0;

  get size(): number {
    return this.sink.size;
  }

  null(): void {
    this.sink.byte(COMMA);
  }

  text(value: string | null): void {
    if (value !== null) this.sink.textField(value);
    this.sink.byte(COMMA);
  }

  /** A value that needs no quotes, such as a number or a date. */
  plain(value: string): void {
    this.sink.text(value);
    this.sink.byte(COMMA);
  }

  /** A whole number of at most fifteen digits, of which the last `scale` are after the point. */
  decimal(units: number, scale: number): void {
    this.sink.decimal(units, scale);
    this.sink.byte(COMMA);
  }

  /** A value given as UTF-8 bytes. */
  bytes(source: Buffer, start: number, end: number): void {
    this.sink.field(source, start, end);
    this.sink.byte(COMMA);
  }

  /** A field that is wire CSV already, quotes included. */
  verbatim(source: Buffer, start: number, end: number): void {
    this.sink.copy(source, start, end);
    this.sink.byte(COMMA);
  }

  endRow(): void {
    const { sink, rowStart } = this;
    // Every field was written with a comma after it.
    sink.size--;
    if (sink.size === rowStart + 2 && sink.buffer[rowStart] === BACKSLASH && sink.buffer[rowStart + 1] === POINT) {
      sink.quote(rowStart);
    }
    sink.byte(LF);
    this.rowStart = sink.size;
    this.rows++;
  }

  /** For a few rows at a time: their bytes alone, while the writer keeps its buffer. */
  takeCopy(): Buffer {
    const bytes = Buffer.from(this.sink.buffer.subarray(0, this.sink.size));
    [this.sink.size, this.rows, this.rowStart] = [0, 0, 0];
    return bytes;
  }

  take(): RowBatch {
    const batch = { bytes: this.sink.take(), rows: this.rows };
    this.rows = 0;
    this.rowStart = 0;
    return batch;
  }
}
