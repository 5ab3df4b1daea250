// The type in which values of several types meet, and the order of each type.
import { Failure } from '../../common/failure.ts';
import type { Decimal } from './decimal.ts';
import { readNumber } from './numbers.ts';
import { describeType, isText, type Native, type Natives, type Type, widestNumber } from './types.ts';

/** By code point, as UTF-8 bytes sort. JavaScript's own order puts emoji before U+E000 to U+FFFF. */
function compareText(left: string, right: string): number {
  if (left === right) return 0;
  let index = 0;
  while (left.charCodeAt(index) === right.charCodeAt(index)) index++;
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}

/** With a leading zero or a plus sign, digits are a code or a telephone number. */
const CANONICAL_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;

/** What people write in a column of numbers where they have none, in any letter case. */
export const GAP = String.raw`#?n/?a|null|none|nil|\\N|[-?.]*`;

function compareUntyped(left: string, right: string): number {
  return CANONICAL_NUMBER.test(left) && CANONICAL_NUMBER.test(right)
    ? readNumber(left).compare(readNumber(right))
    : compareText(left, right);
}

function compareBytes(left: Uint8Array, right: Uint8Array): number {
  const index = left.findIndex((byte, at) => byte !== right[at]);
  return index < 0 ? left.length - right.length : (left[index] ?? 0) - (right[index] ?? -1);
}

const compareNumbers = (left: number | bigint, right: number | bigint): number =>
  left < right ? -1 : left > right ? 1 : 0;

const ORDERS: { [Of in Type]: (left: Natives[Of], right: Natives[Of]) => number } = {
  null: () => 0,
  untyped: compareUntyped,
  string: compareText,
  integer: compareNumbers,
  bigint: compareNumbers,
  decimal: (left: Decimal, right: Decimal) => left.compare(right),
  double: compareNumbers,
  datetime: compareNumbers,
  binary: compareBytes,
};

export type Order = (left: NonNullable<Native>, right: NonNullable<Native>) => number;

/** Quicker than the order, for the types in which JavaScript's own equality holds. */
export function equalityOf(type: Type): (left: NonNullable<Native>, right: NonNullable<Native>) => boolean {
  const order = orderOf(type);
  const isPlain = type !== 'decimal' && type !== 'untyped' && type !== 'binary';
  return isPlain ? (left, right) => left === right : (left, right) => order(left, right) === 0;
}

export function orderOf(type: Type): Order {
  return ORDERS[type] as Order;
}

/** The type that is neither text nor NULL, if there is one. There cannot be two kinds of them. */
function firmType(types: readonly Type[], verb: string): Type | undefined {
  const number = widestNumber(types);
  const [first, second] = [number, ...(['datetime', 'binary'] as const).filter((type) => types.includes(type))].filter(
    (type) => type !== undefined,
  );
  if (!first || !second) return first;
  throw new Failure(
    `The expression ${verb} ${describeType(first)} with ${describeType(second)}.`,
    'Convert one of them, with TO_CHAR, TO_DATE or TO_DECIMAL.',
  );
}

const textType = (types: readonly Type[]): Type =>
  types.includes('string') ? 'string' : types.includes('untyped') ? 'untyped' : 'null';

export function comparisonType(types: readonly Type[]): Type {
  const firm = firmType(types, 'compares');
  if (!firm) return textType(types);
  if (firm === 'datetime' || firm === 'binary') return firm;
  if (types.includes('string')) {
    throw new Failure(
      'The expression compares text with a number.',
      'Convert one side with TO_DECIMAL or TO_CHAR. A number or a status, such as SUCCEEDED, takes no quotes.',
    );
  }
  return types.includes('untyped') && firm !== 'double' ? 'decimal' : firm;
}

/** The type of a choice between values. Text among them stays text, so `01234` comes through as it is. */
export function choiceType(types: readonly Type[]): Type {
  const firm = firmType(types, 'mixes');
  return firm === 'binary' || (firm && !types.some(isText)) ? firm : textType(types);
}
