// Rounding in SQL, and numbers to other number types.
import { DOUBLE_DIGITS, PRECISION } from '../decimal.ts';
import type { ColumnType } from '../types.ts';
import { bounded, decimalType, lastPlace, NARROW } from './arithmetic.ts';
import { reason, type SqlCall } from './call.ts';
import { cast, NoSqlForm, Sql, sqlType } from './value.ts';

export type Direction = 'round' | 'trunc';

const MOST_PLACES_OF_DOUBLE = 15;

export function roundDecimalSql(sql: SqlCall, value: Sql, places: number, direction: Direction): Sql {
  if (places >= value.scale) return value;
  const scale = Math.max(places, 0);
  if (-places > value.wholeDigits) return cast(`${value} * 0`, decimalType(1, 0));
  const digits = value.wholeDigits + (direction === 'round' ? 1 : 0);
  // A carry needs a digit more.
  const roomy = places < 0 ? decimalType(digits, value.scale) : value;
  if (value.precision <= NARROW || value.scale > NARROW / 2 || places < 0) {
    return bounded(sql, [value], digits, scale, (each) => `${direction}(${cast(each, roomy)}, ${places})`);
  }
  // Rounding 128 bits is some fifteen times slower, and few values need them.
  const narrow = decimalType(NARROW - value.scale, value.scale);
  const type = decimalType(digits, scale);
  const wide = sql.share(value);
  const limit = `1${'0'.repeat(NARROW - value.scale)}`;
  const rounded = (each: Sql): Sql => cast(`${direction}(${each}, ${places})`, type);
  const text = `CASE WHEN ${wide} < ${limit} AND ${wide} > -${limit} THEN ${rounded(cast(wide, narrow))} ELSE ${rounded(wide)} END`;
  return new Sql(text, type);
}

/** DuckDB's own cast is exact only while the digits fit a double. */
export function decimalToDoubleSql(sql: SqlCall, value: Sql): Sql {
  const double = { type: 'double' } as const;
  if (value.precision <= DOUBLE_DIGITS) return cast(value, double);
  const shared = sql.share(value);
  const byText = cast(cast(shared, { type: 'string' }), double);
  if (value.scale > DOUBLE_DIGITS) return byText;
  const limit = `1${'0'.repeat(DOUBLE_DIGITS - value.scale)}`;
  return new Sql(`CASE WHEN abs(${shared}) < ${limit} THEN ${cast(shared, double)} ELSE ${byText} END`, double);
}

/**
 * By the digits that the double prints as. Those reach a half exactly when the double reaches the one nearest to that
 * half, so small values need no text.
 */
export function roundDoubleSql(sql: SqlCall, given: Sql, places: number, direction: Direction): Sql {
  if (Math.abs(places) > MOST_PLACES_OF_DOUBLE) throw new NoSqlForm('It rounds a double to more than 15 places.');
  const value = sql.share(given);
  const unit = `1e${Math.abs(places)}`;
  const [up, down] = places < 0 ? ['/', '*'] : ['*', '/'];
  const size = `abs(${value})`;
  const near = sql.name(`${direction === 'round' ? 'floor' : 'round'}(${size} ${up} ${unit})`);
  const units =
    direction === 'round'
      ? `${near} + CAST(${size} >= (${near} + 0.5) ${down} ${unit} AS INTEGER)`
      : `${near} - CAST(${size} < ${near} ${down} ${unit} AS INTEGER)`;
  const exact = `CAST(CAST(${value} AS VARCHAR) AS DECIMAL(${PRECISION},${Math.max(places, 0) + 4}))`;
  const large = `CAST(CAST(${direction}(${exact}, ${places}) AS VARCHAR) AS DOUBLE)`;
  const small = `sign(${value}) * (${units}) ${down} ${unit} + 0`;
  return new Sql(`CASE WHEN ${near} < 1e14 THEN ${small} WHEN ${near} < 1e17 THEN ${large} ELSE ${value} END`, value);
}

/** Rounds a number of any type to the type's scale. NULL where it does not fit. */
function tryExact(sql: SqlCall, value: Sql, to: ColumnType, direction: Direction): Sql {
  const { scale } = new Sql('', to);
  const type = sqlType(to);
  if (value.type !== 'double')
    return new Sql(`TRY_CAST(${roundDecimalSql(sql, value, scale, direction)} AS ${type})`, to);
  const rounded = sql.share(roundDoubleSql(sql, value, scale, direction));
  const units = `CAST(CAST(round(${rounded} * 1e${scale}) AS BIGINT) AS DECIMAL(${DOUBLE_DIGITS},0))`;
  const small = scale === 0 ? units : `${widenedFor(units, scale)} * ${lastPlace(scale)}`;
  const large = `TRY_CAST(CAST(${rounded} AS VARCHAR) AS DECIMAL(${PRECISION},${scale}))`;
  const isSmall = `abs(${rounded}) < 1e${14 - scale}`;
  return new Sql(`CASE WHEN ${isSmall} THEN TRY_CAST(${small} AS ${type}) ELSE TRY_CAST(${large} AS ${type}) END`, to);
}

const widenedFor = (units: string, scale: number): string =>
  DOUBLE_DIGITS + scale > NARROW ? `CAST(${units} AS DECIMAL(${NARROW + 1},0))` : units;

export const doesNotFit = (value: Sql, to: ColumnType): string =>
  reason`${value} does not fit the type ${sqlType(to).toLowerCase()}.`;

/** To an integer, a bigint or a decimal of a given precision. */
export function toExact(sql: SqlCall, value: Sql, to: ColumnType, direction: Direction = 'round'): Sql {
  const { scale, wholeDigits } = new Sql('', to);
  const digits = value.wholeDigits + (value.scale > scale ? 1 : 0);
  if (value.type === to.type && to.type !== 'decimal') return value;
  const fits = to.type === 'decimal' ? digits <= wholeDigits : digits < wholeDigits;
  if (value.type !== 'double' && fits) {
    const type = to.type === 'decimal' ? to : { type: to.type, precision: digits };
    return cast(roundDecimalSql(sql, value, scale, direction), type);
  }
  const shared = sql.share(value);
  return sql.required(tryExact(sql, shared, to, direction), [shared], doesNotFit(shared, to));
}
