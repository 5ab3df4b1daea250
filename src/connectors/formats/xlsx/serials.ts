// Excel keeps a date or time as a number of days, and only its cell's format says that it is one.
import { ZERO } from '../bytes.ts';
import { shapeOf } from '../inference/shapes.ts';

const DAY = 86_400_000;
/** 1 January 1970, as each system counts. */
const UNIX_DAY = { 1900: 25_569, 1904: 24_107 };
/** 29 February 1900, which Excel counts although there was no such day. */
const FALSE_LEAP_DAY = 60;

export type Epoch = keyof typeof UNIX_DAY;

export interface NumberFormat {
  kind: 'number' | 'date' | 'timestamp' | 'time' | 'duration';
  /** How many digits a format such as 00000 fills with zeros, as for postal codes. */
  width?: number;
  /** How many decimals a format such as 0.00 shows. */
  decimals?: number;
  /** Its code, or the number of a built-in one. */
  source?: string | number;
}

export function builtInFormat(id: number): NumberFormat {
  if (id === 2) return { kind: 'number', decimals: 2 };
  if (id === 22) return { kind: 'timestamp' };
  if (id === 46 || id === 79) return { kind: 'duration' };
  const among = (...ranges: [number, number][]) => ranges.some(([from, to]) => id >= from && id <= to);
  if (among([18, 21], [32, 35], [45, 47], [75, 80]) && id !== 77) return { kind: 'time' };
  return { kind: among([14, 17], [27, 36], [50, 58], [71, 81]) ? 'date' : 'number' };
}

export function parseNumberFormat(code: string): NumberFormat {
  if (/^0{2,}$/.test(code)) return { kind: 'number', width: code.length };
  if (/^0\.0+$/.test(code)) return { kind: 'number', decimals: code.length - 2 };
  const bare = code.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|am\/pm|a\/p/gi, '').split(';')[0] as string;
  if (bare.includes('[')) return { kind: 'duration' };
  const hasTime = /[hs]/i.test(bare);
  // Digits and letters together, as in 0 kms, are a number with a unit.
  if (/[#?]|(?<![s.,0])0/i.test(bare) || /^0/.test(bare)) return { kind: 'number' };
  if (/[yd]/i.test(bare) || (!hasTime && /m/i.test(bare))) return { kind: hasTime ? 'timestamp' : 'date' };
  return { kind: hasTime ? 'time' : 'number' };
}

const PAIRS = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, '0'));
const two = (number: number): string => PAIRS[number] ?? String(number);

function clock(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  const fraction = milliseconds % 1000 === 0 ? '' : `.${String(milliseconds % 1000).padStart(3, '0')}`;
  return `${two(Math.floor(seconds / 3600))}:${two(Math.floor(seconds / 60) % 60)}:${two(seconds % 60)}${fraction}`;
}

const dayNames = new Map<number, string>();

function dayName(unixDay: number): string {
  const name = dayNames.get(unixDay) ?? new Date(unixDay * DAY).toISOString().slice(0, 10);
  if (dayNames.size < 50_000) dayNames.set(unixDay, name);
  return name;
}

/**
 * As ISO 8601, rounded to the millisecond as Excel does. A part that the format hides is kept unless it is zero.
 * Undefined for a number that is no date.
 */
export function serialText(serial: number, kind: NumberFormat['kind'], epoch: Epoch): string | undefined {
  const milliseconds = Math.round(serial * DAY);
  if (kind === 'duration') return (milliseconds < 0 ? '-' : '') + clock(Math.abs(milliseconds));
  const day = Math.floor(milliseconds / DAY);
  const time = milliseconds - day * DAY;
  if (day === 0 && (kind === 'time' || (epoch === 1900 && time > 0))) return clock(time);
  const unixDay = day - UNIX_DAY[epoch] + (epoch === 1900 && day < FALSE_LEAP_DAY ? 1 : 0);
  if (!(day >= (epoch === 1900 ? 1 : 0) && unixDay < 2_932_897)) return undefined;
  const date = epoch === 1900 && day === FALSE_LEAP_DAY ? '1900-02-29' : dayName(unixDay);
  return kind === 'date' && time === 0 ? date : `${date} ${clock(time)}`;
}

/** In the 1900 system. Undefined for what Excel cannot hold: a day before March 1900, or less than a millisecond. */
export function serialOf(bytes: Buffer, start: number, end: number): number | undefined {
  const shape = shapeOf(bytes, start, end);
  if (shape !== 'date' && shape !== 'time' && shape !== 'timestamp') return undefined;
  const part = (at: number, digits = 2) => integerAt(bytes, at, at + digits);
  let days = 0;
  if (shape !== 'time') {
    const year = part(start, 4);
    days = Date.UTC(year, part(start + 5) - 1, part(start + 8)) / DAY + UNIX_DAY[1900];
    if (year < 1900 || days <= FALSE_LEAP_DAY) return undefined;
  }
  if (shape === 'date') return days;
  const time = shape === 'time' ? start : start + 11;
  const decimals = Math.max(0, end - time - 9);
  const microseconds = part(time + 9, decimals) * 10 ** (6 - decimals);
  if (microseconds % 1000 !== 0) return undefined;
  return days + (((part(time) * 60 + part(time + 3)) * 60 + part(time + 6)) * 1000 + microseconds / 1000) / DAY;
}

export function integerAt(bytes: Buffer, start: number, end: number): number {
  let number = 0;
  for (let at = start; at < end; at++) number = number * 10 + (bytes[at] as number) - ZERO;
  return number;
}
