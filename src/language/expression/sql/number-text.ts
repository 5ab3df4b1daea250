// Numbers to and from text, in SQL.
import { PRECISION, QUOTIENT_SCALE } from '../decimal.ts';
import type { ColumnType } from '../types.ts';
import { decimalType, finite } from './arithmetic.ts';
import { reason, type SqlCall } from './call.ts';
import { type Direction, DOUBLE_DIGITS, doesNotFit } from './rounding.ts';
import { cast, Sql, sqlType } from './value.ts';

/** What JavaScript's trim() takes off. */
export const BLANKS = String.raw`[\t-\r \x{A0}\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF}]*`;
const NUMBER = String.raw`[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?`;
const PLAIN_NUMBER = String.raw`-?\d+(?:\.\d*)?`;

export const isNumberSql = (text: Sql): string => `regexp_full_match(${text}, '${BLANKS}${NUMBER}${BLANKS}')`;

/** How much of a text must be a number: all of it, or only its start, with 0 for none. */
export type Reading = 'whole' | 'leading';

/** DuckDB's casts take more than numbers, such as 1_000, so they get only what a pattern has let through. */
function digitsIn(sql: SqlCall, text: Sql, reading: Reading): string {
  const found = `NULLIF(regexp_extract(${text}, '^${BLANKS}(${NUMBER})${reading === 'whole' ? `${BLANKS}$` : ''}', 1), '')`;
  const other = reading === 'whole' ? found : `COALESCE(${found}, '0')`;
  const isPlain = `regexp_full_match(${text}, '${PLAIN_NUMBER}')`;
  const digits = new Sql(`CASE WHEN ${isPlain} THEN ${text} WHEN ${text} IS NOT NULL THEN ${other} END`, text);
  return reading === 'whole'
    ? sql.required(digits, [text], reason`${text} is not a number.`).text
    : sql.name(digits.text);
}

const hasExponent = (digits: string): string => `(contains(${digits}, 'e') OR contains(${digits}, 'E'))`;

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
  if (to.type === 'decimal' && to.scale === undefined) {
    const places = String.raw`length(regexp_extract(${digits}, '\.(\d*[1-9])', 1))`;
    const exponent = `COALESCE(TRY_CAST(regexp_extract(${digits}, '[eE](.*)', 1) AS DOUBLE), 0)`;
    const mayBeFine = `strlen(${digits}) > ${QUOTIENT_SCALE} OR ${hasExponent(digits)}`;
    sql.failIf(
      `CASE WHEN ${mayBeFine} THEN ${places} - ${exponent} > ${QUOTIENT_SCALE} END`,
      reason`${text} has more than ${QUOTIENT_SCALE} decimal places. Give TO_DECIMAL a scale.`,
    );
  }
  const read = (scale: number, source = digits): string => `TRY_CAST(${source} AS DECIMAL(${PRECISION},${scale}))`;
  const cut = `CASE WHEN ${hasExponent(digits)} THEN ${cast(`trunc(${read(QUOTIENT_SCALE)})`, decimalType(PRECISION, 0))} ELSE ${read(0, `split_part(${digits}, '.', 1) || '.0'`)} END`;
  const source = direction === 'trunc' ? cut : to.type === 'decimal' ? digits : read(0);
  return sql.required(new Sql(`TRY_CAST(${source} AS ${sqlType(to)})`, to), [digits], doesNotFit(text, to));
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
  const size = `CASE WHEN ${isHalf} THEN nextafter(abs(${value}), 1e308) ELSE abs(${value}) END`;
  const long = sql.name(`CASE WHEN ${isShort} THEN NULL ELSE printf('%.14e', ${size}) END`);
  const exponent = sql.name(`CAST(substr(${long}, 18) AS INTEGER)`);
  const digits = sql.name(`replace(substr(${long}, 1, 16), '.', '')`);
  const trimmed = (text: string): string => `rtrim(rtrim(${text}, '0'), '.')`;
  const scientific = `${trimmed(`substr(${long}, 1, 16)`)} || printf('e%+04d', ${exponent})`;
  const fraction = `'0.' || repeat('0', -${exponent} - 1) || rtrim(${digits}, '0')`;
  const plain = trimmed(`substr(${digits}, 1, ${exponent} + 1) || '.' || substr(${digits}, ${exponent} + 2)`);
  const unsigned = `CASE WHEN abs(${exponent}) >= ${DOUBLE_DIGITS} THEN ${scientific} WHEN ${exponent} < 0 THEN ${fraction} ELSE ${plain} END`;
  return `CASE WHEN ${long} IS NULL THEN ${trimmed(shortest)} ELSE CASE WHEN ${value} < 0 THEN '-' ELSE '' END || ${unsigned} END`;
}
