// Exact comparison and arithmetic on numbers as JSON spells them.
import { Failure } from '../../../common/failure.ts';
import { type Json, JsonNumber } from './value.ts';

const SPELLING = /^\s*([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?\s*$/i;
const MOST_DIGITS = 1000;
const QUOTIENT_DIGITS = 34;

interface Scaled {
  units: bigint;
  scale: number;
}

function scaled(text: string): Scaled {
  const [, sign, whole, fraction = '', exponent = 0] = SPELLING.exec(text) ?? [];
  const scale = fraction.length - Number(exponent);
  if (text.length > MOST_DIGITS || Math.abs(scale) > MOST_DIGITS)
    throw new Failure('A number has more than 1,000 digits, too many to compute with.', 'Treat it as text.');
  return {
    units: BigInt(`${sign}${whole}${fraction}`) * 10n ** BigInt(Math.max(-scale, 0)),
    scale: Math.max(scale, 0),
  };
}

export function scaledNumber({ units, scale }: Scaled): JsonNumber {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  return new JsonNumber(
    (units < 0n ? '-' : '') + (scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits),
  );
}

function aligned(left: JsonNumber, right: JsonNumber): [bigint, bigint, number] {
  const [first, second] = [scaled(left.text), scaled(right.text)];
  const scale = Math.max(first.scale, second.scale);
  return [first.units * 10n ** BigInt(scale - first.scale), second.units * 10n ** BigInt(scale - second.scale), scale];
}

export const wholeNumber = (value: number | bigint): JsonNumber => new JsonNumber(String(value));

/** A number, or text that spells one. */
export function asNumber(value: Json | undefined): JsonNumber | undefined {
  if (value instanceof JsonNumber) return value;
  return typeof value === 'string' && SPELLING.test(value) ? scaledNumber(scaled(value)) : undefined;
}

export function compareNumbers(left: JsonNumber, right: JsonNumber): number {
  if (left.text === right.text) return 0;
  const roughly = Number(left.text) - Number(right.text);
  if (roughly) return roughly;
  const [first, second] = aligned(left, right);
  return first === second ? 0 : first < second ? -1 : 1;
}

export function add(left: JsonNumber, right: JsonNumber): JsonNumber {
  const [first, second, scale] = aligned(left, right);
  return scaledNumber({ units: first + second, scale });
}

export function multiply(left: JsonNumber, right: JsonNumber): JsonNumber {
  const [first, second] = [scaled(left.text), scaled(right.text)];
  return scaledNumber({ units: first.units * second.units, scale: first.scale + second.scale });
}

export const subtract = (left: JsonNumber, right: JsonNumber): JsonNumber =>
  add(left, multiply(right, wholeNumber(-1)));

export function isMultiple(value: JsonNumber, of: JsonNumber): boolean {
  const [units, divisor] = aligned(value, of);
  return divisor !== 0n && units % divisor === 0n;
}

export function truncate(value: JsonNumber): JsonNumber {
  const { units, scale } = scaled(value.text);
  return wholeNumber(units / 10n ** BigInt(scale));
}

/** Rounds half away from zero, to `places`, or else to 34 with the zeros at the end dropped. Undefined for a zero divisor. */
export function divide(left: JsonNumber, right: JsonNumber, places?: number): JsonNumber | undefined {
  const [dividend, divisor] = aligned(left, right);
  if (divisor === 0n) return undefined;
  let scale = Math.min(Math.max(places ?? QUOTIENT_DIGITS, 0), MOST_DIGITS);
  const doubled = (2n * dividend * 10n ** BigInt(scale)) / divisor;
  let units = (doubled + (doubled < 0n ? -1n : 1n)) / 2n;
  for (; places === undefined && scale > 0 && units % 10n === 0n; scale--) units /= 10n;
  return scaledNumber({ units, scale });
}

/** Numbers are equal by value, whatever their spelling. */
export function equalJson(left: Json | undefined, right: Json | undefined): boolean {
  if (left instanceof JsonNumber && right instanceof JsonNumber) return compareNumbers(left, right) === 0;
  if (Array.isArray(left) && Array.isArray(right))
    return left.length === right.length && left.every((item, index) => equalJson(item, right[index]));
  if (left instanceof Map && right instanceof Map)
    return left.size === right.size && [...left].every(([key, member]) => equalJson(member, right.get(key)));
  return left === right;
}

/** Text is compared with a number as a number. NaN if the two have no order. */
export function compareJson(left: Json | undefined, right: Json | undefined): number {
  if (typeof left === 'string' && typeof right === 'string') return left === right ? 0 : left < right ? -1 : 1;
  const [first, second] = [asNumber(left), asNumber(right)];
  if (first && second) return compareNumbers(first, second);
  return equalJson(left, right) ? 0 : Number.NaN;
}

export const COMPARISONS: Record<string, (order: number) => boolean> = {
  '=': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};
