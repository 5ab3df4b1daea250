// Writes rows as Avro straight from their bytes. A value that is out of the ordinary takes the way that objects do.
import { Failure } from '../../../common/failure.ts';
import type { ByteSink } from '../../../connectors/formats/byte-sink.ts';
import { POINT } from '../../../connectors/formats/bytes.ts';
import { booleanOf, type WireScanner } from '../../../connectors/formats/wire.ts';
import type { Column, LogicalType } from '../../../connectors/types.ts';
import { coerceRecord } from '../coerce.ts';
import { jsonOf } from '../objects.ts';
import { writeLong, writeValue } from './binary.ts';
import type { Field } from './schema.ts';

/** A double holds this many digits exactly. */
const MOST_DIGITS = 15;
const [MINUS, ZERO] = [0x2d, 0x30];
/** The two branches of an inferred field, in Avro's zigzag. */
const [NULL, VALUE] = [0, 2];

/** A plain number times 10^scale. NaN unless that is whole, and has at most `digits` digits. */
function unitsOf({ bytes, start, end }: WireScanner, scale: number, digits: number): number {
  const isNegative = bytes[start] === MINUS;
  let units = 0;
  let point = end - 1;
  for (let at = start + Number(isNegative); at < end; at++) {
    const digit = (bytes[at] as number) - ZERO;
    if (digit >= 0 && digit <= 9) units = units * 10 + digit;
    else if (bytes[at] === POINT) point = at;
    else return Number.NaN;
  }
  for (let places = end - 1 - point; places < scale; places++) units *= 10;
  if (end - 1 - point > scale || units >= 10 ** digits) return Number.NaN;
  return isNegative ? -units : units;
}

function writeUnits(sink: ByteSink, units: number): void {
  let weight = 1;
  let size = 1;
  for (; units >= weight * 128 || units < weight * -128; weight *= 256) size++;
  writeLong(sink, size);
  for (; weight >= 1; weight /= 256) sink.byte(Math.floor(units / weight) & 0xff);
}

function daysOf({ bytes, start, end }: WireScanner): number {
  const pair = (at: number): number =>
    ((bytes[start + at] as number) - ZERO) * 10 + (bytes[start + at + 1] as number) - ZERO;
  const isPlain = end - start === 10 && bytes[start + 4] === MINUS && pair(0) > 0;
  return isPlain ? Date.UTC(pair(0) * 100 + pair(2), pair(5) - 1, pair(8)) / 86_400_000 : Number.NaN;
}

/** Answers whether it could. */
function writeQuickly(sink: ByteSink, field: WireScanner, type: LogicalType): boolean {
  const { bytes, start, end } = field;
  if (type.kind === 'text' ? field.escaped : start === end) return false;
  let number = Number.NaN;
  if (type.kind === 'text') number = end - start;
  else if (type.kind === 'boolean') number = Number(booleanOf(field) === 'true');
  else if (type.kind === 'date') number = daysOf(field);
  else if (type.kind === 'integer') number = unitsOf(field, 0, type.bits === 64 ? MOST_DIGITS : 9);
  else if (type.kind === 'decimal' && type.precision !== undefined)
    number = unitsOf(field, type.scale ?? 0, Math.min(type.precision, MOST_DIGITS));
  if (Number.isNaN(number)) return false;
  sink.byte(VALUE);
  if (type.kind === 'boolean') sink.byte(number);
  else if (type.kind === 'decimal') writeUnits(sink, number);
  else writeLong(sink, number);
  if (type.kind === 'text') sink.copy(bytes, start, end);
  return true;
}

/** Writes the scanner's next row. `fields` must have been inferred from `columns`. */
export function rowWriter(sink: ByteSink, columns: Column[], fields: Field[]): (scanner: WireScanner) => void {
  let count = 0;
  return (scanner) => {
    count++;
    for (let index = 0; scanner.next() && index < columns.length; index++) {
      const { type } = columns[index] as Column;
      if (scanner.isNull) sink.byte(NULL);
      else if (!writeQuickly(sink, scanner, type)) {
        const field = fields[index] as Field;
        const fitted = coerceRecord(new Map([[field.name, jsonOf(scanner.text(), type.kind)]]), [field], {});
        if (!(fitted instanceof Map))
          throw new Failure(`Record ${count}: ${fitted}.`, 'Correct the value or the schema.');
        writeValue(sink, fitted.get(field.name) ?? null, field.type);
      }
      if (scanner.endsRow) return;
    }
  };
}
