// Dates and instants.
import { Failure } from '../../../common/failure.ts';
import { daysInMonth, floorTo } from '../../expression/calendar.ts';
import { quoted } from '../../expression/limits.ts';
import {
  type Attributes,
  argument,
  type FunctionDeclaration,
  type Host,
  onText,
  type Site,
  textArgument,
} from '../declaration.ts';
import { dateFormat, printInstant, readInstant } from '../java/date-format.ts';
import { checkedInstant, DAY, instantOf, SECOND, wallClock, zoneNamed } from '../java/zones.ts';
import { Moment, NANOS_IN_MILLISECOND, textOf, trim, type Value, wholeOf } from '../values.ts';

type Kind = (nanos: bigint, host: Host) => Moment;

const date: Kind = (nanos, host) =>
  new Moment(floorTo(nanos, NANOS_IN_MILLISECOND), (at) =>
    dateFormat('EEE MMM dd HH:mm:ss zzz yyyy').format(at, host.timeZone),
  );
const instant: Kind = (nanos) => new Moment(nanos, printInstant);

/** A number counts milliseconds. */
function nanosOf(value: Value, host: Host): bigint | null {
  if (value === null || value instanceof Moment) return value?.nanos ?? null;
  const milliseconds = wholeOf(value);
  if (milliseconds !== null) return checkedInstant(milliseconds * NANOS_IN_MILLISECOND);
  const text = trim(textOf(value) ?? '');
  const nanos = readInstant(text, host.timeZone);
  if (nanos !== undefined) return nanos;
  throw new Failure(
    `${quoted(text)} is not a date.`,
    "Read it first with toDate and its pattern, as in toDate('dd-MM-yyyy').",
  );
}

function zoneArgument(site: Site, index: number): (attributes: Attributes) => string {
  const given = argument(site, index, (value) => (value === null ? null : zoneNamed(textOf(value) ?? '').id));
  return (attributes) => given(attributes) ?? site.host.timeZone;
}

function onNanos(
  { subject, host }: Site,
  work: (nanos: bigint, attributes: Attributes) => Value,
): (attributes: Attributes) => Value {
  return (attributes) => {
    const nanos = nanosOf(subject(attributes), host);
    return nanos === null ? null : work(nanos, attributes);
  };
}

function reading(name: string, summary: string, kind: Kind): FunctionDeclaration {
  return {
    signature: `${name}(pattern?, zone?)`,
    summary,
    compile(site) {
      const { subject, host } = site;
      if (site.args.length === 0) return onNanos(site, (nanos) => kind(nanos, host));
      const format = textArgument(site, 0, dateFormat);
      const zone = zoneArgument(site, 1);
      return (attributes) => {
        const value = subject(attributes);
        const nanos =
          typeof value === 'string' ? format(attributes).parse(trim(value), zone(attributes)) : nanosOf(value, host);
        return nanos === null ? null : kind(nanos, host);
      };
    },
  };
}

function printing(name: string): FunctionDeclaration {
  return {
    signature: `${name}(pattern, zone?)`,
    summary: 'The date, the instant or the milliseconds since 1970, printed by the pattern.',
    compile(site) {
      const format = textArgument(site, 0, dateFormat);
      const zone = zoneArgument(site, 1);
      return onNanos(site, (nanos, attributes) => format(attributes).format(nanos, zone(attributes)));
    },
  };
}

type Shift = (nanos: bigint, zone: string) => bigint;

const CLOCK_UNITS = new Map([
  ['nanosecond', 1n],
  ['microsecond', 1000n],
  ['millisecond', NANOS_IN_MILLISECOND],
  ['second', SECOND],
  ['minute', 60n * SECOND],
  ['hour', 3600n * SECOND],
]);

function addMonths(wall: bigint, months: number): bigint {
  const midnight = floorTo(wall, DAY);
  const day = new Date(Number(midnight / NANOS_IN_MILLISECOND));
  const [year, month] = [day.getUTCFullYear(), day.getUTCMonth() + months];
  const moved = day.setUTCFullYear(year, month, Math.min(day.getUTCDate(), daysInMonth(year, month + 1)));
  return BigInt(Number.isNaN(moved) ? 1e18 : moved) * NANOS_IN_MILLISECOND + wall - midnight;
}

function shiftBy(text: string, sign: bigint): Shift {
  const [, digits = '0', unit = ''] = /^\s*([+-]?\d{1,18})\s+([a-z]+?)s?\s*$/.exec(text.toLowerCase()) ?? [];
  const amount = sign * BigInt(digits);
  const size = CLOCK_UNITS.get(unit);
  if (size) return (nanos) => checkedInstant(nanos + amount * size);
  const onCalendar =
    (move: (wall: bigint) => bigint): Shift =>
    (nanos, zone) =>
      instantOf(move(wallClock(nanos, zoneNamed(zone))), zoneNamed(zone));
  if (unit === 'day' || unit === 'week') return onCalendar((wall) => wall + amount * DAY * (unit === 'week' ? 7n : 1n));
  if (unit === 'month' || unit === 'year')
    return onCalendar((wall) => addMonths(wall, Number(amount) * (unit === 'year' ? 12 : 1)));
  throw new Failure(
    `${quoted(text)} is not a duration.`,
    'Write a number, a space and a unit from nanoseconds to years, as in "3 months".',
  );
}

function shifting(signature: string, sign: bigint, kind: Kind): FunctionDeclaration {
  return {
    signature,
    summary: `The ${kind === date ? 'date' : 'instant, in UTC,'} moved by a duration such as \`3 months\`.`,
    compile(site) {
      const shift = textArgument(site, 0, (text) => shiftBy(text, sign));
      const zone = kind === date ? zoneArgument(site, 1) : () => 'UTC';
      return onNanos(site, (nanos, attributes) => kind(shift(attributes)(nanos, zone(attributes)), site.host));
    },
  };
}

export const dateFunctions: FunctionDeclaration[] = [
  {
    signature: 'now()',
    summary: 'The current date.',
    subject: 'none',
    compile:
      ({ host }) =>
      () =>
        date(BigInt(Math.floor(host.now())) * NANOS_IN_MILLISECOND, host),
  },
  reading('toDate', 'The date that the text spells, or that a number of milliseconds stands for.', date),
  reading('toInstant', 'As toDate, but to the nanosecond.', instant),
  printing('format'),
  printing('formatInstant'),
  {
    signature: 'toMicros()',
    summary: 'Microseconds since 1970.',
    compile: (site) => onNanos(site, (nanos) => floorTo(nanos, 1000n) / 1000n),
  },
  { signature: 'toNanos()', summary: 'Nanoseconds since 1970.', compile: (site) => onNanos(site, (nanos) => nanos) },
  shifting('plusDuration(duration, zone?)', 1n, date),
  shifting('minusDuration(duration, zone?)', -1n, date),
  shifting('plusInstantDuration(duration)', 1n, instant),
  shifting('minusInstantDuration(duration)', -1n, instant),
  {
    signature: 'isValidDate(pattern, zone?)',
    summary: 'Whether the text fits the pattern, and names a day and a time that exist.',
    isTest: true,
    compile(site) {
      const format = textArgument(site, 0, dateFormat);
      const zone = zoneArgument(site, 1);
      return onText(
        site,
        (text, attributes) => format(attributes).parseStrictly(trim(text), zone(attributes)) !== undefined,
        false,
      );
    },
  },
  {
    signature: 'isValidInstant()',
    summary: 'Whether toInstant() can read it.',
    isTest: true,
    compile: (site) =>
      onText(site, (text) => /^-?\d{1,15}$/.test(trim(text)) || readInstant(trim(text), 'UTC') !== undefined, false),
  },
];
