// Between instants and the wall clock of a zone. Both are microseconds since 1970.
import { Failure } from '../../common/failure.ts';
import { checkedDate, MICROSECONDS, millisecondsOf } from './calendar.ts';
import { quoted, remembering } from './limits.ts';

const offsetFormat = remembering((timeZone): Intl.DateTimeFormat => {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    throw new Failure(`${quoted(timeZone)} is not a time zone.`, 'Write a name such as Europe/Paris, or UTC.');
  }
});

/** Reads the `+01:00`, `-0530`, `+01` or `+00:09:21` that the text ends with. With none, it is 0. */
export function readOffset(text: string): bigint {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /([+-])(\d\d)(?::?(\d\d))?(?::(\d\d))?$/.exec(text) ?? [];
  const size = BigInt(Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * MICROSECONDS.second;
  return sign === '-' ? -size : size;
}

export function offsetAt(instant: bigint, timeZone: string): bigint {
  // Intl takes 40 ms to start, which a run in UTC need not pay.
  return timeZone === 'UTC' ? 0n : readOffset(offsetFormat(timeZone).format(millisecondsOf(instant)));
}

export function wallClockAt(instant: bigint, timeZone: string): bigint {
  return checkedDate(instant + offsetAt(instant, timeZone));
}

/** Of a time that occurs twice, the first. Undefined for a time that the clocks skip. */
export function offsetOfWallClock(date: bigint, timeZone: string): bigint | undefined {
  return [date - MICROSECONDS.day, date + MICROSECONDS.day]
    .map((nearby) => offsetAt(nearby, timeZone))
    .find((offset) => offsetAt(date - offset, timeZone) === offset);
}

/** A time that the clocks skip is read with the offset from before the change. */
export function instantOfWallClock(date: bigint, timeZone: string): bigint {
  return date - (offsetOfWallClock(date, timeZone) ?? offsetAt(date - MICROSECONDS.day, timeZone));
}
