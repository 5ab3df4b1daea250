// Arithmetic on dates by one of their parts, such as 'DD' or 'MM'.
import { Failure } from '../../../common/failure.ts';
import { checkedDate, type DateFields, dateOf, daysInMonth, fieldsOf, floorTo, MICROSECONDS } from '../calendar.ts';
import { MEASURES } from '../date-format.ts';
import { quoted, remembering } from '../limits.ts';

export type Part = 'year' | 'quarter' | 'month' | 'nanosecond' | keyof typeof MICROSECONDS;

const SPELLINGS: Record<Part, string[]> = {
  year: ['YYYY', 'YYY', 'YY', 'Y'],
  quarter: ['Q'],
  month: ['MM', 'MON', 'MONTH'],
  day: ['DD', 'D', 'DDD', 'DY', 'DAY'],
  hour: ['HH', 'HH12', 'HH24'],
  minute: ['MI'],
  second: ['SS'],
  millisecond: ['MS'],
  microsecond: ['US'],
  nanosecond: ['NS'],
};

export const MONTHS_IN = { year: 12, quarter: 3, month: 1 } as const;
export const countsMonths = (part: Part): part is keyof typeof MONTHS_IN => part in MONTHS_IN;
export const lengthOf = (part: Exclude<Part, keyof typeof MONTHS_IN>): bigint =>
  part === 'nanosecond' ? 1n : MICROSECONDS[part];

export const datePart = remembering((text): Part => {
  const part = (Object.keys(SPELLINGS) as Part[]).find((each) => SPELLINGS[each].includes(text.trim().toUpperCase()));
  if (part) return part;
  const choices = Object.values(SPELLINGS).map(([usual]) => usual);
  throw new Failure(`${quoted(text)} is not a part of a date.`, `Choose from: ${choices.join(', ')}.`);
});

export function wholeMicroseconds(nanoseconds: bigint): bigint {
  if (nanoseconds % 1000n === 0n) return nanoseconds / 1000n;
  throw new Failure(
    `A date holds microseconds, so it cannot keep ${nanoseconds} nanoseconds.`,
    'Use a multiple of 1000.',
  );
}

export function existingDate(fields: DateFields): bigint {
  const date = dateOf(fields);
  if (date !== undefined) return date;
  const parts = Object.entries(fields).map(([name, amount]) => `${name} ${amount}`);
  throw new Failure(`There is no date with ${parts.join(', ')}.`, 'Keep each part within its range.');
}

/** Keeps the day, or takes the month's last. */
function addMonths(date: bigint, amount: number): bigint {
  const fields = fieldsOf(date);
  const months = fields.year * 12 + fields.month - 1 + amount;
  const [year, month] = [Math.floor(months / 12), (months % 12) + 1];
  return checkedDate(
    dateOf(Object.assign(fields, { year, month, day: Math.min(fields.day, daysInMonth(year, month)) })),
  );
}

export function addToDate(date: bigint, partName: string, amount: bigint): bigint {
  const part = datePart(partName);
  if (countsMonths(part)) return addMonths(date, Number(amount) * MONTHS_IN[part]);
  return checkedDate(date + (part === 'nanosecond' ? wholeMicroseconds(amount) : amount * MICROSECONDS[part]));
}

export function truncateDate(date: bigint, partName = 'DD'): bigint {
  const part = datePart(partName);
  if (!countsMonths(part)) return floorTo(date, lengthOf(part));
  const fields = fieldsOf(floorTo(date, MICROSECONDS.day));
  return existingDate({ ...fields, month: fields.month - ((fields.month - 1) % MONTHS_IN[part]), day: 1 });
}

/** Up from noon, from the 16th, from the 16th of a quarter's second month, and from 1 July. */
export function roundDate(date: bigint, partName = 'DD'): bigint {
  const part = datePart(partName);
  if (!countsMonths(part)) return checkedDate(floorTo(date + lengthOf(part) / 2n, lengthOf(part)));
  const { month, day } = fieldsOf(date);
  const monthsPast = ((month - 1) % MONTHS_IN[part]) + (day >= 16 ? 0.5 : 0);
  return addMonths(truncateDate(date, partName), monthsPast >= MONTHS_IN[part] / 2 ? MONTHS_IN[part] : 0);
}

/** Days left over count as 1/31 of a month. Two last days of months are whole months apart. */
function monthsBetween(later: bigint, earlier: bigint): number {
  const [end, start] = [fieldsOf(later), fieldsOf(earlier)];
  const months = (end.year - start.year) * 12 + end.month - start.month;
  const bothLast = [end, start].every(({ year, month, day }) => day === daysInMonth(year, month));
  const timeOf = (date: bigint): number => Number(date - floorTo(date, MICROSECONDS.day));
  const days = (bothLast ? 0 : end.day - start.day) + (timeOf(later) - timeOf(earlier)) / Number(MICROSECONDS.day);
  return months + days / 31;
}

export function dateDifference(later: bigint, earlier: bigint, partName: string): number {
  const part = datePart(partName);
  if (countsMonths(part)) return monthsBetween(later, earlier) / MONTHS_IN[part];
  const apart = later - earlier;
  if (part === 'nanosecond') return Number(apart * 1000n);
  const unit = MICROSECONDS[part];
  // The whole units go apart, so that they stay exact over thousands of years.
  return Number(apart / unit) + Number(apart % unit) / Number(unit);
}

export function getDatePart(date: bigint, partName: string): number {
  return MEASURES[datePart(partName)](fieldsOf(date));
}

export function setDatePart(date: bigint, partName: string, amount: number): bigint {
  const part = datePart(partName);
  const fields = fieldsOf(date);
  if (part === 'quarter') return existingDate({ ...fields, month: amount * 3 - 2 + ((fields.month - 1) % 3) });
  if (part === 'millisecond') return existingDate({ ...fields, microsecond: amount * 1000 });
  if (part === 'nanosecond') return existingDate({ ...fields, microsecond: Number(wholeMicroseconds(BigInt(amount))) });
  return existingDate({ ...fields, [part]: amount });
}
