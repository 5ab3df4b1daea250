// For drivers that give rows as arrays of values.
import { WireWriter } from '../formats/wire.ts';
import { isTimeOfDay, momentOf } from '../loading/moments.ts';
import { floatText } from '../loading/numbers.ts';
import type { RowBatch } from '../types.ts';
import type { ServerColumn } from './session.ts';

/** A number here is a float or a small integer, which it holds exactly. */
export type DriverValue = string | number | boolean | Buffer | null;

export function textOf(value: DriverValue, floatBits: 32 | 64 = 64): string | null {
  if (value === null || typeof value === 'string') return value;
  if (typeof value === 'number') return floatText(value, floatBits);
  return typeof value === 'boolean' ? String(value) : `\\x${value.toString('hex')}`;
}

export function wireBatch(rows: DriverValue[][], columns: ServerColumn[]): RowBatch {
  const writer = new WireWriter();
  for (const row of rows) {
    for (const [index, { type, decode }] of columns.entries()) {
      const text = textOf(row[index] ?? null, type.kind === 'float' ? type.bits : undefined);
      writer.text(text === null || !decode ? text : (decode(text) ?? null));
    }
    writer.endRow();
  }
  return writer.take();
}

/** Undefined for a time that is finer than a microsecond, or a day that the Gregorian calendar lacks. */
export function inMicroseconds(text: string): string | undefined {
  const short = text.replace(/(\.\d{6})0+(?!\d)/, '$1');
  return !/\.\d{7}/.test(short) && (momentOf(short) || isTimeOfDay(short)) ? short : undefined;
}
