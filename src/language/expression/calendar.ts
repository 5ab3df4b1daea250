// Wall-clock dates in the Gregorian calendar, years 1 to 9999.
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
/** From the day before 1 March of the year 0. */
const DAYS_BEFORE_1970 = 719_469;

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
  // Years are counted from March, which puts the leap day last.
  const months = year * 12 + month - 3;
  const years = Math.floor(months / 12);
  const leapDays = Math.floor(years / 4) - Math.floor(years / 100) + Math.floor(years / 400);
  return years * 365 + leapDays + Math.floor(((months - years * 12) * 153 + 2) / 5) + day - DAYS_BEFORE_1970;
}

export function daysInMonth(year: number, month: number): number {
  return dayNumber(year, month + 1, 1) - dayNumber(year, month, 1);
}

/** Sunday is 1. */
export function weekday({ year, month, day }: DateFields): number {
  return ((((dayNumber(year, month, day) + 4) % 7) + 7) % 7) + 1;
}

export function fieldsOf(date: bigint): DateFields {
  const sinceYear1 = date - START_OF_YEAR_1;
  const time = Number(sinceYear1 % MICROSECONDS.day);
  const days = Number(sinceYear1 / MICROSECONDS.day) + dayNumber(1, 1, 1);
  const guess = Math.floor((days + DAYS_BEFORE_1970 + 1) / 365.2425);
  const years = dayNumber(guess, 3, 1) > days ? guess - 1 : guess;
  const sinceMarch = days - dayNumber(years, 3, 1);
  const months = Math.floor((sinceMarch * 5 + 2) / 153);
  const seconds = Math.floor(time / 1e6);
  return {
    year: months < 10 ? years : years + 1,
    month: ((months + 2) % 12) + 1,
    day: sinceMarch - Math.floor((months * 153 + 2) / 5) + 1,
    hour: Math.floor(seconds / 3600),
    minute: Math.floor(seconds / 60) % 60,
    second: seconds % 60,
    microsecond: time - seconds * 1e6,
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
