// Numbers to and from text, in SQL.
import { MOST_DIGITS_READ, PRECISION, QUOTIENT_SCALE } from '../decimal.ts';
import type { ColumnType } from '../types.ts';
import { finite, NARROW } from './arithmetic.ts';
import { reason, type SqlCall } from './call.ts';
import { type Direction, DOUBLE_DIGITS, doesNotFit } from './rounding.ts';
import { Sql, sqlType } from './value.ts';

/** What JavaScript's trim() takes off. */
export const BLANKS = String.raw`[\t-\r \x{A0}\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF}]*`;
const NUMBER = String.raw`[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?`;
const PLAIN_NUMBER = String.raw`-?\d+(?:\.\d*)?`;

export const isNumberSql = (text: Sql): string => `regexp_full_match(${text}, '${BLANKS}${NUMBER}${BLANKS}')`;

/** How much of a text must be a number: all of it, or only its start, with 0 for none. */
export type Reading = 'whole' | 'leading';

/** The number in a text that is more than plain digits, else NULL. */
function unusualNumber(sql: SqlCall, text: Sql, isPlain: string, reading: Reading): string {
  const pattern = `^${BLANKS}(${NUMBER})${reading === 'whole' ? `${BLANKS}$` : ''}`;
  const found = `NULLIF(regexp_extract(${text}, '${pattern}', 1), '')`;
  const number = sql.name(
    `CASE WHEN NOT ${isPlain} THEN ${reading === 'whole' ? found : `COALESCE(${found}, '0')`} END`,
  );
  if (reading === 'whole') sql.failIf(`NOT ${isPlain} AND ${number} IS NULL`, reason`${text} is not a number.`);
  return number;
}

/** Moves the point as the exponent says. DuckDB refuses 6599e-3 for a type that 6599 does not fit. */
function withoutExponent(sql: SqlCall, number: string): string {
  const parts = sql.name(
    String.raw`regexp_extract(${number}, '(-?)(\d*)\.?(\d*)(?:[eE](.*))?$', ['s', 'w', 'f', 'e'])`,
  );
  const shift = `TRY_CAST(COALESCE(NULLIF(${parts}.e, ''), '0') AS SMALLINT)`;
  const digits = `repeat('0', -${shift}) || ${parts}.w || ${parts}.f || repeat('0', ${shift})`;
  const point = `strlen(${parts}.w) + greatest(${shift}, 0)`;
  const moved = `${parts}.s || '0' || left(${digits}, ${point}) || '.' || substr(${digits}, ${point} + 1)`;
  return `CASE WHEN ${shift} BETWEEN -${MOST_DIGITS_READ} AND ${MOST_DIGITS_READ} THEN ${moved} END`;
}

/**
 * DuckDB's casts take more than numbers, such as 1_000, so they get only what a pattern has let through.
 * A decimal with no scale is read to 18 places, and a digit past those is an error rather than lost.
 */
export function readNumberSql(
  sql: SqlCall,
  given: Sql,
  to: ColumnType,
  reading: Reading,
  direction: Direction = 'round',
): Sql {
  const text = sql.share(given);
  const isPlain = sql.name(`regexp_full_match(${text}, '${PLAIN_NUMBER}')`);
  const unusual = unusualNumber(sql, text, isPlain, reading);
  const other = to.type === 'double' ? unusual : withoutExponent(sql, unusual);
  const digits = sql.name(`CASE WHEN ${isPlain} THEN ${text} ELSE ${other} END`);
  if (to.type === 'double') return finite(sql, `TRY_CAST(${digits} AS DOUBLE)`);
  if (to.type === 'decimal' && to.scale === undefined) {
    const places = `strlen(rtrim(split_part(${digits}, '.', 2), '0'))`;
    sql.failIf(
      `CASE WHEN strlen(${digits}) > ${QUOTIENT_SCALE} THEN ${places} > ${QUOTIENT_SCALE} END`,
      reason`${text} has more than ${QUOTIENT_SCALE} decimal places. Give TO_DECIMAL a scale.`,
    );
  }
  const kept = direction === 'trunc' ? `split_part(${digits}, '.', 1)` : digits;
  const source =
    to.type === 'decimal' ? kept : `TRY_CAST(${kept} AS DECIMAL(${to.type === 'integer' ? NARROW : PRECISION},0))`;
  return sql.required(new Sql(`TRY_CAST(${source} AS ${sqlType(to)})`, to), [text], doesNotFit(text, to));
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
