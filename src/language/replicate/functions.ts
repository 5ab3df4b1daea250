// CData's functions, in DuckDB's SQL. Those that mean the same in both are left alone. Times are in UTC.
import { Failure } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { rewriteCalls } from './calls.ts';

const DATE_PARTS: Record<string, string> = {
  year: 'yy yyyy',
  quarter: 'qq q',
  month: 'mm m',
  dayofyear: 'dy y',
  day: 'dd d',
  week: 'wk ww',
  weekday: 'dw',
  hour: 'hh',
  minute: 'mi n',
  second: 'ss s',
  millisecond: 'ms',
  microsecond: 'mcs',
};

/** A date part is a word, or a word in quotes. Undefined for one that only DuckDB knows. */
function datePart(written: string): string | undefined {
  const name = written
    .trim()
    .replace(/^['"]|['"]$/g, '')
    .toLowerCase();
  return Object.keys(DATE_PARTS).find((part) => part === name || DATE_PARTS[part]?.split(' ').includes(name));
}

function knownPart(written: string): string {
  const part = datePart(written);
  if (part) return part;
  throw new Failure(`${written.trim()} is not a part of a date.`, suggest(written.trim(), Object.keys(DATE_PARTS)));
}

const moment = (value: string): string => `CAST(${value} AS TIMESTAMP)`;
const unitOf = (part: string): string => (part === 'dayofyear' || part === 'weekday' ? 'day' : part);
const NOW = moment('get_current_timestamp()');

function partOf(part: string, value: string): string {
  const date = moment(value);
  if (part === 'weekday') return `(dayofweek(${date}) + 1)`;
  // Weeks start on Sunday, and the first is the one that holds 1 January.
  if (part === 'week') return `((dayofyear(${date}) + dayofweek(date_trunc('year', ${date})) - 1) // 7 + 1)`;
  const modulus = { millisecond: ' % 1000', microsecond: ' % 1000000' }[part] ?? '';
  return `(${part}(${date})${modulus})`;
}

const FORMAT_FIELDS: Record<string, string> = {
  yyyy: '%Y',
  yy: '%y',
  MMMM: '%B',
  MMM: '%b',
  MM: '%m',
  M: '%-m',
  dddd: '%A',
  ddd: '%a',
  dd: '%d',
  d: '%-d',
  HH: '%H',
  H: '%-H',
  hh: '%I',
  h: '%-I',
  mm: '%M',
  ss: '%S',
  ffffff: '%f',
  fff: '%g',
  SSS: '%g',
  tt: '%p',
  '%': '%%',
};

/** DuckDB's own FORMAT takes its pattern first, with braces in it. */
function format([value = '', written = '', ...more]: string[]): string | undefined {
  const pattern = /^\s*'([^']*)'\s*$/.exec(written)?.[1];
  if (pattern === undefined || more.length > 0 || /^\s*'.*\{/s.test(value)) return undefined;
  const [, letter, digits = '2'] = /^([NF])(\d+)?$/i.exec(pattern) ?? [];
  if (!letter && !/^[#,]*0(\.0+)?$/.test(pattern)) {
    const fields = new RegExp(Object.keys(FORMAT_FIELDS).join('|'), 'g');
    return `strftime(${moment(value)}, '${pattern.replace(fields, (field) => FORMAT_FIELDS[field] ?? field)}')`;
  }
  const text = `CAST(CAST(${value} AS DECIMAL(38,${letter ? digits : (pattern.split('.')[1]?.length ?? 0)})) AS VARCHAR)`;
  if (!/^N|,/i.test(pattern)) return text;
  const whole = `reverse(regexp_replace(reverse(split_part(${text}, '.', 1)), '(\\d{3})\\B', '\\1,', 'g'))`;
  return `(${whole} || regexp_extract(${text}, '\\.\\d+'))`;
}

function hashBytes([algorithm = '', value]: string[]): string {
  const names: Record<string, string> = { MD5: 'md5', SHA: 'sha1', SHA1: 'sha1', SHA2_256: 'sha256', SHA256: 'sha256' };
  const name = names[algorithm.trim().slice(1, -1).toUpperCase()];
  if (name) return `unhex(${name}(CAST(${value} AS VARCHAR)))`;
  throw new Failure(`HASHBYTES does not know the algorithm ${algorithm.trim()}.`, "Use 'MD5', 'SHA1' or 'SHA2_256'.");
}

function mask([value, character, first = '0', last = '0']: string[]): string {
  const text = `CAST(${value} AS VARCHAR)`;
  const hidden = `greatest(length(${text}) - (${first}) - (${last}), 0)`;
  return `(left(${text}, ${first}) || repeat(${character}, ${hidden}) || substr(${text}, (${first}) + ${hidden} + 1))`;
}

function charIndex([wanted, text, start = '1']: string[]): string {
  const found = `instr(substr(${text}, greatest(${start}, 1)), ${wanted})`;
  return `(CASE ${found} WHEN 0 THEN 0 ELSE ${found} + greatest(${start}, 1) - 1 END)`;
}

type Meaning = [fewest: number, most: number, sql: (args: string[]) => string | undefined];

const FUNCTIONS: Record<string, Meaning> = {
  GETDATE: [0, 0, () => NOW],
  GETUTCDATE: [0, 0, () => NOW],
  CURRENT_TIMESTAMP: [0, 0, () => 'get_current_timestamp()'],
  CURRENT_DATE: [0, 0, () => `CAST(${NOW} AS DATE)`],
  DATEADD: [
    3,
    3,
    ([part = '', count, date = '']) => `(${moment(date)} + INTERVAL (${count}) ${unitOf(knownPart(part))})`,
  ],
  DATEDIFF: [
    3,
    3,
    ([part = '', from = '', to = '']) =>
      datePart(part) && `date_diff('${unitOf(knownPart(part))}', ${moment(from)}, ${moment(to)})`,
  ],
  DATEPART: [2, 2, ([part = '', date = '']) => datePart(part) && partOf(knownPart(part), date)],
  DATENAME: [
    2,
    2,
    ([written = '', date = '']) => {
      const part = knownPart(written);
      const name = { month: 'monthname', weekday: 'dayname' }[part];
      return name ? `${name}(${moment(date)})` : `CAST(${partOf(part, date)} AS VARCHAR)`;
    },
  ],
  DATEFROMPARTS: [3, 3, (parts) => `make_date(${parts})`],
  EOMONTH: [1, 2, ([date = '', months = '0']) => `last_day(${moment(date)} + INTERVAL (${months}) month)`],
  SPACE: [1, 1, ([count]) => `repeat(' ', ${count})`],
  CHARINDEX: [2, 3, charIndex],
  MASK: [2, 4, mask],
  HASHBYTES: [2, 2, hashBytes],
  FORMAT: [1, Infinity, format],
  JSON_EXTRACT: [2, 2, (args) => `json_extract_string(${args})`],
  ISNULL: [2, 2, (args) => `coalesce(${args})`],
  RAND: [0, 1, () => 'random()'],
};

/** The start of a day, week, month, quarter or year, so many of them from the present one. */
function relativeDate(name: string, args: string[]): string | undefined {
  const spelt = { TODAY: 'THIS_DAY', YESTERDAY: 'LAST_DAY', TOMORROW: 'NEXT_DAY' }[name] ?? name;
  const [, side, counted, unit] = /^(THIS|LAST|NEXT)_(N_)?(DAY|WEEK|MONTH|QUARTER|YEAR)S?$/.exec(spelt) ?? [];
  if (!side || args.length !== (counted ? 1 : 0)) return undefined;
  const count = side === 'THIS' ? '0' : `${side === 'LAST' ? '-' : ''}(${args[0] ?? 1})`;
  const start =
    unit === 'WEEK' ? `date_trunc('week', ${NOW} + INTERVAL 1 day) - INTERVAL 1 day` : `date_trunc('${unit}', ${NOW})`;
  return moment(`${start} + INTERVAL (${count}) ${unit}`);
}

export function withCdataFunctions(sql: string): string {
  const [, select, top, rest] = /^(\s*SELECT\s+(?:DISTINCT\s+)?)TOP\s+(\d+)\s(.*)$/is.exec(sql) ?? [];
  return rewriteCalls(top ? `${select}${rest}\nLIMIT ${top}` : sql, (name, args) => {
    const meaning = Object.hasOwn(FUNCTIONS, name) ? FUNCTIONS[name] : undefined;
    if (!meaning) return relativeDate(name, args);
    const [fewest, most, write] = meaning;
    if (args.length >= fewest && args.length <= most) return write(args);
    const wanted = fewest === most ? fewest : `${fewest} to ${most}`;
    throw new Failure(`${name} takes ${wanted} arguments, and is given ${args.length}.`, 'Correct the call.');
  });
}
