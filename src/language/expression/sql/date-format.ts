// Dates to text, in SQL.
import { type Element, formatParts, JULIAN_DAY_OF_1970, type Measure } from '../date-format.ts';
import type { SqlCall } from './call.ts';
import { type Sql, textLiteral } from './value.ts';

/** Each writes `@` for the date. */
const MEASURES: Record<Measure, string> = {
  year: 'year(@)',
  yearOfMillennium: 'year(@) % 1000',
  yearOfCentury: 'year(@) % 100',
  nearestYear: 'year(@) % 100',
  yearOfDecade: 'year(@) % 10',
  quarter: 'quarter(@)',
  month: 'month(@)',
  weekOfYear: '(dayofyear(@) + 6) // 7',
  weekOfMonth: '(day(@) + 6) // 7',
  julianDay: `CAST(@ AS DATE) - DATE '1970-01-01' + ${JULIAN_DAY_OF_1970}`,
  dayOfYear: 'dayofyear(@)',
  day: 'day(@)',
  weekday: 'dayofweek(@) + 1',
  halfOfDay: 'hour(@) // 12 + 1',
  hour: 'hour(@)',
  hourOfHalf: '(hour(@) + 11) % 12 + 1',
  minute: 'minute(@)',
  second: 'second(@)',
  secondOfDay: 'hour(@) * 3600 + minute(@) * 60 + second(@)',
  millisecond: 'millisecond(@) % 1000',
  microsecond: 'microsecond(@) % 1000000',
  nanosecond: 'microsecond(@) % 1000000 * 1000',
};

export const measureSql = (measure: Measure, date: Sql | string): string =>
  `(${MEASURES[measure].split('@').join(`${date}`)})`;

const SPECIFIERS: Partial<Record<Measure, string>> = {
  year: '%Y',
  month: '%m',
  day: '%d',
  hour: '%H',
  minute: '%M',
  second: '%S',
  microsecond: '%f',
};

/** How strftime and strptime write a part of a format, if they can. */
export function specifierOf(part: Element | string): string | undefined {
  if (typeof part === 'string') return part.replaceAll('%', '%%');
  return typeof part[1] === 'number' ? SPECIFIERS[part[0]] : undefined;
}

export const listSql = (names: string[]): string => `[${names.map(textLiteral).join(', ')}]`;

export function formatDateSql(sql: SqlCall, given: Sql, format: string): string {
  const parts = formatParts(format);
  const specifiers = parts.map(specifierOf);
  if (parts.some(Array.isArray) && !specifiers.includes(undefined))
    return `strftime(${given}, ${textLiteral(specifiers.join(''))})`;
  const date = sql.share(given);
  const pieces = parts.map((part) => {
    if (typeof part === 'string') return textLiteral(part);
    const [measure, spelling] = part;
    const amount = measureSql(measure, date);
    return typeof spelling === 'number'
      ? `lpad(CAST(${amount} AS VARCHAR), ${spelling}, '0')`
      : `${listSql(spelling)}[${amount}]`;
  });
  return `CASE WHEN ${date} IS NOT NULL THEN concat(${pieces.join(', ') || "''"}) END`;
}
