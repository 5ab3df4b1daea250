// Functions of numbers in SQL.
import { bounded, decimalType, finite } from './arithmetic.ts';
import { constant, reason, type SqlCall, type SqlForm, sharing } from './call.ts';
import { roundDateSql } from './dates.ts';
import { type Direction, roundDecimalSql, roundDoubleSql, toExact } from './rounding.ts';
import { cast, NoSqlForm, type Sql } from './value.ts';

export function roundingSql(direction: Direction): SqlForm {
  return (sql, value, option?: Sql) => {
    if (value.type === 'string') throw new NoSqlForm('Text is a number or a date, as each value says.');
    if (value.type === 'datetime') return roundDateSql(sql, value, option, direction);
    const places = option ? constant(option, 'integer', 'number of places') : 0;
    if (value.type === 'double') return roundDoubleSql(sql, value, places, direction);
    if (value.type === 'decimal' || places >= 0) return roundDecimalSql(sql, value, places, direction);
    const rounded = roundDecimalSql(sql, cast(value, decimalType(value.precision, 0)), places, direction);
    return toExact(sql, rounded, { type: 'bigint' });
  };
}

export function wholeSql(name: 'ceil' | 'floor'): SqlForm {
  return (sql, value) => {
    if (value.type === 'double') return `(${name}(${value}) + 0)`;
    return value.scale === 0 ? value : bounded(sql, [value], value.wholeDigits + 1, 0, (each) => `${name}(${each})`);
  };
}

export function logarithmSql(sql: SqlCall, name: 'ln' | 'log10', given: Sql, alsoGiven = 'TRUE'): string {
  const x = sql.share(given);
  sql.failIf(`${x} <= 0 AND ${alsoGiven}`, reason`${x} has no logarithm.`);
  return `${name}(CASE WHEN ${x} > 0 THEN ${x} END)`;
}

export const logSql = sharing((sql, base, x) => {
  const above = logarithmSql(sql, 'log10', x, `${base} IS NOT NULL`);
  const below = logarithmSql(sql, 'log10', base, `${x} IS NOT NULL`);
  sql.failIf(`${base} = 1 AND ${x} IS NOT NULL`, reason`There is no logarithm in base 1.`);
  return `(${above} / NULLIF(${below}, 0) + 0)`;
});

export const powerSql = sharing((sql, x, y) =>
  finite(sql, `CASE WHEN ${x} = 0 AND ${y} < 0 THEN CAST('inf' AS DOUBLE) ELSE pow(${x}, ${y}) END`),
);
