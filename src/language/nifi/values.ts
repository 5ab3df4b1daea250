// The language's values, and how each turns into the others.
import { Failure } from '../../common/failure.ts';
import { floorTo } from '../expression/calendar.ts';

export const NANOS_IN_MILLISECOND = 1_000_000n;

/** A date or an instant. They differ only in how they print. */
export class Moment {
  constructor(
    readonly nanos: bigint,
    readonly print: (nanos: bigint) => string,
  ) {}

  get milliseconds(): bigint {
    return floorTo(this.nanos, NANOS_IN_MILLISECOND) / NANOS_IN_MILLISECOND;
  }
}

/** A bigint is Java's long, and a number its double. */
export type Value = string | bigint | number | boolean | Moment | null;

const LARGEST_LONG = 2n ** 63n - 1n;

function printDouble(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size >= 1e-3 && size < 1e7) return Number.isInteger(value) ? `${value}.0` : String(value);
  const [digits = '', exponent] = value.toExponential().split('e');
  return `${digits.includes('.') ? digits : `${digits}.0`}E${Number(exponent)}`;
}

export function textOf(value: Value): string | null {
  if (typeof value === 'string' || value === null) return value;
  if (typeof value === 'number') return printDouble(value);
  return value instanceof Moment ? value.print(value.nanos) : String(value);
}

/** Java's trim takes off control characters too, and leaves Unicode's other spaces. */
export function trim(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && text.charCodeAt(start) <= 32) start++;
  while (end > start && text.charCodeAt(end - 1) <= 32) end--;
  return text.slice(start, end);
}

const WHOLE = /^[+-]?\d+$/;
const DECIMAL = /^[+-]?(?:NaN|Infinity|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?[fFdD]?)$/;
const HEXADECIMAL = /^([+-]?)0x([\da-f]*)(?:(?:\.([\da-f]*))?p([+-]?\d+)[fd]?)?$/i;

function checkedLong(value: bigint | undefined): bigint {
  if (value !== undefined && BigInt.asIntN(64, value) === value) return value;
  throw new Failure('A whole number does not fit in 64 bits.', 'Treat it as text, or use toDecimal().');
}

/** Null for text that is no number. */
export function numberOf(value: Value): bigint | number | null {
  if (typeof value === 'bigint' || typeof value === 'number' || value === null) return value;
  if (typeof value !== 'string') return value instanceof Moment ? value.milliseconds : null;
  const text = trim(value);
  if (WHOLE.test(text))
    return text.length < 16 ? BigInt(Number(text)) : checkedLong(text.length < 999 ? BigInt(text) : undefined);
  if (DECIMAL.test(text)) return Number.parseFloat(text);
  const [, sign, whole, fraction = '', exponent] = HEXADECIMAL.exec(text) ?? [];
  if (whole === undefined || whole + fraction === '') return null;
  const digits = BigInt(`0x${whole}${fraction}`) * (sign === '-' ? -1n : 1n);
  return exponent === undefined ? checkedLong(digits) : Number(digits) * 2 ** (Number(exponent) - 4 * fraction.length);
}

/** A decimal is cut towards zero, and stops at the ends of the range, as Java's cast does. */
export function wholeOf(value: Value): bigint | null {
  const number = numberOf(value);
  if (typeof number !== 'number') return number;
  if (Math.abs(number) >= 2 ** 63) return number > 0 ? LARGEST_LONG : -LARGEST_LONG - 1n;
  return BigInt(Math.trunc(number) || 0);
}

export function decimalOf(value: Value): number | null {
  if (typeof value === 'string' && WHOLE.test(value)) return Number(value);
  const number = numberOf(value);
  return number === null ? null : Number(number);
}

export function truthOf(value: Value): boolean | null {
  if (typeof value === 'boolean' || value === null) return value;
  return typeof value === 'string' && trim(value).toLowerCase() === 'true';
}
