import { daysInMonth, fieldsOf } from '../calendar.ts';
import { orderOf } from '../comparison.ts';
import { type Context, type FunctionDeclaration, strict } from '../declaration.ts';
import { sharing } from '../sql/call.ts';
import {
  addToDateSql,
  dateDifferenceSql,
  getDatePartSql,
  lastDaySql,
  makeDateSql,
  setDatePartSql,
} from '../sql/dates.ts';
import { wallClockAt } from '../time-zone.ts';
import {
  addToDate,
  dateDifference,
  datePart,
  existingDate,
  getDatePart,
  setDatePart,
  truncateDate,
  wholeMicroseconds,
} from './date-parts.ts';

function currentDate(this: Context, precision = 'US'): bigint {
  return truncateDate(wallClockAt(BigInt(this.now) * 1000n, this.timeZone), precision);
}

function lastDay(date: bigint): bigint {
  const fields = fieldsOf(date);
  return existingDate({ ...fields, day: daysInMonth(fields.year, fields.month) });
}

function makeDate(year: number, month: number, day: number, hour = 0, minute = 0, second = 0, nanosecond = 0n): bigint {
  return existingDate({ year, month, day, hour, minute, second, microsecond: Number(wholeMicroseconds(nanosecond)) });
}

/** With a constant part or none, the time is computed once and needs no SQL form. */
const CLOCK_SQL = { reason: 'Its part changes from row to row.' };

export const dateFunctions: FunctionDeclaration[] = [
  {
    name: 'SYSDATE',
    signature: 'SYSDATE',
    summary: "The current date and time, in the workflow's time zone.",
    example: { expression: "SYSDATE > TO_DATE('2000-01-01')", result: '1' },
    forms: () => [strict([], 'datetime', currentDate)],
    sql: CLOCK_SQL,
  },
  {
    name: 'SYSTIMESTAMP',
    signature: 'SYSTIMESTAMP([part])',
    summary: "The current date and time, cut to a part such as 'SS' or 'MS'.",
    example: { expression: "GET_DATE_PART(SYSTIMESTAMP('SS'), 'MS')", result: '0' },
    forms: () => [strict(['string?'], 'datetime', currentDate, { 0: datePart })],
    sql: CLOCK_SQL,
  },
  {
    name: 'ADD_TO_DATE',
    signature: 'ADD_TO_DATE(date, part, amount)',
    summary: "The date moved by a whole number of parts. A day that the new month lacks becomes that month's last.",
    example: { expression: "ADD_TO_DATE('2024-01-31', 'MM', 1)", result: '2024-02-29T00:00:00.000Z' },
    forms: () => [strict(['datetime', 'string', 'bigint'], 'datetime', addToDate, { 1: datePart })],
    sql: addToDateSql,
  },
  {
    name: 'DATE_DIFF',
    signature: 'DATE_DIFF(a, b, part)',
    summary: '`a` minus `b` in parts, with a fraction. Days left over count as 1/31 of a month.',
    example: { expression: "DATE_DIFF('2024-01-02 12:00', '2024-01-01', 'DD')", result: '1.5' },
    forms: () => [strict(['datetime', 'datetime', 'string'], 'double', dateDifference, { 2: datePart })],
    sql: dateDifferenceSql,
  },
  {
    name: 'DATE_COMPARE',
    signature: 'DATE_COMPARE(a, b)',
    summary: '-1 if `a` is earlier than `b`, 0 if they are equal, and 1 if it is later.',
    example: { expression: "DATE_COMPARE('2024-01-01', '2024-06-01')", result: '-1' },
    forms: () => [strict(['datetime', 'datetime'], 'integer', orderOf('datetime'))],
    sql: sharing((_, a, b) => `(CAST(${a} > ${b} AS INTEGER) - CAST(${a} < ${b} AS INTEGER))`),
  },
  {
    name: 'GET_DATE_PART',
    signature: 'GET_DATE_PART(date, part)',
    summary: 'One part of the date. Every spelling of the day is the day of the month, and hours run from 0 to 23.',
    example: { expression: "GET_DATE_PART('2024-03-15', 'MM')", result: '3' },
    forms: () => [strict(['datetime', 'string'], 'integer', getDatePart, { 1: datePart })],
    sql: getDatePartSql,
  },
  {
    name: 'SET_DATE_PART',
    signature: 'SET_DATE_PART(date, part, value)',
    summary: 'The date with one part replaced. A date that does not exist is an error.',
    example: { expression: "SET_DATE_PART('2024-03-15', 'DD', 1)", result: '2024-03-01T00:00:00.000Z' },
    forms: () => [strict(['datetime', 'string', 'integer'], 'datetime', setDatePart, { 1: datePart })],
    sql: setDatePartSql,
  },
  {
    name: 'LAST_DAY',
    signature: 'LAST_DAY(date)',
    summary: "The last day of the date's month, at the same time of day.",
    example: { expression: "LAST_DAY('2024-02-10 08:00')", result: '2024-02-29T08:00:00.000Z' },
    forms: () => [strict(['datetime'], 'datetime', lastDay)],
    sql: lastDaySql,
  },
  {
    name: 'MAKE_DATE_TIME',
    signature: 'MAKE_DATE_TIME(year, month, day [, hour [, minute [, second [, nanosecond]]]])',
    summary: 'The date with these parts.',
    example: { expression: 'MAKE_DATE_TIME(2024, 1, 31, 18, 30)', result: '2024-01-31T18:30:00.000Z' },
    forms: () => [
      strict(['integer', 'integer', 'integer', 'integer?', 'integer?', 'integer?', 'bigint?'], 'datetime', makeDate),
    ],
    sql: makeDateSql,
  },
];
