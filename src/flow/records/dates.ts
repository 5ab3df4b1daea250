// Dates and times between ISO text, nanoseconds since 1970, and the patterns that a reader or writer is given.
import { isTimeOfDay, momentOf } from '../../connectors/loading/moments.ts';
import type { LogicalType } from '../../connectors/types.ts';
import { dateFormat } from '../../language/nifi/java/date-format.ts';
import { DAY, fixedOffset, SECOND } from '../../language/nifi/java/zones.ts';
import type { DateFormats } from './records.ts';

type Kind = LogicalType['kind'];

export const isMoment = (kind: Kind): boolean => kind === 'date' || kind.startsWith('time');

export function patternFor(kind: Kind, formats: DateFormats): string | undefined {
  if (kind === 'date') return formats.date_format;
  return kind === 'time' ? formats.time_format : isMoment(kind) ? formats.timestamp_format : undefined;
}

function timeNanos(time: string): bigint {
  const [hours = 0, minutes = 0, seconds = 0] = time.slice(0, 8).split(':').map(Number);
  return BigInt(hours * 3600 + minutes * 60 + seconds) * SECOND + BigInt(time.slice(9, 18).padEnd(9, '0'));
}

/** A time with no zone is in UTC. Undefined for what is not ISO 8601 of the years 1 to 9999. */
export function nanosOf(text: string, kind: Kind): bigint | undefined {
  if (kind === 'time') return isTimeOfDay(text) ? timeNanos(text) : undefined;
  const moment = momentOf(text);
  if (!moment || moment.era || moment.date.length > 10) return undefined;
  const offset = moment.zone && moment.zone !== 'Z' ? (fixedOffset(moment.zone) ?? 0) : 0;
  return BigInt(Date.parse(moment.date) / 1000 - offset) * SECOND + timeNanos(moment.time ?? '00:00');
}

/** Undefined if the kind cannot hold the instant, as a date cannot hold noon. */
export function isoOf(nanos: bigint, kind: Kind): string | undefined {
  const fraction = ((nanos % SECOND) + SECOND) % SECOND;
  const whole = new Date(Number((nanos - fraction) / 1_000_000n)).toJSON() as string | null;
  if (whole?.length !== 24) return undefined;
  if (kind === 'date') return nanos % DAY === 0n ? whole.slice(0, 10) : undefined;
  const digits = fraction === 0n ? '' : `.${String(fraction).padStart(9, '0')}`.replace(/(000)+$/, '');
  if (kind !== 'time') return whole.slice(0, 19) + digits + (kind === 'timestamptz' ? 'Z' : '');
  return nanos >= 0n && nanos < DAY ? whole.slice(11, 19) + digits : undefined;
}

export function parsePattern(text: string, pattern: string): bigint | undefined {
  return dateFormat(pattern).parseStrictly(text, 'UTC');
}

/** What no pattern can spell, such as `infinity`, stays as it is. */
export function formatPattern(text: string, kind: Kind, pattern: string): string {
  const nanos = nanosOf(text, kind);
  return nanos === undefined ? text : dateFormat(pattern).format(nanos, 'UTC');
}
