// Between wire text and the five kinds of value that SQLite has.
import type { WireScanner } from '../formats/wire.ts';
import { converterFor, isTrue } from '../loading/conversion.ts';
import {
  digitsOf,
  floatHolds,
  floatText,
  integerHolds,
  isNonFinite,
  isPlainNumber,
  spell,
} from '../loading/numbers.ts';
import type { LogicalType } from '../types.ts';
import { type Affinity, EXACT_DIGITS } from './types.ts';

export type Stored = string | number | bigint | Buffer;

/** Undefined if the column would change the value. */
export type Binder = (text: string) => Stored | undefined;

/** Undefined if the value is not of the column's type. */
export type Speller = (value: Stored) => string | undefined;

const NUMBER_TO_SQLITE = /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i;

function bindNumber(text: string, affinity: Affinity): Stored | undefined {
  if (isNonFinite(text)) return text;
  if (text.length <= EXACT_DIGITS && !text.includes('e') && !text.includes('E')) return Number(text);
  const digits = affinity === 'real' ? undefined : digitsOf(text);
  if (digits?.fraction === '' && integerHolds(spell(digits), 64)) return BigInt(spell(digits));
  return floatHolds(text, 64) ? Number(text) : undefined;
}

const [MINUS, POINT, ZERO] = [0x2d, 0x2e, 0x30];

/** Whether `shortNumber` gives what the column's binder would. */
export function takesNumbers({ kind }: LogicalType, affinity: Affinity): boolean {
  return (
    (kind === 'integer' || kind === 'decimal' || kind === 'float') && (affinity === 'numeric' || affinity === 'real')
  );
}

/** A field of few enough plain digits for a float to keep, read without making a string. -0 is not one. */
export function shortNumber({ bytes, start, end }: WireScanner): number | undefined {
  if (end - start > EXACT_DIGITS || end === start) return undefined;
  const isNegative = bytes[start] === MINUS;
  let units = 0;
  let unit = 0;
  for (let at = isNegative ? start + 1 : start; at < end; at++) {
    const digit = (bytes[at] as number) - ZERO;
    if (digit >= 0 && digit <= 9) {
      units = units * 10 + digit;
      unit *= 10;
    } else if (bytes[at] === POINT && unit === 0) unit = 1;
    else return undefined;
  }
  if (isNegative && units === 0) return undefined;
  return (isNegative ? -units : units) / (unit || 1);
}

export function binderFor({ kind }: LogicalType, affinity: Affinity): Binder {
  if (kind === 'binary') return (text) => Buffer.from(text.slice(2), 'hex');
  if (kind === 'boolean')
    return affinity === 'text' ? (text) => String(isTrue(text)) : (text) => (isTrue(text) ? 1n : 0n);
  // SQLite's date functions want the minutes of an offset.
  if (kind === 'timestamptz') return (text) => (text.endsWith('+00') ? `${text}:00` : text);
  if (affinity === 'text' || kind === 'date' || kind === 'time' || kind === 'timestamp' || kind === 'uuid') {
    return (text) => text;
  }
  if (kind === 'float') {
    return (text) => {
      const value = Number(text);
      if (Number.isNaN(value)) return text;
      return Object.is(value, -0) && affinity !== 'none' ? undefined : value;
    };
  }
  if (affinity === 'none') return kind === 'integer' ? BigInt : (text) => text;
  if (kind === 'integer' || kind === 'decimal') return (text) => bindNumber(text, affinity);
  return (text) => {
    if (!NUMBER_TO_SQLITE.test(text)) return text;
    return isPlainNumber(text) ? bindNumber(text, affinity) : undefined;
  };
}

export function spellAny(value: Stored): string {
  if (typeof value === 'number') return floatText(value);
  return typeof value === 'object' ? `\\x${value.toString('hex')}` : String(value);
}

export function kindOf(value: Stored): 'text' | 'float' | 'integer' | 'binary' {
  if (typeof value === 'string') return 'text';
  if (typeof value === 'number') return 'float';
  return typeof value === 'bigint' ? 'integer' : 'binary';
}

function decimalSpeller(type: LogicalType & { kind: 'decimal' }): Speller {
  const convert = converterFor({ kind: 'text' }, { type });
  return (value) => {
    if (typeof value === 'object') return undefined;
    const text = convert?.(String(value));
    const digits = text === undefined || type.precision === undefined ? undefined : digitsOf(text);
    return digits ? spell(digits, type.scale) : text;
  };
}

export function spellerFor(type: LogicalType): Speller {
  switch (type.kind) {
    case 'boolean':
      return (value) => (value === 1n ? 'true' : value === 0n ? 'false' : undefined);
    case 'decimal':
      return decimalSpeller(type);
    case 'float':
      return (value) => {
        if (typeof value === 'number') return floatText(value);
        return value === 'NaN' || (typeof value === 'bigint' && floatHolds(`${value}`, 64)) ? `${value}` : undefined;
      };
    case 'integer':
      return (value) => (typeof value === 'bigint' ? String(value) : undefined);
    case 'text':
      return (value) => (typeof value === 'string' ? value : undefined);
    case 'binary':
      return (value) => (typeof value === 'object' ? spellAny(value) : undefined);
    default: {
      const convert = converterFor({ kind: 'text' }, { type });
      // Text that would have to be respelt, such as a time in a DATE column, stays the text that it is.
      return (value) => (typeof value === 'string' && convert?.(value) === value ? value : undefined);
    }
  }
}
