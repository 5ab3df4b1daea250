// Arithmetic on dates, in SQL.
import { MICROSECONDS } from '../calendar.ts';
import { countsMonths, datePart, lengthOf, MONTHS_IN, type Part } from '../functions/date-parts.ts';
import { constant, reason, type SqlCall, type SqlForm, sharing } from './call.ts';
import { measureSql } from './date-format.ts';
import { dateOfSql, type FieldsSql, inCalendar } from './date-parse.ts';
import type { Direction } from './rounding.ts';
import { cast, Sql } from './value.ts';

const DATETIME = { type: 'datetime' } as const;
const partOf = (name: Sql): Part => datePart(constant(name, 'string', 'part'));

/** Any amount past these leaves the calendar, and a far greater one would make DuckDB throw. */
const MOST_MONTHS = 120_000;
const MOST_MICROSECONDS = 400_000_000_000_000_000n;

function withinCalendar(sql: SqlCall, date: string, inputs: Sql[]): Sql {
  const because = reason`The date falls outside the years 1 to 9999, or is finer than a microsecond.`;
  return sql.required(new Sql(inCalendar(sql.name(date)), DATETIME), inputs, because);
}

const wholeMicroseconds = (nanoseconds: Sql): string =>
  `CASE WHEN ${nanoseconds} % 1000 = 0 THEN ${nanoseconds} // 1000 END`;

export const addToDateSql = sharing((sql, date, name, amount) => {
  const part = partOf(name);
  const upTo = (most: number | bigint): string => `CASE WHEN ${amount} BETWEEN -${most} AND ${most} THEN ${amount} END`;
  const interval = countsMonths(part)
    ? `to_months(CAST(${upTo(MOST_MONTHS)} * ${MONTHS_IN[part]} AS INTEGER))`
    : `to_microseconds(${part === 'nanosecond' ? wholeMicroseconds(amount) : `${upTo(MOST_MICROSECONDS / lengthOf(part))} * ${lengthOf(part)}`})`;
  return withinCalendar(sql, `${date} + ${interval}`, [date, amount]);
});

/** DuckDB's `date_trunc` rounds some parts toward 1970, and this always rounds down. */
function floorTo(microseconds: string, unit: bigint): string {
  return `make_timestamp(${microseconds} - (${microseconds} % ${unit} + ${unit}) % ${unit})`;
}

export function roundDateSql(sql: SqlCall, given: Sql, name: Sql | undefined, direction: Direction): Sql | string {
  const part = name ? partOf(name) : 'day';
  const date = sql.share(given);
  if (!countsMonths(part)) {
    const unit = lengthOf(part);
    if (direction === 'trunc') return floorTo(`epoch_us(${date})`, unit);
    return withinCalendar(sql, floorTo(`(epoch_us(${date}) + ${unit / 2n})`, unit), [date]);
  }
  const start = cast(`date_trunc('${part}', ${date})`, DATETIME);
  if (direction === 'trunc') return start;
  const months = MONTHS_IN[part];
  const halvesPast = `(month(${date}) - 1) % ${months} * 2 + CAST(day(${date}) >= 16 AS INTEGER)`;
  return withinCalendar(sql, `${start} + to_months(CASE WHEN ${halvesPast} >= ${months} THEN ${months} ELSE 0 END)`, [
    date,
  ]);
}

const timeOf = (date: Sql): string => `(epoch_us(${date}) - epoch_us(CAST(${date} AS DATE)))`;
const double = (whole: string | bigint | number): Sql => cast(String(whole), { type: 'double' });

export const dateDifferenceSql = sharing((sql, later, earlier, name) => {
  const part = partOf(name);
  if (countsMonths(part)) {
    const months = `(year(${later}) - year(${earlier})) * 12 + month(${later}) - month(${earlier})`;
    const bothLast = [later, earlier].map((date) => `CAST(${date} AS DATE) = last_day(${date})`).join(' AND ');
    const wholeDays = `CASE WHEN ${bothLast} THEN 0 ELSE day(${later}) - day(${earlier}) END`;
    const days = `${double(wholeDays)} + ${double(`${timeOf(later)} - ${timeOf(earlier)}`)} / ${double(MICROSECONDS.day)}`;
    return `((${double(months)} + (${days}) / 31) / ${MONTHS_IN[part]})`;
  }
  const apart = sql.name(`(epoch_us(${later}) - epoch_us(${earlier}))`);
  if (part === 'nanosecond') return double(`${apart} || '000'`);
  const unit = MICROSECONDS[part];
  return `(${double(`${apart} // ${unit}`)} + ${double(`${apart} % ${unit}`)} / ${double(unit)})`;
});

export const getDatePartSql: SqlForm = (_, date, name) =>
  cast(measureSql(partOf(name), date), { type: 'integer', precision: 9 });

function existingDate(sql: SqlCall, fields: FieldsSql, inputs: Sql[]): Sql {
  return sql.required(new Sql(dateOfSql(sql, fields), DATETIME), inputs, reason`There is no date with these parts.`);
}

export const setDatePartSql = sharing((sql, date, name, amount) => {
  const part = partOf(name);
  const names = ['year', 'month', 'day', 'hour', 'minute', 'second', 'microsecond'] as const;
  const fields = Object.fromEntries(names.map((field) => [field, measureSql(field, date)])) as FieldsSql;
  const wide = cast(amount, { type: 'bigint' });
  if (part === 'quarter') fields.month = `${wide} * 3 - 2 + (month(${date}) - 1) % 3`;
  else if (part === 'millisecond') fields.microsecond = `${wide} * 1000`;
  else if (part === 'nanosecond') fields.microsecond = wholeMicroseconds(amount);
  else fields[part] = amount.text;
  return existingDate(sql, fields, [date, amount]);
});

export const lastDaySql = sharing((_, date) => `(last_day(${date}) + to_microseconds(${timeOf(date)}))`);

export const makeDateSql = sharing((sql, ...args) => {
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = args.map(String);
  const microsecond = args[6] ? wholeMicroseconds(args[6]) : 0;
  return existingDate(sql, { year, month, day, hour, minute, second, microsecond }, args);
});
