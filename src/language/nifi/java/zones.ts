// Time zones as Java names them. Instants are nanoseconds since 1970, and offsets are seconds.
import { Failure } from '../../../common/failure.ts';
import { floorTo } from '../../expression/calendar.ts';
import { remembering } from '../../expression/limits.ts';
import { offsetAt } from '../../expression/time-zone.ts';

export const SECOND = 1_000_000_000n;
export const DAY = 86_400n * SECOND;
const FARTHEST = 99_000_000n * DAY;

export interface Zone {
  id: string;
  offsetAt(instant: bigint): number;
  nameAt(instant: bigint, style: 'short' | 'long'): string;
}

export function checkedInstant(instant: bigint): bigint {
  if (instant > -FARTHEST && instant < FARTHEST) return instant;
  throw new Failure('The date is more than 270,000 years away.', 'Check that the number counts milliseconds.');
}

/** Reads `Z`, `+2`, `-0530`, `GMT+02:00` and their kin. */
export function fixedOffset(text: string): number | undefined {
  const match = /^(?:Z|(?=.)(?:GMT|UTC?)?(?:([+-])(1[0-8]|0?\d)(?::?([0-5]\d))?(?::?([0-5]\d))?)?)$/i.exec(text);
  if (!match) return undefined;
  const [, sign, hours = 0, minutes = 0, seconds = 0] = match;
  return (sign === '-' ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

/** Each locale abbreviates only the zones near it. */
const LOCALES = ['en-US', 'en-GB', 'en-IN', 'en-AU', 'en-CA', 'en-ZA', 'en-SG', 'ja-JP'];

function region(id: string): Zone {
  const exactly = (instant: bigint): number => Number(offsetAt(instant / 1000n, id) / 1_000_000n);
  // Asking Intl takes microseconds, so a day on which the clocks do not change is asked about once.
  const offsetOfDay = remembering((start) => {
    const offset = exactly(BigInt(start));
    return offset === exactly(BigInt(start) + DAY) ? offset : null;
  });
  const names = new Map<string, string>();
  const zone: Zone = {
    id,
    offsetAt: (instant) => offsetOfDay(String(floorTo(instant, DAY))) ?? exactly(instant),
    nameAt(instant, timeZoneName) {
      const key = `${timeZoneName}${zone.offsetAt(instant)}`;
      const nameIn = (locale: string): string =>
        new Intl.DateTimeFormat(locale, { timeZone: id, timeZoneName })
          .formatToParts(Number(instant / 1_000_000n))
          .find(({ type }) => type === 'timeZoneName')?.value ?? id;
      if (!names.has(key)) names.set(key, nameIn(LOCALES.find((locale) => !/\d/.test(nameIn(locale))) ?? 'en-US'));
      return names.get(key) as string;
    },
  };
  exactly(0n);
  return zone;
}

const LONG_NAMES = new Map([
  ['UTC', 'Coordinated Universal Time'],
  ['GMT', 'Greenwich Mean Time'],
]);

export const zoneNamed = remembering((id): Zone => {
  const offset = fixedOffset(id);
  if (offset === undefined) return region(id);
  return { id, offsetAt: () => offset, nameAt: (_, style) => (style === 'long' && LONG_NAMES.get(id)) || id };
});

export const wallClock = (instant: bigint, zone: Zone): bigint =>
  instant + BigInt(zone.offsetAt(checkedInstant(instant))) * SECOND;

/** A time that occurs twice is the first, and one that the clocks skip moves forward. */
export function instantOf(wall: bigint, zone: Zone): bigint {
  const readNear = (nearby: bigint): bigint => wall - BigInt(zone.offsetAt(checkedInstant(nearby))) * SECOND;
  const [early, late] = [readNear(wall - DAY), readNear(wall + DAY)];
  return early === late || wallClock(early, zone) === wall || wallClock(late, zone) !== wall ? early : late;
}
