// Reads a date by a pattern, as NiFi 2 does: any letter case and any width, but no text left over.
import { Failure } from '../../../common/failure.ts';
import { dayNumber, daysInMonth } from '../../expression/calendar.ts';
import { type DateToken, type Field, isNumeric, MONTHS, WEEKDAYS } from './date-pattern.ts';
import { DAY, instantOf, SECOND, wallClock, type Zone, zoneNamed } from './zones.ts';

const ABBREVIATIONS = new Map(
  Object.entries({
    EST: '-5',
    EDT: '-4',
    CST: '-6',
    CDT: '-5',
    MST: '-7',
    MDT: '-6',
    PST: '-8',
    PDT: '-7',
    AKST: '-9',
    AKDT: '-8',
    HST: '-10',
    WET: '+0',
    WEST: '+1',
    BST: '+1',
    CET: '+1',
    CEST: '+2',
    EET: '+2',
    EEST: '+3',
    MSK: '+3',
    IST: '+05:30',
    SGT: '+8',
    HKT: '+8',
    JST: '+9',
    KST: '+9',
    AEST: '+10',
    AEDT: '+11',
    NZST: '+12',
    NZDT: '+13',
  }),
);

const RANGES: Record<string, [number, number]> = {
  M: [1, 12],
  d: [1, 31],
  D: [1, 366],
  H: [0, 24],
  k: [1, 24],
  K: [0, 11],
  h: [0, 12],
  m: [0, 59],
  s: [0, 59],
  n: [0, 999_999_999],
};

const SAME_AS: Record<string, string> = { L: 'M', u: 'y', Y: 'y', V: 'z', O: 'z', X: 'z', x: 'z', Z: 'z' };
const OFFSET = '[+-]\\d\\d?(?::?\\d\\d){0,2}';
const anyOf = (names: string[]): string => names.flatMap((name) => [name, name.slice(0, 3)]).join('|');

/** Of numbers that touch, only the first may vary in width. */
function source(token: DateToken, before: DateToken | undefined, after: DateToken | undefined): string {
  if (typeof token === 'string') return token.replace(/[^\w\s]/g, '\\$&');
  const { letter, width } = token;
  if (letter === '[') return '(?:';
  if (letter === ']') return ')?';
  if (isNumeric(token)) {
    if (isNumeric(before) && (width > 1 || isNumeric(after))) return `(\\d{${width}})`;
    if (isNumeric(after) && width > 1) return `(\\d{${width}})`;
    return `(\\d{1,${letter === 'N' ? 14 : 9}})`;
  }
  if ('ML'.includes(letter)) return `(${anyOf(MONTHS)})`;
  if ('Eec'.includes(letter)) return `(${anyOf(WEEKDAYS)})`;
  if ('Qq'.includes(letter)) return '(Q[1-4]|[1-4].. quarter)';
  if (letter === 'a') return '(AM|PM)';
  if (letter === 'G') return '(AD|BC|Anno Domini|Before Christ)';
  return `((?:GMT|UTC?)?${OFFSET}|${'zV'.includes(letter) ? '[a-z]{1,12}(?:/[\\w+-]{1,30}){0,2}' : 'Z|GMT'})`;
}

function numberIn({ letter, width }: Field, text: string): number {
  if (letter === 'S') return Number(text.padEnd(9, '0'));
  if (letter === 'a' || letter === 'G') return /^[pb]/i.test(text) ? 1 : 0;
  const index = (names: string[]): number =>
    names.findIndex((name) => name.toLowerCase().startsWith(text.toLowerCase())) + 1;
  if (!/^\d/.test(text)) return index(letter === 'M' ? MONTHS : WEEKDAYS);
  return Number(text) + (letter === 'y' && width === 2 && text.length === 2 ? 2000 : 0);
}

function zoneIn(text: string): Zone | undefined {
  try {
    return zoneNamed(ABBREVIATIONS.get(text.toUpperCase()) ?? text);
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

function wallOf(read: Record<string, number>, isStrict: boolean): bigint | undefined {
  const { y, G, M = 1, d = 1, D, E, a, H, k, K, h, m = 0, s = 0, S, n, A, N } = read;
  const year = y === undefined ? (isStrict ? 2000 : 1970) : G ? 1 - y : y;
  const last = daysInMonth(year, M);
  const day = D === undefined ? dayNumber(year, M, Math.min(d, last)) : dayNumber(year, 1, D);
  if (!(day < dayNumber(year + 1, 1, 1)) || (isStrict && d > last)) return undefined;
  if (E !== undefined && y !== undefined && 'd' in read && (((day + 4) % 7) + 7) % 7 !== E - 1) return undefined;
  const hour = H ?? (k === undefined ? ((K ?? h ?? 0) % 12) + 12 * (a ?? 0) : k % 24);
  const nanos = N ?? (A === undefined ? (hour * 3600 + m * 60 + s) * 1e9 + (S ?? n ?? 0) : A * 1e6);
  return nanos > 86_400 * Number(SECOND) ? undefined : BigInt(day) * DAY + BigInt(nanos);
}

/** Undefined if the text does not fit. `isStrict` also refuses 30 February, and a time that the clocks skip. */
export type DateReader = (text: string, zone: Zone, isStrict?: boolean) => bigint | undefined;

export function dateReader(tokens: DateToken[]): DateReader {
  const pattern = new RegExp(
    `^${tokens.map((token, index) => source(token, tokens[index - 1], tokens[index + 1])).join('')}$`,
    'i',
  );
  const fields = tokens.flatMap((token) =>
    typeof token === 'string' || '[]'.includes(token.letter)
      ? []
      : [{ ...token, letter: SAME_AS[token.letter] ?? token.letter }],
  );
  return (text, given, isStrict = false) => {
    const match = pattern.exec(text);
    if (!match) return undefined;
    const read: Record<string, number> = {};
    let zone: Zone | undefined;
    for (const [index, field] of fields.entries()) {
      const written = match[index + 1];
      if (written === undefined) continue;
      if (field.letter === 'z') {
        zone ??= zoneIn(written);
        if (!zone) return undefined;
        continue;
      }
      const value = numberIn(field, written);
      const range = RANGES[field.letter];
      if (range && (value < range[0] || value > range[1])) return undefined;
      read[field.letter] = value;
    }
    const wall = wallOf(read, isStrict);
    if (wall === undefined) return undefined;
    const instant = instantOf(wall, zone ?? given);
    return isStrict && wallClock(instant, zone ?? given) !== wall ? undefined : instant;
  };
}
