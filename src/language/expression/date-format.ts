// PowerCenter's date formats: what each element prints, and what it reads.
import { Failure } from '../../common/failure.ts';
import { type DateFields, dayNumber, fieldsOf, weekday } from './calendar.ts';
import { quoted, remembering, requireRoom } from './limits.ts';

export const DEFAULT_DATE_FORMAT = 'MM/DD/YYYY HH24:MI:SS.US';

const LONGEST_FORMAT = 1000;
const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const abbreviated = (names: string[]): string[] => names.map((name) => name.slice(0, 3));

export const JULIAN_DAY_OF_1970 = 2_440_588;

/** A number that can be taken from a date. */
export const MEASURES = {
  year: ({ year }) => year,
  yearOfMillennium: ({ year }) => year % 1000,
  yearOfCentury: ({ year }) => year % 100,
  nearestYear: ({ year }) => year % 100,
  yearOfDecade: ({ year }) => year % 10,
  quarter: ({ month }) => Math.ceil(month / 3),
  month: ({ month }) => month,
  weekOfYear: (fields): number => Math.ceil(MEASURES.dayOfYear(fields) / 7),
  weekOfMonth: ({ day }) => Math.ceil(day / 7),
  julianDay: ({ year, month, day }) => dayNumber(year, month, day) + JULIAN_DAY_OF_1970,
  dayOfYear: ({ year, month, day }) => dayNumber(year, month, day) - dayNumber(year, 1, 0),
  day: ({ day }) => day,
  weekday,
  halfOfDay: ({ hour }) => (hour < 12 ? 1 : 2),
  hour: ({ hour }) => hour,
  hourOfHalf: ({ hour }) => hour % 12 || 12,
  minute: ({ minute }) => minute,
  second: ({ second }) => second,
  secondOfDay: ({ hour, minute, second }) => hour * 3600 + minute * 60 + second,
  millisecond: ({ microsecond }) => Math.floor(microsecond / 1000),
  microsecond: ({ microsecond }) => microsecond,
  nanosecond: ({ microsecond }) => microsecond * 1000,
} satisfies Record<string, (fields: DateFields) => number>;

export type Measure = keyof typeof MEASURES;

/** A measure, spelt as so many digits or as one of these names, the first of which is 1. */
export type Element = [measure: Measure, spelling: number | string[]];

/** Each stands before those that it starts with. */
const ELEMENTS: Record<string, Element> = {
  YYYY: ['year', 4],
  YYY: ['yearOfMillennium', 3],
  YY: ['yearOfCentury', 2],
  Y: ['yearOfDecade', 1],
  RRRR: ['year', 4],
  RR: ['nearestYear', 2],
  Q: ['quarter', 1],
  MONTH: ['month', MONTHS],
  MON: ['month', abbreviated(MONTHS)],
  MM: ['month', 2],
  WW: ['weekOfYear', 2],
  W: ['weekOfMonth', 1],
  J: ['julianDay', 7],
  DDD: ['dayOfYear', 3],
  DD: ['day', 2],
  DAY: ['weekday', DAYS],
  DY: ['weekday', abbreviated(DAYS)],
  D: ['weekday', 1],
  AM: ['halfOfDay', ['AM', 'PM']],
  PM: ['halfOfDay', ['AM', 'PM']],
  'A.M.': ['halfOfDay', ['A.M.', 'P.M.']],
  'P.M.': ['halfOfDay', ['A.M.', 'P.M.']],
  HH24: ['hour', 2],
  HH12: ['hourOfHalf', 2],
  HH: ['hourOfHalf', 2],
  MI: ['minute', 2],
  SSSSS: ['secondOfDay', 5],
  SS: ['second', 2],
  MS: ['millisecond', 3],
  US: ['microsecond', 6],
  NS: ['nanosecond', 9],
};

/** Elements, and the literal text between them. */
export const formatParts = remembering((format): (Element | string)[] => {
  if (format.length > LONGEST_FORMAT)
    throw new Failure('The date format is longer than 1,000 characters.', 'Check the order of the arguments.');
  const names = Object.keys(ELEMENTS);
  const token = new RegExp(`"([^"]*)"|(${names.join('|').replaceAll('.', '\\.')})|([^a-z\\d"]+)|.`, 'gis');
  return Array.from(format.matchAll(token), ({ 1: inQuotes, 2: name = '', 3: separator, index }) => {
    const part = inQuotes ?? separator ?? ELEMENTS[name.toUpperCase()];
    if (part !== undefined) return part;
    throw new Failure(
      `The date format ${quoted(format)} cannot be read from ${quoted(format.slice(index))} on.`,
      `Put literal text in double quotes, as in YYYY-MM-DD"T"HH24:MI:SS. The elements are ${names.join(', ')}.`,
    );
  });
});

export function formatDate(date: bigint, format: string): string {
  const fields = fieldsOf(date);
  let text = '';
  for (const part of formatParts(format)) {
    if (typeof part === 'string') text += part;
    else {
      const [measure, spelling] = part;
      const amount = MEASURES[measure](fields);
      text += typeof spelling === 'number' ? String(amount).padStart(spelling, '0') : spelling[amount - 1];
    }
  }
  requireRoom(text.length);
  return text;
}
