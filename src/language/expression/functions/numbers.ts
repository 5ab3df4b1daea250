import { Failure } from '../../../common/failure.ts';
import { readDate, writeWallClock } from '../date-text.ts';
import { Decimal, isNumberText, type Rounding } from '../decimal.ts';
import { type Compiled, type Context, type Form, type FunctionDeclaration, lazy, strict } from '../declaration.ts';
import { quoted } from '../limits.ts';
import { checkedBigint, checkedDouble, readNumber, roundDouble } from '../numbers.ts';
import { remainder, unchanged } from '../operators.ts';
import { finite, remaining, signed } from '../sql/arithmetic.ts';
import type { SqlCall } from '../sql/call.ts';
import { logarithmSql, logSql, powerSql, roundingSql, wholeSql } from '../sql/numbers.ts';
import { cast, NoSqlForm, type Sql } from '../sql/value.ts';
import { isText, type Type } from '../types.ts';
import { datePart, roundDate, truncateDate } from './date-parts.ts';

/** ROUND and TRUNC, which take a number and its places, or a date and its part. */
function roundingForms(types: readonly Type[], rounding: 'nearest' | 'truncate', onDate: typeof roundDate): Form[] {
  const onNumber = (value: Decimal, places = 0): Decimal => value.round(places, rounding).checked();
  function onText(this: Context, text: string, option: string | undefined): string {
    if (!isNumberText(text.trim())) return writeWallClock(onDate(readDate(text, this.timeZone), option), this.timeZone);
    return String(onNumber(readNumber(text), Number(readNumber(option ?? '0').round(0).units)));
  }
  // Where the types do not tell a number from a date, the value does.
  const [subject = 'null', option = 'untyped'] = types;
  if (isText(subject) && option === 'untyped') return [strict(['string', 'string?'], 'untyped', onText)];
  return [
    strict(['bigint', 'integer?'], 'bigint', (value, places) =>
      checkedBigint(onNumber(new Decimal(value), places).units),
    ),
    strict(['decimal', 'integer?'], 'decimal', onNumber),
    strict(['double', 'integer?'], 'double', (value, places = 0) => roundDouble(value, places, rounding)),
    strict(['datetime', 'string?'], 'datetime', onDate, { 1: datePart }),
  ];
}

function wholeForms(rounding: Rounding, onDouble: (value: number) => number): Form[] {
  return [
    unchanged('bigint'),
    strict(['decimal'], 'decimal', (value) => value.round(0, rounding)),
    strict(['double'], 'double', (value) => checkedDouble(onDouble(value))),
  ];
}

function ofDouble(
  name: string,
  summary: string,
  argument: string,
  result: string,
  compute: (x: number) => number,
  write = (_: SqlCall, x: Sql): string => `${name.toLowerCase()}(${x})`,
): FunctionDeclaration {
  return {
    name,
    signature: `${name}(x)`,
    summary,
    example: { expression: `${name}(${argument})`, result },
    forms: () => [strict(['double'], 'double', (x) => checkedDouble(compute(x)))],
    sql: (sql, x) => finite(sql, write(sql, x)),
  };
}

function positive(x: number): number {
  if (x > 0) return x;
  throw new Failure(`${x} has no logarithm.`, 'Guard the call, as in IIF(x > 0, LN(x), NULL).');
}

function random([seed]: [Compiled<number | null>?], context: Context): Compiled {
  if (!seed) return () => context.random();
  let state: bigint | undefined;
  return () => {
    const start = seed();
    if (start === null) return null;
    // A 64-bit linear congruential generator with Knuth's constants, of which the high bits are used.
    const step = (from: bigint): bigint => BigInt.asUintN(64, from * 6364136223846793005n + 1442695040888963407n);
    state = step(state ?? step(BigInt(start)));
    return Number(state >> 11n) / 2 ** 53;
  };
}

const MOST_DIGITS = 1000;

function convertBase(text: string, from: number, to: number): string {
  if (Math.min(from, to) < 2 || Math.max(from, to) > 36) {
    throw new Failure(`CONVERT_BASE cannot go from base ${from} to base ${to}.`, 'Use bases from 2 to 36.');
  }
  const digits = Array.from(text.trim().replace(/^-/, ''), (digit) => Number.parseInt(digit, from));
  if (digits.length === 0 || digits.length > MOST_DIGITS || digits.some(Number.isNaN)) {
    throw new Failure(
      `${quoted(text)} is not a whole number in base ${from}.`,
      `Give 1 to ${MOST_DIGITS} digits of that base.`,
    );
  }
  const size = digits.reduce((total, digit) => total * BigInt(from) + BigInt(digit), 0n);
  return (text.trim().startsWith('-') ? -size : size).toString(to).toUpperCase();
}

export const numberFunctions: FunctionDeclaration[] = [
  {
    name: 'ROUND',
    signature: 'ROUND(number [, places]) or ROUND(date [, part])',
    summary: 'The nearest number with so many places, a half going away from zero; or the nearest day or other part.',
    example: { expression: 'ROUND(2.675, 2)', result: '2.68' },
    forms: (types) => roundingForms(types, 'nearest', roundDate),
    sql: roundingSql('round'),
  },
  {
    name: 'TRUNC',
    signature: 'TRUNC(number [, places]) or TRUNC(date [, part])',
    summary: 'The number cut toward zero; or the start of the day or other part.',
    example: { expression: "TRUNC(TO_DATE('2024-03-15 18:30'), 'MM')", result: '2024-03-01T00:00:00.000Z' },
    forms: (types) => roundingForms(types, 'truncate', truncateDate),
    sql: roundingSql('trunc'),
  },
  {
    name: 'CEIL',
    signature: 'CEIL(x)',
    summary: 'The least whole number that is not below `x`.',
    example: { expression: 'CEIL(-1.5)', result: '-1' },
    forms: () => wholeForms('ceiling', Math.ceil),
    sql: wholeSql('ceil'),
  },
  {
    name: 'FLOOR',
    signature: 'FLOOR(x)',
    summary: 'The greatest whole number that is not above `x`.',
    example: { expression: 'FLOOR(-1.5)', result: '-2' },
    forms: () => wholeForms('floor', Math.floor),
    sql: wholeSql('floor'),
  },
  {
    name: 'ABS',
    signature: 'ABS(x)',
    summary: 'The number without its sign.',
    example: { expression: 'ABS(-19.9)', result: '19.9' },
    forms: () => [
      strict(['bigint'], 'bigint', (value) => checkedBigint(value < 0n ? -value : value)),
      strict(['decimal'], 'decimal', (value) => (value.units < 0n ? value.negated() : value)),
      strict(['double'], 'double', Math.abs),
    ],
    sql: signed((value) => `abs(${value})`),
  },
  {
    name: 'SIGN',
    signature: 'SIGN(x)',
    summary: '-1, 0 or 1, as the number is negative, zero or positive.',
    example: { expression: 'SIGN(-0.01)', result: '-1' },
    forms: () => [
      strict(['decimal'], 'integer', ({ units }) => Math.sign(Number(units))),
      strict(['double'], 'integer', Math.sign),
    ],
    sql: (_, value) => cast(`sign(${value})`, { type: 'integer', precision: 1 }),
  },
  {
    name: 'MOD',
    signature: 'MOD(a, b)',
    summary: 'The remainder of `a / b`, with the sign of `a`.',
    example: { expression: 'MOD(-7, 3)', result: '-1' },
    forms: remainder.forms,
    sql: remaining,
  },
  {
    name: 'POWER',
    signature: 'POWER(x, y)',
    summary: '`x` to the power of `y`, as a double.',
    example: { expression: 'POWER(2, 10)', result: '1024' },
    forms: () => [strict(['double', 'double'], 'double', (x, y) => checkedDouble(x ** y))],
    sql: powerSql,
  },
  {
    name: 'LOG',
    signature: 'LOG(base, x)',
    summary: 'The logarithm of `x` in that base.',
    example: { expression: 'LOG(10, 1000)', result: '3' },
    forms: () => [
      strict(['double', 'double'], 'double', (base, x) =>
        checkedDouble(Math.log10(positive(x)) / Math.log10(positive(base))),
      ),
    ],
    sql: logSql,
  },
  ofDouble(
    'LN',
    'The natural logarithm.',
    '1',
    '0',
    (x) => Math.log(positive(x)),
    (sql, x) => logarithmSql(sql, 'ln', x),
  ),
  ofDouble('EXP', 'e to the power of `x`.', '0', '1', Math.exp),
  ofDouble(
    'SQRT',
    'The square root.',
    '2.25',
    '1.5',
    Math.sqrt,
    (sql, x) => `CASE WHEN ${sql.share(x)} < 0 THEN CAST('nan' AS DOUBLE) ELSE sqrt(${sql.share(x)}) END`,
  ),
  ofDouble('SIN', 'The sine of an angle in radians.', '0', '0', Math.sin),
  ofDouble('COS', 'The cosine of an angle in radians.', '0', '1', Math.cos),
  ofDouble('TAN', 'The tangent of an angle in radians.', '0', '0', Math.tan),
  ofDouble('SINH', 'The hyperbolic sine.', '0', '0', Math.sinh),
  ofDouble('COSH', 'The hyperbolic cosine.', '0', '1', Math.cosh),
  ofDouble('TANH', 'The hyperbolic tangent.', '100', '1', Math.tanh),
  {
    name: 'RAND',
    signature: 'RAND([seed])',
    summary: 'A random number from 0 up to 1. The same seed gives the same numbers, row after row.',
    example: { expression: 'RAND(7) = RAND(7)', result: '1' },
    forms: () => [lazy(['integer?'], 'double', random)],
    volatile: true,
    sql: (sql, seed?: Sql) => {
      if (seed) throw new NoSqlForm('A seeded series goes on from the row before.');
      return sql.volatile('random()');
    },
  },
  {
    name: 'CONVERT_BASE',
    signature: 'CONVERT_BASE(digits, from_base, to_base)',
    summary: 'A whole number written in another base, from 2 to 36.',
    example: { expression: "CONVERT_BASE('255', 10, 16)", result: 'FF' },
    forms: () => [strict(['string', 'integer', 'integer'], 'string', convertBase)],
    sql: { reason: 'Its numbers may have 1,000 digits.' },
  },
];
