// Dates as text with no format given: ISO 8601, and the spellings of PowerCenter's parameter files.
import { Failure } from '../../common/failure.ts';
import { dateOf, floorTo, MICROSECONDS, microsecondsOf, millisecondsOf, nearestYear } from './calendar.ts';
import { quoted } from './limits.ts';
import { instantOfWallClock, offsetOfWallClock, readOffset, wallClockAt } from './time-zone.ts';

export const ISO =
  /^(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)(?:[T ](?<hour>\d\d):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)? ?(?<zone>Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d(?::[0-5]\d)?)?)?)?$/i;
export const MONTH_FIRST =
  /^(?<month>\d\d?)[-/\\:. ](?<day>\d\d?)[-/\\:. ](?<year>\d{4}|\d\d)(?:[-/\\:. ](?<hour>\d\d?)[-/\\:. ](?<minute>\d\d)(?:[-/\\:. ](?<second>\d\d)(?:[-/\\:. ](?<fraction>\d+))?)?)?$/;

/** A stored value must not change its meaning with the day on which it is read: 50 is 1950, and 49 is 2049. */
const YEAR_FOR_TWO_DIGITS = 2000;

interface WrittenDate {
  date: bigint;
  offset: bigint | undefined;
}

function scan(text: string): WrittenDate | undefined {
  const parts = (ISO.exec(text.trim()) ?? MONTH_FIRST.exec(text.trim()))?.groups;
  if (!parts) return undefined;
  const date = dateOf({
    year: parts.year?.length === 2 ? nearestYear(Number(parts.year), YEAR_FOR_TWO_DIGITS) : Number(parts.year),
    month: Number(parts.month),
    day: Number(parts.day),
    hour: Number(parts.hour ?? 0),
    minute: Number(parts.minute ?? 0),
    second: Number(parts.second ?? 0),
    microsecond: microsecondsOf(parts.fraction ?? '') ?? Number.NaN,
  });
  return date === undefined ? undefined : { date, offset: parts.zone ? readOffset(parts.zone) : undefined };
}

function scanOrFail(text: string): WrittenDate {
  const written = scan(text);
  if (written) return written;
  throw new Failure(
    `${quoted(text)} is not a date.`,
    'Write 2024-01-31, 2024-01-31T18:30:00Z or 01/31/2024 18:30:00 (month first), with at most six decimals.',
  );
}

export function isDateText(text: string, spellings: 'iso' | 'any'): boolean {
  return (spellings === 'any' || ISO.test(text.trim())) && scan(text) !== undefined;
}

/** The wall clock in `timeZone`. */
export function readDate(text: string, timeZone: string): bigint {
  const { date, offset } = scanOrFail(text);
  return offset === undefined ? date : wallClockAt(date - offset, timeZone);
}

/** An offset in the text is honoured, so the hour that occurs twice in autumn keeps its two meanings. */
export function readInstant(text: string, timeZone: string): bigint {
  const { date, offset } = scanOrFail(text);
  return offset === undefined ? instantOfWallClock(date, timeZone) : date - offset;
}

/** ISO 8601. It has no offset for a time that the clocks skip, nor for the odd seconds of local mean time. */
export function writeDate(date: bigint, offset: bigint | undefined): string {
  const extra = date - floorTo(date, MICROSECONDS.millisecond);
  const clock =
    new Date(millisecondsOf(date)).toISOString().slice(0, -1) + (extra ? String(extra).padStart(3, '0') : '');
  if (offset === undefined || offset % MICROSECONDS.minute !== 0n) return clock;
  if (offset === 0n) return `${clock}Z`;
  const size = new Date(Math.abs(millisecondsOf(offset))).toISOString().slice(11, 16);
  return `${clock}${offset < 0n ? '-' : '+'}${size}`;
}

export function writeWallClock(date: bigint, timeZone: string): string {
  return writeDate(date, offsetOfWallClock(date, timeZone));
}
