// Text to dates, in SQL. Text in the format's exact shape goes to strptime; the rest is taken apart by a pattern.
import { type DateFields, fieldsOf, nearestYear } from '../calendar.ts';
import { type Element, formatParts, JULIAN_DAY_OF_1970, type Measure } from '../date-format.ts';
import { FRACTIONS, partPatterns } from '../date-parse.ts';
import { ISO, MONTH_FIRST, YEAR_FOR_TWO_DIGITS } from '../date-text.ts';
import { wallClockAt } from '../time-zone.ts';
import { reason, type SqlCall } from './call.ts';
import { listSql, measureSql, specifierOf } from './date-format.ts';
import { BLANKS } from './number-text.ts';
import { quoteText, Sql } from './value.ts';

export type FieldsSql = Record<keyof DateFields, string | number>;

/** NULL where there is no such date or time. */
export function dateOfSql(sql: SqlCall, fields: FieldsSql): string {
  const named = (field: keyof DateFields): string => sql.name(String(fields[field]));
  const [year, month, day] = [named('year'), named('month'), named('day')];
  const clock = [
    [named('hour'), 23],
    [named('minute'), 59],
    [named('second'), 59],
    [named('microsecond'), 999_999],
  ] as const;
  const ranges = [
    `${year} BETWEEN 1 AND 9999`,
    `${month} BETWEEN 1 AND 12`,
    ...clock.map(([field, most]) => `${field} BETWEEN 0 AND ${most}`),
  ];
  const time = clock.reduce((total, [field, most]) => `(${total} * ${most + 1} + ${field})`, 'CAST(0 AS BIGINT)');
  const date = `make_date(${year}, ${month}, ${day}) + to_microseconds(${time})`;
  const exists = `${day} BETWEEN 1 AND day(last_day(make_date(${year}, ${month}, 1)))`;
  return `CASE WHEN ${ranges.join(' AND ')} THEN CASE WHEN ${exists} THEN ${date} END END`;
}

export const inCalendar = (date: string): string =>
  `CASE WHEN ${date} >= TIMESTAMP '0001-01-01' AND ${date} < TIMESTAMP '10000-01-01' THEN ${date} END`;

/** Undefined where strptime cannot read the format as the language does. */
function exactShape(sql: SqlCall, text: Sql, format: string): string | undefined {
  const parts = formatParts(format.trim());
  const specifiers = parts.map(specifierOf);
  const elements = specifiers.filter((_, index) => typeof parts[index] !== 'string');
  const shape = parts.map((part) => (typeof part === 'string' ? part : '[0-9]'.repeat(Number(part[1]) || 0)));
  const isPlain = parts.every((part) => typeof part !== 'string' || /^[-/:. T]$/.test(part));
  if (!isPlain || !elements.includes('%Y') || elements.includes(undefined) || new Set(elements).size < elements.length)
    return undefined;
  const read = `try_strptime(${text}, ${quoteText(specifiers.join(''))})`;
  return inCalendar(sql.name(`CASE WHEN ${text} GLOB ${quoteText(shape.join(''))} THEN ${read} END`));
}

/** A struct of the pattern's groups, or NULL where the text does not match or is `settled` already. */
function groupsOf(sql: SqlCall, text: Sql, pattern: string, names: string[], settled: string): string {
  const whole = quoteText(`(?i)^${BLANKS}${pattern}${BLANKS}$`);
  const groups = `regexp_extract(${text}, ${whole}, ${listSql(names)})`;
  return sql.name(`CASE WHEN ${settled} IS NULL AND regexp_matches(${text}, ${whole}) THEN ${groups} END`);
}

function twoDigitYear(digits: string, thisYear: number): string {
  return `(${digits} + CASE WHEN ${digits} < 50 THEN ${nearestYear(0, thisYear)} ELSE ${nearestYear(50, thisYear) - 50} END)`;
}

type Found = Partial<Record<Measure, string>>;

function yearOf(found: Found, { context }: SqlCall): string {
  if (found.year) return found.year;
  const { year } = fieldsOf(wallClockAt(BigInt(context.now) * 1000n, context.timeZone));
  if (found.nearestYear) return twoDigitYear(found.nearestYear, year);
  if (found.yearOfMillennium) return `(${year - (year % 1000)} + ${found.yearOfMillennium})`;
  if (found.yearOfCentury) return `(${year - (year % 100)} + ${found.yearOfCentury})`;
  return found.yearOfDecade ? `(${year - (year % 10)} + ${found.yearOfDecade})` : String(year);
}

function dayOf(found: Found, sql: SqlCall): Pick<FieldsSql, 'year' | 'month' | 'day'> {
  const year = yearOf(found, sql);
  if (!found.julianDay && !found.dayOfYear) {
    return { year, month: found.month ?? (found.quarter ? `${found.quarter} * 3 - 2` : 1), day: found.day ?? 1 };
  }
  const date = sql.name(
    found.julianDay
      ? `DATE '1970-01-01' + (${found.julianDay} - ${JULIAN_DAY_OF_1970})`
      : `make_date(${year}, 1, 1) + (${found.dayOfYear} - 1)`,
  );
  return { year: found.julianDay ? `year(${date})` : year, month: `month(${date})`, day: `day(${date})` };
}

function fieldsFrom(found: Found, sql: SqlCall): FieldsSql {
  const { secondOfDay, hourOfHalf, halfOfDay, nanosecond, millisecond } = found;
  const clockHour = hourOfHalf && halfOfDay ? `${hourOfHalf} % 12 + (${halfOfDay} - 1) * 12` : hourOfHalf;
  return {
    ...dayOf(found, sql),
    hour: found.hour ?? clockHour ?? (secondOfDay ? `${secondOfDay} // 3600` : 0),
    minute: found.minute ?? (secondOfDay ? `${secondOfDay} // 60 % 60` : 0),
    second: found.second ?? (secondOfDay ? `${secondOfDay} % 60` : 0),
    microsecond:
      found.microsecond ?? (nanosecond ? `${nanosecond} // 1000` : millisecond ? `${millisecond} * 1000` : 0),
  };
}

function amountOf(written: string, [measure, spelling]: Element): string {
  if (typeof spelling !== 'number')
    return `list_position(${listSql(spelling.map((name) => name.toLowerCase()))}, lower(${written}))`;
  return `TRY_CAST(${FRACTIONS.includes(measure) ? `rpad(${written}, ${spelling}, '0')` : written} AS INTEGER)`;
}

function byFormat(sql: SqlCall, text: Sql, format: string): string {
  const quick = sql.name(exactShape(sql, text, format) ?? 'NULL');
  const parts = partPatterns(format);
  // RE2 has no look-ahead, and needs none: what follows such a number is never a digit.
  const pattern = parts.map(([source]) =>
    source.replace('(?!\\d)', '').replaceAll('[^a-z\\d]', '[^a-z\\d\\x{10000}-\\x{10FFFF}]'),
  );
  const elements = parts.flatMap(([, element]) => (element ? [element] : []));
  const groups = groupsOf(
    sql,
    text,
    `()${pattern.join('')}`,
    ['start', ...elements.map((_, index) => `g${index}`)],
    quick,
  );
  const amounts = elements.map(
    (element, index) => [element[0], sql.name(amountOf(`${groups}.g${index}`, element))] as const,
  );
  const date = sql.name(dateOfSql(sql, fieldsFrom(Object.fromEntries(amounts), sql)));
  const agrees = amounts.map(([measure, amount]) => `${measureSql(measure, date)} = ${amount}`);
  return `COALESCE(${quick}, CASE WHEN ${[`${groups} IS NOT NULL`, ...agrees].join(' AND ')} THEN ${date} END)`;
}

/** One of the spellings that need no format. */
function bySpelling(sql: SqlCall, text: Sql, spelling: RegExp, settled: string): string {
  const names = Array.from(spelling.source.matchAll(/\(\?<(\w+)>/g), ([, name]) => name as string);
  const groups = groupsOf(sql, text, spelling.source.slice(1, -1).replace(/\?<\w+>/g, ''), names, settled);
  const number = (text: string): string => `TRY_CAST('0' || ${text} AS INTEGER)`;
  const field = (name: string): string => number(`${groups}."${name}"`);
  const fraction = `${groups}.fraction`;
  const date = dateOfSql(sql, {
    year: `CASE WHEN strlen(${groups}."year") = 2 THEN ${twoDigitYear(field('year'), YEAR_FOR_TWO_DIGITS)} ELSE ${field('year')} END`,
    month: field('month'),
    day: field('day'),
    hour: field('hour'),
    minute: field('minute'),
    second: field('second'),
    microsecond: `CASE WHEN strlen(rtrim(${fraction}, '0')) <= 6 THEN ${number(`rpad(${fraction}, 6, '0')`)} END`,
  });
  if (!names.includes('zone')) return date;
  const [written, zone] = [sql.name(date), sql.name(`replace(${groups}."zone", ':', '')`)];
  const seconds = [3600, 60, 1].map((unit, index) => `${number(`substr(${zone}, ${2 + 2 * index}, 2)`)} * ${unit}`);
  const instant = `${written} - to_seconds(CASE WHEN ${zone} LIKE '-%' THEN -1 ELSE 1 END * (${seconds.join(' + ')}))`;
  const { timeZone } = sql.context;
  const wallClock = timeZone === 'UTC' ? instant : `timezone(${quoteText(timeZone)}, timezone('UTC', ${instant}))`;
  return inCalendar(sql.name(`CASE WHEN ${zone} = '' THEN ${written} ELSE ${wallClock} END`));
}

/** NULL where the text, which is shared, is no date. */
export function tryParseDateSql(sql: SqlCall, text: Sql, format: string | undefined): string {
  if (format !== undefined) return byFormat(sql, text, format);
  const { dateFormat } = sql.context;
  const usual = ['YYYY-MM-DD', 'YYYY-MM-DD HH24:MI:SS', ...(dateFormat ? [] : ['MM/DD/YYYY', 'MM/DD/YYYY HH24:MI:SS'])];
  const first = [
    ...(dateFormat ? [byFormat(sql, text, dateFormat)] : []),
    ...usual.map((each) => exactShape(sql, text, each)),
  ];
  const quick = sql.name(`COALESCE(${first.join(', ')})`);
  const others = (dateFormat ? [ISO] : [ISO, MONTH_FIRST]).map((spelling) => bySpelling(sql, text, spelling, quick));
  return `COALESCE(${quick}, ${others.join(', ')})`;
}

export function parseDateSql(sql: SqlCall, given: Sql, format: string | undefined): Sql {
  const text = sql.share(given);
  const expected = format ?? sql.context.dateFormat;
  const because =
    expected === undefined
      ? reason`${text} is not a date.`
      : reason`${text} is not a date in the format "${expected}".`;
  return sql.required(new Sql(tryParseDateSql(sql, text, format), { type: 'datetime' }), [text], because);
}
