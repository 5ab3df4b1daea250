// Between the stored form of a value, which is text, and the form that expressions compute with.
import { Failure } from '../../common/failure.ts';
import { isIdentifier, type Value, type ValueType } from '../value.ts';
import { readBytes } from './bytes.ts';
import { checkedDate, millisecondsOf } from './calendar.ts';
import { type Conversion, conditionType, conversion, holds } from './conversion.ts';
import { readDate, readInstant, writeDate } from './date-text.ts';
import type { Context } from './declaration.ts';
import { quoted } from './limits.ts';
import { readNumber } from './numbers.ts';
import { offsetAt } from './time-zone.ts';
import { describeType, isNumber, isText, type Native, type Type, typeOfValue, valueTypeOf } from './types.ts';

/** Stored values convert with neither a clock nor a session's date format. */
const inZone = (timeZone: string): Context => ({ timeZone, now: 0, random: () => 0 });

function readAs(text: string, type: Type, timeZone: string): NonNullable<Native> {
  if (type === 'binary') return readBytes(text);
  if (type === 'datetime') return readDate(text, timeZone);
  if (type === 'bigint' && /^-?\d{1,18}$/.test(text)) return BigInt(text);
  if (type === 'integer' && /^\d{1,9}$/.test(text)) return Number(text);
  return (conversion('untyped', type) as Conversion)(text, inZone(timeZone));
}

export function nativeOf({ type, text }: Value, timeZone: string): Native {
  return text === null ? null : readAs(text, typeOfValue(type), timeZone);
}

export function storedValue(native: Native, type: Type, timeZone: string): Value {
  const write = conversion(type, 'untyped') as Conversion;
  return { type: valueTypeOf(type), text: native === null ? null : (write(native, inZone(timeZone)) as string) };
}

function convertNative(value: Value & { text: string }, to: Type, timeZone: string): NonNullable<Native> {
  const from = typeOfValue(value.type);
  const convert = conversion(from, to);
  if (convert) return convert(readAs(value.text, from, timeZone), inZone(timeZone));
  throw new Failure(
    `${quoted(value.text)} is ${describeType(from)}, where ${describeType(to)} is needed.`,
    'Convert it with TO_CHAR, TO_DATE or TO_DECIMAL, or correct the declared type.',
  );
}

export function isTrue({ type, text }: Value): boolean {
  return text !== null && holds(convertNative({ type, text }, conditionType(typeOfValue(type)), 'UTC'));
}

/** Checks text that a user gave. It keeps its spelling, if that is a spelling of the type. */
function checkedSpelling(given: string, type: Type, timeZone: string): string {
  const text = given.trim();
  const native = readAs(text, type, timeZone);
  if (!isNumber(type)) return text;
  if (/^(true|false)$/i.test(text)) return String(native);
  if (type === 'decimal' || type === 'double' || /^[+-]?\d+$/.test(text)) return text;
  if (String(readNumber(text)) === String(native)) return String(native);
  throw new Failure(`${quoted(given)} is not a whole number.`, 'Give a whole number, or declare the type as decimal.');
}

function checkedIdentifier(text: string): string {
  if (isIdentifier(text)) return text;
  throw new Failure(
    `${quoted(text)} is not a plain name.`,
    'An identifier has letters, digits and _, starts with no digit, and may have dots between such names.',
  );
}

function convertedText(value: Value & { text: string }, to: Type, timeZone: string): string | null {
  const from = typeOfValue(value.type);
  if (from === to || to === 'untyped' || (to === 'string' && (isText(from) || isNumber(from)))) return value.text;
  // A counter's every step ends here, and a small whole number is spelt alike in every number type.
  if (isNumber(from) && isNumber(to) && /^\d{1,9}$/.test(value.text)) return value.text;
  if (isText(from)) return checkedSpelling(value.text, to, timeZone);
  return storedValue(convertNative(value, to, timeZone), to, timeZone).text;
}

/** Gives a value the type that its variable declares. */
export function convertValue(value: Value, type: ValueType, timeZone: string): Value {
  const text =
    value.text === null ? null : convertedText({ type: value.type, text: value.text }, typeOfValue(type), timeZone);
  return { ...value, type, text: type === 'identifier' && text !== null ? checkedIdentifier(text) : text };
}

/** Milliseconds since 1970, or null for NULL. It throws a Failure for a value that is no date. */
export function instantOf({ text }: Value, timeZone: string): number | null {
  return text === null ? null : millisecondsOf(readInstant(text, timeZone));
}

export function datetimeValue(epochMilliseconds: number, timeZone: string): Value {
  const instant = BigInt(Math.floor(epochMilliseconds)) * 1000n;
  const offset = offsetAt(instant, timeZone);
  return { type: 'datetime', text: writeDate(checkedDate(instant + offset), offset) };
}
