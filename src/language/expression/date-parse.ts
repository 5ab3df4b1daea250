// Reads text by a date format.
import { Failure } from '../../common/failure.ts';
import { type DateFields, dateOf, dayNumber, fieldsOf, MICROSECONDS, nearestYear } from './calendar.ts';
import { type Element, formatParts, JULIAN_DAY_OF_1970, MEASURES, type Measure } from './date-format.ts';
import { isDateText, readDate } from './date-text.ts';
import type { Context } from './declaration.ts';
import { quoted, remembering } from './limits.ts';
import { wallClockAt } from './time-zone.ts';

type Found = Partial<Record<Measure, number>>;

const YEARS: Measure[] = ['year', 'yearOfMillennium', 'yearOfCentury', 'nearestYear'];
export const FRACTIONS: Measure[] = ['millisecond', 'microsecond', 'nanosecond'];

/** A number may drop its leading zero only between separators, so that 2020120 does not pass for YYYYMMDD. */
function patternOf([measure, spelling]: Element, standsAlone: boolean): string {
  if (typeof spelling !== 'number') return `(${spelling.join('|').replaceAll('.', '\\.')})`;
  return standsAlone && !YEARS.includes(measure) ? `(\\d{1,${spelling}})(?!\\d)` : `(\\d{${spelling}})`;
}

/** A pattern for each part of the format. An element's has one group. */
export function partPatterns(format: string): [string, Element | undefined][] {
  const parts = formatParts(format.trim());
  const isDigits = (index: number): boolean => typeof parts[index]?.[1] === 'number';
  return parts.map((part, index) => {
    if (typeof part !== 'string') {
      return [patternOf(part, !isDigits(index - 1) && !isDigits(index + 1)), part];
    }
    // Any separator stands for any other, but letters and digits must be themselves.
    return [part.replace(/[^a-z\d]/gi, '[^a-z\\d]'), undefined];
  });
}

/** Each part can match in only one way, so nothing backtracks. */
const scannerOf = remembering((format): [RegExp, Element[]] => {
  const parts = partPatterns(format);
  const pattern = new RegExp(`^${parts.map(([source]) => source).join('')}$`, 'i');
  return [pattern, parts.flatMap(([, element]) => (element ? [element] : []))];
});

function amountOf(written: string, [measure, spelling]: Element): number {
  if (typeof spelling !== 'number')
    return spelling.findIndex((name) => name.toUpperCase() === written.toUpperCase()) + 1;
  return Number(written.length < spelling && FRACTIONS.includes(measure) ? written.padEnd(spelling, '0') : written);
}

function yearOf(found: Found, context: Context): number {
  if (found.year !== undefined) return found.year;
  const { year } = fieldsOf(wallClockAt(BigInt(context.now) * 1000n, context.timeZone));
  if (found.nearestYear !== undefined) return nearestYear(found.nearestYear, year);
  if (found.yearOfMillennium !== undefined) return year - (year % 1000) + found.yearOfMillennium;
  if (found.yearOfCentury !== undefined) return year - (year % 100) + found.yearOfCentury;
  return found.yearOfDecade === undefined ? year : year - (year % 10) + found.yearOfDecade;
}

function dayOf(found: Found, context: Context): Pick<DateFields, 'year' | 'month' | 'day'> {
  if (found.julianDay !== undefined) return fieldsOf(BigInt(found.julianDay - JULIAN_DAY_OF_1970) * MICROSECONDS.day);
  const year = yearOf(found, context);
  if (found.dayOfYear === undefined)
    return { year, month: found.month ?? (found.quarter ?? 1) * 3 - 2, day: found.day ?? 1 };
  const { month, day } = fieldsOf(BigInt(dayNumber(year, 1, found.dayOfYear)) * MICROSECONDS.day);
  return { year, month, day };
}

function fieldsFrom(found: Found, context: Context): DateFields {
  const { year, month, day } = dayOf(found, context);
  const { secondOfDay = 0, hourOfHalf, halfOfDay, nanosecond } = found;
  // With no AM or PM, 12 is noon.
  const clockHour = hourOfHalf !== undefined && halfOfDay ? (hourOfHalf % 12) + (halfOfDay - 1) * 12 : hourOfHalf;
  return {
    year,
    month,
    day,
    hour: found.hour ?? clockHour ?? Math.floor(secondOfDay / 3600),
    minute: found.minute ?? Math.floor(secondOfDay / 60) % 60,
    second: found.second ?? secondOfDay % 60,
    microsecond:
      found.microsecond ?? (nanosecond === undefined ? (found.millisecond ?? 0) * 1000 : Math.floor(nanosecond / 1000)),
  };
}

/** Undefined when the text does not fit. With no format, it tries the session's, then the standard spellings. */
export function tryParseDate(text: string, format: string | undefined, context: Context): bigint | undefined {
  if (format === undefined) {
    const date = context.dateFormat === undefined ? undefined : tryParseDate(text, context.dateFormat, context);
    // Beside a session's own format, which may put the day first, only ISO 8601 is beyond doubt.
    const spellings = context.dateFormat === undefined ? 'any' : 'iso';
    return date ?? (isDateText(text, spellings) ? readDate(text, context.timeZone) : undefined);
  }
  const [pattern, elements] = scannerOf(format);
  const match = pattern.exec(text.trim());
  if (!match) return undefined;
  const found: Found = {};
  const amounts = elements.map((element, index) => {
    found[element[0]] = amountOf(match[index + 1] as string, element);
    return found[element[0]];
  });
  const fields = fieldsFrom(found, context);
  // All that was written must be true of the result. That refuses a wrong weekday, day 366 of 2023 and 13 PM.
  return elements.every(([measure], index) => MEASURES[measure](fields) === amounts[index])
    ? dateOf(fields)
    : undefined;
}

export function parseDate(text: string, format: string | undefined, context: Context): bigint {
  const date = tryParseDate(text, format, context);
  if (date !== undefined) return date;
  const expected = format ?? context.dateFormat;
  if (expected === undefined) return readDate(text, context.timeZone);
  throw new Failure(
    `${quoted(text)} is not a date in the format ${quoted(expected)}.`,
    'Correct the value or the format, or test it first with IS_DATE.',
  );
}
