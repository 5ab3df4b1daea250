// Exact arithmetic in SQL. A decimal's scale is fixed by the expression, and its 38 digits include that scale.
import { Decimal, PRECISION, QUOTIENT_SCALE } from '../decimal.ts';
import type { ColumnType } from '../types.ts';
import { reason, type SqlCall, type SqlForm } from './call.ts';
import { cast, literal, NoSqlForm, Sql, sqlType } from './value.ts';

/** DuckDB holds a decimal of up to so many digits in 64 bits. */
export const NARROW = 18;
/** Where fewer digits than this would be left before the point, ordinary amounts could overflow. */
const LEAST_WHOLE_DIGITS = 14;

const tooLarge = (wholeDigits: number): string =>
  reason`A number has more than ${wholeDigits} digits before the point, which is too large for its decimal.`;

export function decimalType(wholeDigits: number, scale: number): Required<ColumnType> {
  if (scale + Math.min(wholeDigits, LEAST_WHOLE_DIGITS) > PRECISION) {
    throw new NoSqlForm(`It needs more than ${PRECISION} digits. ROUND its quotients.`);
  }
  return { type: 'decimal', precision: Math.max(1, Math.min(wholeDigits + scale, PRECISION)), scale };
}

/** To a type with at least the value's scale. */
export function fitted(sql: SqlCall, value: Sql, to: Required<ColumnType>): Sql {
  const room = to.precision - to.scale;
  if (value.wholeDigits <= room) return cast(value, to);
  const shared = sql.share(value);
  return sql.required(new Sql(`TRY_CAST(${shared} AS ${sqlType(to)})`, to), [shared], tooLarge(room));
}

/** What brings each of these values to one type. */
export function aligner(sql: SqlCall, values: Sql[]): (value: Sql) => Sql {
  if (values[0]?.type !== 'decimal') return (value) => value;
  const most = (measure: (value: Sql) => number): number => Math.max(...values.map(measure));
  const common = decimalType(
    most(({ wholeDigits }) => wholeDigits),
    most(({ scale }) => scale),
  );
  return (value) => fitted(sql, value, common);
}

export const aligned = (sql: SqlCall, values: Sql[]): Sql[] => values.map(aligner(sql, values));

export function finite(sql: SqlCall, text: string): Sql {
  const result = sql.name(text);
  sql.failIf(`NOT isfinite(${result})`, reason`The result is too large for a double, or is not a real number.`);
  // What follows must never see an infinity, on which some functions throw. Adding 0 mends a negative zero.
  return new Sql(`CASE WHEN isfinite(${result}) THEN ${result} + 0 END`, { type: 'double' });
}

/** `digits` bounds the result's, before the point. */
export function bounded(
  sql: SqlCall,
  operands: Sql[],
  digits: number,
  scale: number,
  write: (...operands: Sql[]) => string,
): Sql {
  const isWhole = operands[0]?.type === 'bigint';
  const type: ColumnType = isWhole ? { type: 'bigint', precision: Math.min(digits, 19) } : decimalType(digits, scale);
  if (digits + scale <= (isWhole ? NARROW : PRECISION)) return cast(write(...operands), type);
  const shared = operands.map((operand) => sql.share(operand));
  const because = isWhole ? reason`The result does not fit a bigint.` : tooLarge(PRECISION - scale);
  return sql.required(new Sql(`TRY(${cast(write(...shared), type)})`, type), shared, because);
}

/** DuckDB keeps the result of narrow operands narrow, even where it may not fit. */
function widened(value: Sql, digits: number): Sql {
  const needsMore = value.type === 'decimal' && digits > NARROW && value.precision <= NARROW;
  return needsMore ? cast(value, { type: 'decimal', precision: NARROW + 1, scale: value.scale }) : value;
}

export function adding(sign: '+' | '-'): SqlForm {
  return (sql, left, right) => {
    if (sql.gives === 'double') return finite(sql, `(${left} ${sign} ${right})`);
    const scale = Math.max(left.scale, right.scale);
    // A sum of a hundred terms needs two more digits, not a hundred.
    const limit = [left, right].reduce((total, each) => total + (each.facts.limit ?? 10 ** each.wholeDigits), 0);
    const digits = Math.floor(Math.log10(limit) + 1e-9) + 1;
    const sum = bounded(sql, [left, right], digits, scale, (a, b) => `${widened(a, digits + scale)} ${sign} ${b}`);
    return new Sql(sum.text, sum, { limit });
  };
}

export const multiplying: SqlForm = (sql, left, right) => {
  if (left.type === 'double') return finite(sql, `(${left} * ${right})`);
  const [digits, scale] = [left.wholeDigits + right.wholeDigits, left.scale + right.scale];
  return bounded(sql, [left, right], digits, scale, (a, b) => `${widened(a, digits + scale)} * ${b}`);
};

/** The divisor, with NULL for 0. */
function nonZero(sql: SqlCall, dividend: Sql, divisor: Sql): Sql {
  if (divisor.facts.constant !== undefined && String(divisor.facts.constant) !== '0') return divisor;
  const shared = sql.share(divisor);
  sql.failIf(`${shared} = 0 AND ${dividend} IS NOT NULL`, reason`The expression divides by zero.`);
  return new Sql(`CASE WHEN ${shared} <> 0 THEN ${shared} END`, shared);
}

export function quotient(sql: SqlCall, dividend: Sql, divisor: Sql): Sql {
  const room = PRECISION - QUOTIENT_SCALE - divisor.scale;
  if (dividend.scale > QUOTIENT_SCALE || room < Math.min(dividend.wholeDigits, LEAST_WHOLE_DIGITS)) {
    throw new NoSqlForm(`It needs more than ${PRECISION} digits. ROUND its operands.`);
  }
  const digits = Math.min(dividend.wholeDigits, room);
  const narrow = fitted(sql, dividend, decimalType(digits, dividend.scale));
  return cast(
    `decimal_division(${narrow}, ${divisor}, ${QUOTIENT_SCALE})`,
    decimalType(digits + divisor.scale, QUOTIENT_SCALE),
  );
}

/** 0.01 for a scale of 2. */
export const lastPlace = (scale: number): Sql => literal(new Decimal(1n, scale), 'decimal');

export const dividing: SqlForm = (sql, left, right) => {
  // To divide by 100 is to move the point, which is quicker and keeps the scale small.
  const zeros = left.type === 'decimal' ? /^1(0+)$/.exec(String(right.facts.constant))?.[1]?.length : undefined;
  if (zeros && left.scale + zeros <= QUOTIENT_SCALE) {
    return multiplying(sql, left, lastPlace(zeros));
  }
  const dividend = sql.share(left);
  const divisor = nonZero(sql, dividend, right);
  return left.type === 'double' ? finite(sql, `(${dividend} / ${divisor})`) : quotient(sql, dividend, divisor);
};

export const remaining: SqlForm = (sql, left, right) => {
  const dividend = sql.share(left);
  const divisor = nonZero(sql, dividend, right);
  if (left.type === 'double') return `(${dividend} % ${divisor} + 0)`;
  // The least bigint over -1 overflows, though its remainder is plain.
  if (left.type === 'bigint') {
    const text = `(${dividend} % CASE WHEN ${divisor} = -1 THEN 1 ELSE ${divisor} END)`;
    return new Sql(text, { type: 'bigint', precision: Math.min(left.precision, right.precision) });
  }
  const [a, b] = aligned(sql, [dividend, divisor]) as [Sql, Sql];
  return cast(`${a} % ${b}`, a);
};

/** For what changes at most the sign. */
export function signed(write: (value: Sql) => string): SqlForm {
  return (sql, value) =>
    value.type === 'bigint' ? bounded(sql, [value], value.precision, 0, write) : new Sql(write(value), value);
}
