// The conversions that happen without being asked for.
import { decodeText, encodeText, writeBytes } from './bytes.ts';
import { DEFAULT_DATE_FORMAT, formatDate } from './date-format.ts';
import { parseDate } from './date-parse.ts';
import { writeWallClock } from './date-text.ts';
import { Decimal } from './decimal.ts';
import type { Context } from './declaration.ts';
import { checkedBigint, checkedInteger, decimalToDouble, printDouble, readNumber } from './numbers.ts';
import { isNumber, isText, type Native, type Natives, NUMBER_TYPES, type Type } from './types.ts';

type Converter<From extends Type, To extends Type> = (value: Natives[From], context: Context) => Natives[To];
type ConvertersFrom<From extends Type> = { [To in Type]?: Converter<From, To> };

const same = <Held>(value: Held): Held => value;

function numbersBy<From extends Type>(exact: (value: Natives[From]) => Decimal): ConvertersFrom<From> {
  return {
    integer: (value) => checkedInteger(exact(value).round(0).units),
    bigint: (value) => checkedBigint(exact(value).round(0).units),
    decimal: exact,
    double: (value) => decimalToDouble(exact(value)),
  };
}

/** YAML and databases spell as `true` and `false` what this language holds as 1 and 0. */
function readUntypedNumber(text: string): Decimal {
  return /^(true|false)$/i.test(text) ? new Decimal(/^t/i.test(text) ? 1n : 0n) : readNumber(text);
}

const FROM_TEXT = {
  string: same,
  untyped: same,
  datetime: (text: string, context: Context): bigint => parseDate(text, undefined, context),
  binary: encodeText,
};

/** A conversion to `untyped` loses nothing: it gives the text that a variable would hold. */
const CONVERTERS: { [From in Type]: ConvertersFrom<From> } = {
  null: {},
  untyped: { ...FROM_TEXT, ...numbersBy<'untyped'>(readUntypedNumber) },
  string: { ...FROM_TEXT, ...numbersBy<'string'>(readNumber) },
  integer: {
    bigint: BigInt,
    decimal: (value) => new Decimal(BigInt(value)),
    double: same,
    string: String,
    untyped: String,
  },
  bigint: {
    integer: checkedInteger,
    decimal: (value) => new Decimal(value),
    double: Number,
    string: String,
    untyped: String,
  },
  decimal: { ...numbersBy<'decimal'>(same), string: String, untyped: String },
  double: { ...numbersBy<'double'>(Decimal.fromDouble), string: printDouble, untyped: String },
  datetime: {
    string: (date, { dateFormat }) => formatDate(date, dateFormat ?? DEFAULT_DATE_FORMAT),
    untyped: (date, { timeZone }) => writeWallClock(date, timeZone),
  },
  binary: { string: decodeText, untyped: writeBytes },
};

export type Conversion = (value: NonNullable<Native>, context: Context) => NonNullable<Native>;

/** Undefined where there is none, as between numbers and dates. */
export function conversion(from: Type, to: Type): Conversion | undefined {
  return from === to || from === 'null' ? same : (CONVERTERS[from][to] as Conversion | undefined);
}

/** How much a conversion counts against a function's form. The form that costs least is called. */
export function conversionCost(from: Type, to: Type): number {
  if (from === to || from === 'null') return 0;
  if (!conversion(from, to)) return Number.POSITIVE_INFINITY;
  if (to === 'untyped') return 100;
  const mayRound = 50;
  if (isNumber(from) && isNumber(to)) {
    const widening = NUMBER_TYPES.indexOf(to) - NUMBER_TYPES.indexOf(from);
    return widening > 0 ? widening : mayRound - widening;
  }
  if (!isText(from)) return 60;
  if (to === 'integer' || to === 'bigint') return mayRound;
  return to === 'string' ? 1 : to === 'decimal' ? 4 : 5;
}

/** A condition is a number of any type, so text is read as one. */
export function conditionType(type: Type): Type {
  return isNumber(type) ? type : 'decimal';
}

/** NULL is false. */
export function holds(condition: Native): boolean {
  if (typeof condition === 'number') return condition !== 0;
  return condition instanceof Decimal ? condition.units !== 0n : Boolean(condition);
}
