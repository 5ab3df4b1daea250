// Text to dates, in SQL. DuckDB plans some 300 bytes of SQL in a millisecond, so the usual formats are kept short.
import { type DateFields, fieldsOf, nearestYear } from '../calendar.ts';
import { type Element, formatParts, JULIAN_DAY_OF_1970, type Measure } from '../date-format.ts';
import { FRACTIONS, partPatterns } from '../date-parse.ts';
import { ISO, MONTH_FIRST } from '../date-text.ts';
import { wallClockAt } from '../time-zone.ts';
import { reason, type SqlCall } from './call.ts';
import { listSql, measureSql, specifierOf } from './date-format.ts';
import { BLANKS } from './number-text.ts';
import { NoSqlForm, Sql, textLiteral } from './value.ts';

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
    ...clock.filter(([field]) => field !== '0').map(([field, most]) => `${field} BETWEEN 0 AND ${most}`),
  ];
  const time = clock.reduce((total, [field, most]) => `(${total} * ${most + 1} + ${field})`, 'CAST(0 AS BIGINT)');
  const date = `make_date(${year}, ${month}, ${day}) + to_microseconds(${time})`;
  const exists = `${day} BETWEEN 1 AND day(last_day(make_date(${year}, ${month}, 1)))`;
  return `CASE WHEN ${ranges.join(' AND ')} THEN CASE WHEN ${exists} THEN ${date} END END`;
}

export const inCalendar = (date: string): string =>
  `CASE WHEN ${date} >= TIMESTAMP '0001-01-01' AND ${date} < TIMESTAMP '10000-01-01' THEN ${date} END`;

/** RE2 has no look-ahead, and needs none: what follows such a number is never a digit. */
function patternOf(format: string): string {
  const pattern = partPatterns(format)
    .map(([source]) => source)
    .join('');
  return pattern.replaceAll('(?!\\d)', '').replaceAll('[^a-z\\d]', '[^a-z\\d\\x{10000}-\\x{10FFFF}]');
}

/** strptime takes the year 0 too. */
function fromYear1(sql: SqlCall, read: string): string {
  const date = sql.name(read);
  return `CASE WHEN ${date} >= TIMESTAMP '0001-01-01' THEN ${date} END`;
}

/** Text that strays from the format's exact shape is first put into it. Undefined for a format that strptime lacks. */
function byStrptime(sql: SqlCall, text: Sql, format: string): string | undefined {
  const parts = formatParts(format.trim());
  const elements = parts.filter((part) => typeof part !== 'string').map(specifierOf);
  const isPlain = parts.every((part) => typeof part !== 'string' || /^[-/:. T]$/.test(part));
  const isDistinct = new Set(elements).size === elements.length;
  if (!isPlain || !isDistinct || !elements.includes('%Y') || elements.includes(undefined)) return undefined;
  let group = 0;
  const shape = parts.map((part) => (typeof part === 'string' ? part : '[0-9]'.repeat(part[1] as number))).join('');
  const rewrite = parts.map((part) => (typeof part === 'string' ? part : `\\${++group}`)).join('');
  const tidied = `regexp_replace(${text}, '(?is)^${BLANKS}${patternOf(format)}${BLANKS}$|^.*', '${rewrite}')`;
  const exact = `CASE WHEN ${text} GLOB '${shape}' THEN ${text} ELSE ${tidied} END`;
  return fromYear1(sql, `try_strptime(${exact}, '${parts.map(specifierOf).join('')}')`);
}

/** A struct of the pattern's groups, which are empty where the text does not match. */
function groupsOf(sql: SqlCall, text: Sql, pattern: string, names: string[], wanted = 'TRUE'): string {
  const groups = `regexp_extract(${text}, ${textLiteral(`(?i)^${BLANKS}${pattern}${BLANKS}$`)}, ${listSql(names)})`;
  return sql.name(`CASE WHEN ${wanted} THEN ${groups} END`);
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

function byPattern(sql: SqlCall, text: Sql, format: string): string {
  const elements = partPatterns(format).flatMap(([, element]) => (element ? [element] : []));
  if (elements.length === 0) throw new NoSqlForm('Its format has no part of a date.');
  const groups = groupsOf(
    sql,
    text,
    patternOf(format),
    elements.map((_, index) => `g${index}`),
  );
  const amounts = elements.map(
    (element, index) => [element[0], sql.name(amountOf(`NULLIF(${groups}.g${index}, '')`, element))] as const,
  );
  const date = sql.name(dateOfSql(sql, fieldsFrom(Object.fromEntries(amounts), sql)));
  const agrees = amounts.map(([measure, amount]) => `${measureSql(measure, date)} = ${amount}`);
  return `CASE WHEN ${agrees.join(' AND ')} THEN ${date} END`;
}

/** One of the spellings that need no format, in the rows where nothing is `settled` yet. */
function bySpelling(sql: SqlCall, text: Sql, spelling: RegExp, settled: string): string {
  const names = Array.from(spelling.source.matchAll(/\(\?<(\w+)>/g), ([, name]) => `_${name}`);
  const found = groupsOf(sql, text, spelling.source.slice(1, -1).replace(/\?<\w+>/g, ''), names, `${settled} IS NULL`);
  const [year, fraction] = [`${found}._year`, `rtrim(${found}._fraction, '0')`];
  const century = `CASE WHEN strlen(${year}) = 2 THEN CASE WHEN ${year} < '50' THEN '20' ELSE '19' END END`;
  const clock = ['hour', 'minute', 'second'].map((name) => `lpad(${found}._${name}, 2, '0'), ' '`);
  const written = `concat(${century}, ${year}, ' ', ${found}._month, ' ', ${found}._day, ' ', ${clock.join(', ')}, ${fraction})`;
  const date = `CASE WHEN ${year} > '0000' OR ${year} = '00' THEN try_strptime(${written}, ['%Y %m %d %H %M %S ', '%Y %m %d %H %M %S %f']) END`;
  if (!names.includes('_zone')) return date;
  const [local, zone] = [sql.name(date), sql.name(`replace(${found}._zone, ':', '')`)];
  const size = `epoch_us(try_strptime(rpad(substr(${zone}, 2), 6, '0'), '%H%M%S')) - epoch_us(TIMESTAMP '1900-01-01')`;
  const instant = `${local} - to_microseconds(CASE WHEN ${zone} LIKE '-%' THEN -1 ELSE 1 END * (${size}))`;
  const { timeZone } = sql.context;
  if (timeZone === 'UTC') return inCalendar(sql.name(instant));
  const wallClock = `timezone(${textLiteral(timeZone)}, timezone('UTC', ${instant}))`;
  return inCalendar(sql.name(`CASE WHEN ${zone} = '' THEN ${local} ELSE ${wallClock} END`));
}

/** NULL where the text, which is shared, is no date. */
export function tryParseDateSql(sql: SqlCall, text: Sql, format: string | undefined): string {
  if (format !== undefined) return byStrptime(sql, text, format) ?? byPattern(sql, text, format);
  const { dateFormat } = sql.context;
  const isUsual = String.raw`regexp_full_match(${text}, '[1-9]\d{3}-\d\d-\d\d([ T]([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6})?)?')`;
  const usual = `CASE WHEN ${isUsual} THEN TRY_CAST(${text} AS TIMESTAMP) END`;
  const quick = sql.name(dateFormat ? `COALESCE(${tryParseDateSql(sql, text, dateFormat)}, ${usual})` : usual);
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
