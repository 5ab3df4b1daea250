// Moments as microseconds since 1970, which neither a Date nor a number could hold.
import { momentOf } from '../../connectors/loading/moments.ts';

/** The calendar repeats after this many years, and `Date` mistakes years below 100. */
const CYCLE = { years: 400, milliseconds: 146_097 * 86_400_000 };

function zoneSeconds(zone = 'Z'): number {
  if (zone === 'Z' || zone === '+00') return 0;
  const [hours = 0, minutes = 0, seconds = 0] = zone.match(/\d\d/g)?.map(Number) ?? [];
  return (zone[0] === '-' ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
}

const UTC_TIMESTAMP = /^\d{4}-\d\d-\d\d[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?(?:\+00|Z)?$/;
let latestDay = { date: '1970-01-01', start: 0n as bigint | undefined };

/** Microseconds since 1970. A time with no zone stands for UTC. */
export function microsecondsOf(text: string): bigint | undefined {
  if (!UTC_TIMESTAMP.test(text)) return takenApart(text);
  // A cursor's values come in order, so most are of the same day as the one before.
  const date = text.slice(0, 10);
  if (date !== latestDay.date) latestDay = { date, start: takenApart(date) };
  if (latestDay.start === undefined) return undefined;
  const digit = (at: number) => text.charCodeAt(at) - 0x30;
  const pair = (at: number) => digit(at) * 10 + digit(at + 1);
  let time = ((pair(11) * 60 + pair(14)) * 60 + pair(17)) * 1e6;
  for (let at = 20, unit = 1e5; text[19] === '.' && at < text.length && digit(at) >>> 0 <= 9; at++, unit /= 10)
    time += digit(at) * unit;
  return latestDay.start + BigInt(time);
}

function takenApart(text: string): bigint | undefined {
  const moment = momentOf(text);
  if (!moment) return undefined;
  const { date, time = '00:00', zone, era } = moment;
  const written = Number(date.slice(0, -6));
  const year = era ? 1 - written : written;
  const cycles = Math.floor(year / CYCLE.years) - 5;
  const day = Date.UTC(year - cycles * CYCLE.years, Number(date.slice(-5, -3)) - 1, Number(date.slice(-2)));
  const clock = Number(time.slice(0, 2)) * 3600 + Number(time.slice(3, 5)) * 60 + Number(time.slice(6, 8));
  const milliseconds = day + cycles * CYCLE.milliseconds + (clock - zoneSeconds(zone)) * 1000;
  return BigInt(milliseconds) * 1000n + BigInt(time.slice(9, 15).padEnd(6, '0'));
}

/** In UTC and with no zone. Undefined outside the years 1 to 9999. */
export function spellMicroseconds(microseconds: bigint): string | undefined {
  const fraction = ((microseconds % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const date = new Date(Number((microseconds - fraction) / 1000n));
  if (!(date.getUTCFullYear() >= 1 && date.getUTCFullYear() <= 9999)) return undefined;
  const seconds = date.toISOString().slice(0, 19).replace('T', ' ');
  return fraction === 0n ? seconds : `${seconds}.${String(fraction).padStart(6, '0')}`;
}

export const microsecondsNow = (): bigint => BigInt(Date.now()) * 1000n;
