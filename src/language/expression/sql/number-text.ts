// Numbers to and from text, in SQL.
import { DOUBLE_DIGITS, PRECISION } from '../decimal.ts';
import type { ColumnType } from '../types.ts';
import { finite } from './arithmetic.ts';
import { reason, type SqlCall } from './call.ts';
import { type Direction, doesNotFit } from './rounding.ts';
import { Sql, sqlType } from './value.ts';

/** What JavaScript's trim() takes off. */
export const BLANKS = String.raw`[\t-\r\pZ\x{FEFF}]*`;
const NUMBER = String.raw`[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?`;
const PLAIN_NUMBER = String.raw`-?\d+(?:\.\d*)?`;

export const isNumberSql = (text: Sql): string => `regexp_full_match(${text}, '${BLANKS}${NUMBER}${BLANKS}')`;

/** How much of a text must be a number: all of it, or only its start, with 0 for none. */
export type Reading = 'whole' | 'leading';

/** DuckDB's casts take more than numbers, such as 1_000, so they get only what a pattern has let through. */
function digitsIn(sql: SqlCall, text: Sql, reading: Reading): Sql {
  const pattern = `^${BLANKS}(${NUMBER})${reading === 'whole' ? `${BLANKS}$` : ''}`;
  // An exponent of four digits is past the limit for reading a number, and 1e999 fits no type.
  const number = String.raw`regexp_replace(regexp_extract(${text}, '${pattern}', 1), '.*[eE][+-]?0*[1-9]\d{3}.*', '1e999')`;
  const found = `NULLIF(${number}, '')`;
  const isPlain = `regexp_full_match(${text}, '${PLAIN_NUMBER}')`;
  const other = reading === 'whole' ? `ELSE ${found}` : `WHEN ${text} IS NOT NULL THEN COALESCE(${found}, '0')`;
  const digits = new Sql(`CASE WHEN ${isPlain} THEN ${text} ${other} END`, text);
  return reading === 'whole' ? sql.required(digits, [text], reason`${text} is not a number.`) : sql.share(digits);
}

const exponentOf = (digits: Sql): string => `TRY_CAST(split_part(lower(${digits}) || 'e0', 'e', 2) AS SMALLINT)`;
const mantissaOf = (digits: Sql): string => `split_part(lower(${digits}), 'e', 1)`;

/** The digits before the point, once the exponent has moved it. */
function wholePart(digits: Sql): string {
  const before = `split_part(${mantissaOf(digits)}, '.', 1)`;
  const [signed, length] = [
    `replace(${mantissaOf(digits)}, '.', '')`,
    `greatest(strlen(${before}) + ${exponentOf(digits)}, 0)`,
  ];
  const moved = `CASE WHEN ${exponentOf(digits)} IS NOT NULL THEN rpad(${signed}, CAST(${length} AS INTEGER), '0') END`;
  return `CASE WHEN ${digits} ILIKE '%e%' THEN ${moved} ELSE split_part(${digits}, '.', 1) END || '.0'`;
}

/** A decimal with no scale is read to 18 places, and a digit past those is an error rather than lost. */
export function readNumberSql(
  sql: SqlCall,
  given: Sql,
  to: ColumnType,
  reading: Reading,
  direction: Direction = 'round',
): Sql {
  const text = sql.share(given);
  const digits = digitsIn(sql, text, reading);
  if (to.type === 'double') return finite(sql, `TRY_CAST(${digits} AS DOUBLE)`);
  const { scale } = new Sql('', to);
  if (to.type === 'decimal' && to.scale === undefined) {
    const places = `strlen(rtrim(split_part(${mantissaOf(digits)}, '.', 2), '0')) - ${exponentOf(digits)}`;
    sql.failIf(
      `CASE WHEN strlen(${digits}) > ${scale} OR contains(${digits}, '-') THEN ${places} > ${scale} END`,
      reason`${text} has more than ${scale} decimal places. Give TO_DECIMAL a scale.`,
    );
  }
  // By way of the widest type, as DuckDB refuses 6599e-3 for one that 6599 does not fit.
  const widest = `DECIMAL(${PRECISION},${scale})`;
  const wide = `TRY_CAST(${direction === 'trunc' ? wholePart(digits) : digits} AS ${widest})`;
  const number = new Sql(sqlType(to) === widest ? wide : `TRY_CAST(${wide} AS ${sqlType(to)})`, to);
  return sql.required(number, [digits], doesNotFit(text, to));
}

/** With every place of its scale. DuckDB leaves out the 0 of 0.5 where the type has no room for it. */
export function fixedText(value: Sql): string {
  if (value.type !== 'decimal' || value.wholeDigits > 0) return `CAST(${value} AS VARCHAR)`;
  return `replace(CAST(${value} AS VARCHAR), '.', '0.')`;
}

export function exactText(value: Sql): string {
  return value.scale === 0 ? fixedText(value) : `rtrim(rtrim(${fixedText(value)}, '0'), '.')`;
}

/** As `printDouble` does it. */
export function doubleText(sql: SqlCall, given: Sql): string {
  const value = sql.share(given);
  const shortest = sql.name(`CAST(${value} + 0 AS VARCHAR)`);
  const isShort = `strlen(${shortest}) <= ${DOUBLE_DIGITS + 1} AND NOT contains(${shortest}, 'e')`;
  // printf takes an exact half to the even digit, so such a value is moved a little away from zero.
  const isHalf = String.raw`regexp_matches(printf('%.40e', ${value}), '\.\d{14}50*e')`;
  const long = `printf('%.15g', CASE WHEN ${isHalf} THEN nextafter(${value}, ${value} * 2) ELSE ${value} END)`;
  const text = sql.name(`CASE WHEN ${isShort} THEN rtrim(rtrim(${shortest}, '0'), '.') ELSE ${long} END`);
  const exponent = `CAST(split_part(${text}, 'e', 2) AS INTEGER)`;
  const small = `rtrim(CAST(CAST(${text} AS DECIMAL(${PRECISION},30)) AS VARCHAR), '0')`;
  const scientific = `split_part(${text}, 'e', 1) || printf('e%+04d', ${exponent})`;
  return `CASE WHEN NOT contains(${text}, 'e') THEN ${text} WHEN abs(${exponent}) < ${DOUBLE_DIGITS} THEN ${small} ELSE ${scientific} END`;
}
