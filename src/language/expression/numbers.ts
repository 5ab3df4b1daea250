// The ranges of the number types, and numbers to and from text.
import { Failure } from '../../common/failure.ts';
import { Decimal, DOUBLE_DIGITS } from './decimal.ts';
import { quoted } from './limits.ts';
import type { Native, Type } from './types.ts';

export function checkedInteger(value: bigint): number {
  if (BigInt.asIntN(32, value) === value) return Number(value);
  throw new Failure(`${value} does not fit an integer, which ends at 2147483647.`, 'Use a bigint.');
}

export function checkedBigint(value: bigint): bigint {
  if (BigInt.asIntN(64, value) === value) return value;
  throw new Failure(`${value} does not fit a bigint, which ends at 9223372036854775807.`, 'Use a decimal.');
}

/** Neither infinity nor NaN, and no negative zero. */
export function checkedDouble(value: number): number {
  if (Number.isFinite(value)) return value + 0;
  const problem = Number.isNaN(value) ? 'The result is not a real number.' : 'The result is too large for a double.';
  throw new Failure(problem, 'Check the values that go in, or guard the calculation with IIF.');
}

const EXACT_POWERS = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

export function decimalToDouble({ units, scale }: Decimal): number {
  const [whole, unit] = [Number(units), EXACT_POWERS[scale]];
  return unit && Number.isSafeInteger(whole) ? whole / unit : checkedDouble(Number(`${units}e-${scale}`));
}

/** By its printed digits, so that 2.675 goes up to 2.68 although the nearest double is a little less. */
export function roundDouble(value: number, places: number, rounding: 'nearest' | 'truncate'): number {
  const unit = EXACT_POWERS[places] ?? Number.NaN;
  const scaled = Math.abs(value) * unit;
  const fraction = scaled % 1;
  // The digits matter only close to where the result changes.
  const isClear =
    scaled < 1e12 && Math.abs(rounding === 'nearest' ? fraction - 0.5 : Math.min(fraction, 1 - fraction)) > 1e-3;
  if (!isClear) return decimalToDouble(Decimal.fromDouble(value).round(places, rounding));
  return (Math.sign(value) * (rounding === 'nearest' ? Math.round(scaled) : Math.floor(scaled))) / unit + 0;
}

/** The narrowest type that holds the digits. Only an exponent makes a double. */
export function numberLiteral(digits: string): { type: Type; value: Native } {
  if (/^\d{1,9}$/.test(digits)) return { type: 'integer', value: Number(digits) };
  if (/e/i.test(digits)) return { type: 'double', value: checkedDouble(Number(digits)) };
  const exact = readNumber(digits);
  if (digits.includes('.') || BigInt.asIntN(64, exact.units) !== exact.units) return { type: 'decimal', value: exact };
  return BigInt.asIntN(32, exact.units) === exact.units
    ? { type: 'integer', value: Number(exact.units) }
    : { type: 'bigint', value: exact.units };
}

/** The whole text must be a number, blanks around it aside. */
export function readNumber(text: string): Decimal {
  const number = Decimal.parse(text.trim());
  if (number) return number;
  throw new Failure(`${quoted(text)} is not a number.`, 'Write digits with a point and no grouping, as in 1234.5.');
}

/** The number that the text starts with, else 0: the rule of `TO_DECIMAL` and its kin. */
export function readLeadingNumber(text: string): Decimal {
  return Decimal.parse(text) ?? readNumber(/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?/i.exec(text.trimStart())?.[0] ?? '0');
}

/** As PowerCenter prints a double: 15 significant digits, and `1.5e+020` where those do not reach the point. */
export function printDouble(value: number): string {
  const shortest = String(value);
  if (shortest.length <= DOUBLE_DIGITS && !shortest.includes('e')) return shortest;
  const rounded = value.toExponential(DOUBLE_DIGITS - 1);
  const [mantissa = '', exponent = ''] = rounded.split('e');
  if (Math.abs(Number(exponent)) < DOUBLE_DIGITS) return readNumber(rounded).toString();
  return `${readNumber(mantissa)}e${exponent[0]}${exponent.slice(1).padStart(3, '0')}`;
}
