// Prints an instant by a pattern.
import { dayNumber, floorTo } from '../../expression/calendar.ts';
import { type DateToken, isNumeric, MONTHS, WEEKDAYS } from './date-pattern.ts';
import { SECOND, wallClock, type Zone } from './zones.ts';

interface Reading {
  instant: bigint;
  zone: Zone;
  /** Its UTC fields are the zone's wall clock, to the second. */
  wall: Date;
  nanos: number;
}

const DAY_IN_MILLISECONDS = 86_400_000;
const dayOfYear = (wall: Date): number =>
  Math.floor(wall.getTime() / DAY_IN_MILLISECONDS) - dayNumber(wall.getUTCFullYear(), 1, 0);
const secondOfDay = (wall: Date): number =>
  wall.getUTCHours() * 3600 + wall.getUTCMinutes() * 60 + wall.getUTCSeconds();
/** In the US a week belongs to the year of its Saturday. */
const saturday = (wall: Date): Date => new Date(wall.getTime() + (6 - wall.getUTCDay()) * DAY_IN_MILLISECONDS);

const NUMBERS: Record<string, (wall: Date, nanos: number) => number> = {
  y: (wall) => (wall.getUTCFullYear() > 0 ? wall.getUTCFullYear() : 1 - wall.getUTCFullYear()),
  u: (wall) => wall.getUTCFullYear(),
  Y: (wall) => saturday(wall).getUTCFullYear(),
  M: (wall) => wall.getUTCMonth() + 1,
  d: (wall) => wall.getUTCDate(),
  D: dayOfYear,
  Q: (wall) => Math.floor(wall.getUTCMonth() / 3) + 1,
  w: (wall) => Math.ceil(dayOfYear(saturday(wall)) / 7),
  W: (wall) => Math.ceil((wall.getUTCDate() + 6 - wall.getUTCDay()) / 7),
  F: (wall) => Math.ceil(wall.getUTCDate() / 7),
  e: (wall) => wall.getUTCDay() + 1,
  H: (wall) => wall.getUTCHours(),
  k: (wall) => wall.getUTCHours() || 24,
  K: (wall) => wall.getUTCHours() % 12,
  h: (wall) => wall.getUTCHours() % 12 || 12,
  m: (wall) => wall.getUTCMinutes(),
  s: (wall) => wall.getUTCSeconds(),
  n: (_, nanos) => nanos,
  N: (wall, nanos) => secondOfDay(wall) * 1e9 + nanos,
  A: (wall, nanos) => secondOfDay(wall) * 1000 + Math.floor(nanos / 1e6),
};

const SAME_AS: Record<string, string> = { L: 'M', q: 'Q', c: 'e' };
const digits = (value: number, width: number): string =>
  (value < 0 ? '-' : '') + String(Math.abs(value)).padStart(width, '0');
const styled = (name = '', width: number): string => (width === 4 ? name : name.slice(0, width === 5 ? 1 : 3));

/** `width` is that of the letter x. */
function offsetText(offset: number, width: number): string {
  const size = Math.abs(offset);
  const [minutes, seconds] = [Math.floor(size / 60) % 60, size % 60];
  const pieces = [
    Math.floor(size / 3600),
    ...(width > 1 || minutes ? [minutes] : []),
    ...(width > 3 && seconds ? [seconds] : []),
  ];
  return (offset < 0 ? '-' : '+') + pieces.map((piece) => digits(piece, 2)).join(width === 3 || width === 5 ? ':' : '');
}

function offsetPrinter(letter: string, width: number): (offset: number) => string {
  if (letter === 'x') return (offset) => offsetText(offset, width);
  if (letter === 'X' || width === 5) return (offset) => (offset === 0 ? 'Z' : offsetText(offset, width));
  if (letter === 'Z' && width < 4) return (offset) => offsetText(offset, 2);
  if (width === 4) return (offset) => `GMT${offset === 0 ? '' : offsetText(offset, 5)}`;
  return (offset) => `GMT${offset === 0 ? '' : offsetText(offset, 5).replace(/(?<=[+-])0|:00$/g, '')}`;
}

function printer(token: DateToken): (reading: Reading) => string {
  if (typeof token === 'string') return () => token;
  const { width } = token;
  const letter = SAME_AS[token.letter] ?? token.letter;
  const number = NUMBERS[letter] ?? (() => 0);
  if (letter === 'S') return ({ nanos }) => digits(nanos, 9).slice(0, width).padEnd(width, '0');
  if (width === 2 && 'yuY'.includes(letter)) return ({ wall }) => digits(Math.abs(number(wall, 0)) % 100, 2);
  if (isNumeric(token)) return ({ wall, nanos }) => digits(number(wall, nanos), width);
  if (letter === 'M') return ({ wall }) => styled(MONTHS[wall.getUTCMonth()], width);
  if (letter === 'E' || letter === 'e') return ({ wall }) => styled(WEEKDAYS[wall.getUTCDay()], width);
  if (letter === 'Q')
    return ({ wall }) =>
      width === 4 ? `${['1st', '2nd', '3rd', '4th'][number(wall, 0) - 1]} quarter` : `Q${number(wall, 0)}`;
  if (letter === 'a') return ({ wall }) => (wall.getUTCHours() < 12 ? 'AM' : 'PM');
  if (letter === 'G')
    return ({ wall }) =>
      (wall.getUTCFullYear() > 0 ? ['AD', 'Anno Domini'] : ['BC', 'Before Christ'])[width === 4 ? 1 : 0] as string;
  if (letter === 'V') return ({ zone }) => zone.id;
  if (letter === 'z') return ({ zone, instant }) => zone.nameAt(instant, width < 4 ? 'short' : 'long');
  if (letter === '[' || letter === ']') return () => '';
  const print = offsetPrinter(letter, width);
  return ({ zone, instant }) => print(zone.offsetAt(instant));
}

export function datePrinter(tokens: DateToken[]): (instant: bigint, zone: Zone) => string {
  const printers = tokens.map(printer);
  return (instant, zone) => {
    const local = wallClock(instant, zone);
    const second = floorTo(local, SECOND);
    const reading = { instant, zone, wall: new Date(Number(second / 1_000_000n)), nanos: Number(local - second) };
    let text = '';
    for (const print of printers) text += print(reading);
    return text;
  };
}
