// Turns the rows of PostgreSQL's binary COPY into Parquet's columns, so that no value is spelt and parsed again.
import { nativeType } from '../../postgres/types.ts';
import type { Column, RowBatch } from '../../types.ts';
import { type Page, PHYSICAL, type Struct } from './plain-parquet.ts';

const [TEXT, BYTES, UUID, BOOLEAN, TWO, FOUR, EIGHT, DATE, TIMESTAMP, DECIMAL] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

export interface Form {
  step: number;
  element: Struct;
  scale?: number;
}

const MICROSECONDS = { 2: {} };
const AS_TEXT: Form = { step: TEXT, element: { 1: PHYSICAL.bytes, 6: 0 } };
const timestamp = (isInstant: boolean): Form => ({
  step: TIMESTAMP,
  element: { 1: PHYSICAL.int64, 10: { 8: { 1: isInstant, 2: MICROSECONDS } } },
});

/** By PostgreSQL's name for the type. An element's field 6 is a ConvertedType, and field 10 a LogicalType. */
const FORMS: Record<string, Form> = {
  boolean: { step: BOOLEAN, element: { 1: PHYSICAL.int32 } },
  smallint: { step: TWO, element: { 1: PHYSICAL.int32, 6: 16 } },
  integer: { step: FOUR, element: { 1: PHYSICAL.int32 } },
  bigint: { step: EIGHT, element: { 1: PHYSICAL.int64 } },
  real: { step: FOUR, element: { 1: PHYSICAL.float } },
  'double precision': { step: EIGHT, element: { 1: PHYSICAL.double } },
  date: { step: DATE, element: { 1: PHYSICAL.int32, 6: 6 } },
  'time without time zone': { step: EIGHT, element: { 1: PHYSICAL.int64, 10: { 7: { 1: false, 2: MICROSECONDS } } } },
  'timestamp without time zone': timestamp(false),
  'timestamp with time zone': timestamp(true),
  uuid: { step: UUID, element: { 1: PHYSICAL.fixedBytes, 2: 16, 10: { 14: {} } } },
  bytea: { step: BYTES, element: { 1: PHYSICAL.bytes } },
};

const MOST_DIGITS_IN_64_BITS = 18;

/** A type with no form of its own travels as wire text. */
export function formOf(column: Column): Form {
  const { type } = column;
  const name = nativeType(column)?.replace(/\(.*\)/, '') ?? '';
  if (name !== 'numeric' || type.kind !== 'decimal') return FORMS[name] ?? AS_TEXT;
  const { precision = Infinity, scale = 0 } = type;
  if (precision > MOST_DIGITS_IN_64_BITS) return AS_TEXT;
  return { step: DECIMAL, scale, element: { 1: PHYSICAL.int64, 6: 5, 7: scale, 8: precision } };
}

export const isText = (form: Form): boolean => form === AS_TEXT;

/** DuckDB's type lacks the value: a decimal that is NaN, or a moment in the last years that PostgreSQL has. */
export class NeedsText extends Error {}

const WORD = 2 ** 32;
const HIGHEST = 0x7fffffff;
/** From 1970, where DuckDB counts from, to 2000. */
const EPOCH_DAYS = 10_957;
const EPOCH_HIGH = Math.floor((EPOCH_DAYS * 86_400e6) / WORD);
const EPOCH_LOW = (EPOCH_DAYS * 86_400e6) % WORD;
const NEGATIVE = 0x4000;
const POWERS = Array.from({ length: MOST_DIGITS_IN_64_BITS + 1 }, (_, exponent) => Number(`1e${exponent}`));
/** Below this many bytes, a loop beats a call into the runtime. */
const SHORT = 64;

function putTimestamp(from: DataView, at: number, to: DataView, size: number): void {
  let high = from.getInt32(at);
  let low = from.getUint32(at + 4);
  if (high === -HIGHEST - 1) {
    // DuckDB's -infinity is one more than PostgreSQL's.
    low = 1;
  } else if (high !== HIGHEST || low !== WORD - 1) {
    low += EPOCH_LOW;
    high += EPOCH_HIGH + (low >= WORD ? 1 : 0);
    if (high >= HIGHEST) throw new NeedsText();
  }
  to.setUint32(size, low, true);
  to.setInt32(size + 4, high, true);
}

/** A numeric is a count, a weight, a sign and a scale, and then its digits in groups of four. */
function putDecimal(from: DataView, at: number, scale: number, to: DataView, size: number): void {
  const count = from.getUint16(at);
  const sign = from.getUint16(at + 4);
  let exponent = 4 * from.getInt16(at + 2) + scale;
  if (sign > NEGATIVE || from.getUint16(at + 6) > scale || exponent > MOST_DIGITS_IN_64_BITS) throw new NeedsText();
  let high = 0;
  let low = 0;
  for (let index = 0; index < count; index++, exponent -= 4) {
    const group = from.getUint16(at + 8 + 2 * index);
    // Each half stays a whole number that a float holds.
    if (exponent < 0) low += group / (POWERS[-exponent] as number);
    else if (exponent < 9) low += group * (POWERS[exponent] as number);
    else high += group * (POWERS[exponent - 9] as number);
  }
  if (high === 0) {
    const units = sign === NEGATIVE ? -low : low;
    to.setUint32(size, units, true);
    to.setInt32(size + 4, Math.floor(units / WORD), true);
  } else {
    const units = BigInt(high) * 1_000_000_000n + BigInt(low);
    to.setBigInt64(size, sign === NEGATIVE ? -units : units, true);
  }
}

const viewOf = ({ buffer, byteOffset, length }: Buffer): DataView => new DataView(buffer, byteOffset, length);

class ColumnBuffer {
  values: Buffer = Buffer.allocUnsafeSlow(256);
  view = viewOf(this.values);
  size = 0;
  readonly present: Buffer;
  readonly step: number;
  readonly scale: number;

  constructor({ step, scale = 0 }: Form, mostRows: number) {
    this.present = Buffer.alloc(Math.ceil(mostRows / 8), 0xff);
    this.step = step;
    this.scale = scale;
  }

  grow(more: number): void {
    const larger = Buffer.allocUnsafeSlow(Math.max(2 * this.values.length, this.size + more));
    this.values.copy(larger, 0, 0, this.size);
    this.values = larger;
    this.view = viewOf(larger);
  }
}

/** The columns of one row group. */
export class Columns {
  rows = 0;
  private readonly buffers: ColumnBuffer[];

  constructor(forms: Form[], mostRows: number) {
    this.buffers = forms.map((form) => new ColumnBuffer(form, mostRows));
  }

  add({ bytes, rows }: RowBatch): void {
    const { buffers } = this;
    const from = viewOf(bytes);
    const endRow = this.rows + rows;
    for (let row = this.rows, at = 0; row < endRow; row++) {
      at += 2;
      for (let index = 0; index < buffers.length; index++) {
        const column = buffers[index] as ColumnBuffer;
        const length = from.getInt32(at);
        at += 4;
        if (length < 0) {
          (column.present[row >> 3] as number) ^= 1 << (row & 7);
          continue;
        }
        if (column.size + length + 8 > column.values.length) column.grow(length + 8);
        const { view: to, size, step } = column;
        if (step === EIGHT) {
          to.setInt32(size, from.getInt32(at + 4), true);
          to.setInt32(size + 4, from.getInt32(at), true);
          column.size = size + 8;
        } else if (step <= UUID) {
          const start = step === UUID ? size : size + 4;
          to.setInt32(size, length, true);
          if (length > SHORT) column.values.set(bytes.subarray(at, at + length), start);
          else {
            let done = 0;
            for (; done + 4 <= length; done += 4) to.setInt32(start + done, from.getInt32(at + done, true), true);
            for (; done < length; done++) to.setUint8(start + done, from.getUint8(at + done));
          }
          column.size = start + length;
        } else if (step >= TIMESTAMP) {
          if (step === TIMESTAMP) putTimestamp(from, at, to, size);
          else putDecimal(from, at, column.scale, to, size);
          column.size = size + 8;
        } else {
          let value = step === BOOLEAN ? from.getUint8(at) : step === TWO ? from.getInt16(at) : from.getInt32(at);
          if (step === DATE && value !== HIGHEST) value += value < -HIGHEST ? 1 : EPOCH_DAYS;
          to.setInt32(size, value, true);
          column.size = size + 4;
        }
        at += length;
      }
    }
    this.rows = endRow;
  }

  /** Lends the columns to `use`, and starts afresh. */
  flush(use: (rows: number, pages: Page[]) => void): void {
    const { rows, buffers } = this;
    use(
      rows,
      buffers.map(({ present, values, size }) => ({
        present: present.subarray(0, Math.ceil(rows / 8)),
        values: values.subarray(0, size),
      })),
    );
    for (const column of buffers) {
      column.present.fill(0xff);
      column.size = 0;
    }
    this.rows = 0;
  }
}
