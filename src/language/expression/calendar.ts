// Wall-clock dates in the Gregorian calendar, years 1 to 9999. Only Date's UTC methods are used: it is the calendar,
// never the clock or the zone.
import { Failure } from '../../common/failure.ts';

export interface DateFields {
  year: number;
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  microsecond: number;
}

export const MICROSECONDS = {
  day: 86_400_000_000n,
  hour: 3_600_000_000n,
  minute: 60_000_000n,
  second: 1_000_000n,
  millisecond: 1000n,
  microsecond: 1n,
} as const;

const START_OF_YEAR_1 = -62_135_596_800_000_000n;
const START_OF_YEAR_10000 = 253_402_300_800_000_000n;
const DAY_IN_MILLISECONDS = 86_400_000;

export function checkedDate(date: bigint | undefined): bigint {
  if (date !== undefined && date >= START_OF_YEAR_1 && date < START_OF_YEAR_10000) return date;
  throw new Failure('The date falls outside the years 1 to 9999.', 'Check the date, and the amount added to it.');
}

/** Rounds down to a multiple of `unit`, before 1970 too. */
export function floorTo(date: bigint, unit: bigint): bigint {
  const past = date % unit;
  return date - (past < 0n ? past + unit : past);
}

export function millisecondsOf(date: bigint): number {
  return Number(floorTo(date, 1000n) / 1000n);
}

/** Days since 1970-01-01. */
export function dayNumber(year: number, month: number, day: number): number {
  // Date.UTC would take the years 0 to 99 for 1900 to 1999.
  return new Date(0).setUTCFullYear(year, month - 1, day) / DAY_IN_MILLISECONDS;
}

export function daysInMonth(year: number, month: number): number {
  return dayNumber(year, month + 1, 1) - dayNumber(year, month, 1);
}

/** Sunday is 1. */
export function weekday({ year, month, day }: DateFields): number {
  return new Date(dayNumber(year, month, day) * DAY_IN_MILLISECONDS).getUTCDay() + 1;
}

export function fieldsOf(date: bigint): DateFields {
  const calendar = new Date(millisecondsOf(date));
  return {
    year: calendar.getUTCFullYear(),
    month: calendar.getUTCMonth() + 1,
    day: calendar.getUTCDate(),
    hour: calendar.getUTCHours(),
    minute: calendar.getUTCMinutes(),
    second: calendar.getUTCSeconds(),
    microsecond: Number(date - floorTo(date, MICROSECONDS.second)),
  };
}

const within = (value: number, least: number, most: number): boolean => value >= least && value <= most;

/** Undefined when there is no such date or time. */
export function dateOf({ year, month, day, hour, minute, second, microsecond }: DateFields): bigint | undefined {
  const isDay =
    within(year, 1, 9999) && within(month, 1, 12) && day >= 1 && (day <= 28 || day <= daysInMonth(year, month));
  const isTime =
    within(hour, 0, 23) && within(minute, 0, 59) && within(second, 0, 59) && within(microsecond, 0, 999_999);
  if (!isDay || !isTime) return undefined;
  const seconds = dayNumber(year, month, day) * 86_400 + hour * 3600 + minute * 60 + second;
  return BigInt(seconds) * MICROSECONDS.second + BigInt(microsecond);
}

/** PowerCenter's `RR`: the year with these last two digits, turning at 50. */
export function nearestYear(twoDigits: number, thisYear: number): number {
  const century = thisYear - (thisYear % 100);
  return century + twoDigits + (thisYear % 100 >= 50 ? 100 : 0) - (twoDigits >= 50 ? 100 : 0);
}

/** Digits after the point of a second, or undefined if they are finer than a microsecond. */
export function microsecondsOf(fraction: string): number | undefined {
  return /[1-9]/.test(fraction.slice(6)) ? undefined : Number(fraction.slice(0, 6).padEnd(6, '0'));
}
