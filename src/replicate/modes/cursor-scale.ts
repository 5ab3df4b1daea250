// The order of a cursor's values, and steps back along it.
import { Failure } from '../../common/failure.ts';
import { isEndless, type Moment, momentOf } from '../../connectors/loading/moments.ts';
import { digitsOf, isNonFinite } from '../../connectors/loading/numbers.ts';
import { type Column, describeType } from '../../connectors/types.ts';
import { LOOKBACK_FIX } from '../mode-options.ts';
import type { Lookback } from '../plan.ts';
import { microsecondsOf, spellMicroseconds } from '../rows/microseconds.ts';
import { isMoment, isNumber } from '../rows/values.ts';
import { commonStart, compareRising, compareValues, textRank } from './rising-text.ts';

export type Rank = bigint | number | string;

export interface Point {
  text: string;
  rank: Rank;
}

/** An application stamps a row a moment before it writes it, and its clock may be off. */
export const USUAL_LOOKBACK_MS = 5 * 60_000;

/** Local time repeats an hour when summer time ends, which it does on some night of these months. */
function mayRepeat({ date, time, zone }: Moment): boolean {
  return zone === undefined && /-(0[34]|1[01])-/.test(date) && /^(23|0[0-3])/.test(time ?? '');
}

/** The latest that a clock with no zone can be taken to show: in UTC, or on this machine. */
function latestClock(): bigint {
  return BigInt(Date.now() + Math.max(0, -new Date().getTimezoneOffset() * 60_000)) * 1000n;
}

const HOUR_MS = 60 * 60_000;
const WIDEST_ZONE_GAP_MS = 26 * HOUR_MS;

export class CursorScale {
  readonly family: 'number' | 'moment' | 'text';
  private readonly now: Rank;

  constructor(
    readonly column: Column,
    private readonly lookback?: Lookback,
  ) {
    const { name, type } = column;
    if (type.kind === 'boolean' || type.kind === 'json' || type.kind === 'time') {
      throw new Failure(
        `The column "${name}" is ${describeType(type)}, and cannot be a cursor.`,
        'Choose one that rises whenever a row changes, such as a timestamp or a sequence number.',
      );
    }
    this.family = isNumber(type) ? 'number' : isMoment(type) ? 'moment' : 'text';
    if (lookback && (this.family === 'number' ? !('count' in lookback) : 'count' in lookback && lookback.count > 0)) {
      throw new Failure(
        `The look-back does not suit the cursor "${name}", which is ${describeType(type)}.`,
        LOOKBACK_FIX,
      );
    }
    const now = type.kind === 'timestamptz' ? BigInt(Date.now()) * 1000n : latestClock();
    this.now = this.family === 'text' ? (spellMicroseconds(now)?.replace(' ', 'T') ?? '') : now;
  }

  /** Undefined for NULL, and for what has no place among other values. */
  rank(text: string | null | undefined): Rank | undefined {
    if (text === null || text === undefined) return undefined;
    if (this.family === 'text') return textRank(text);
    if (this.family === 'moment') return isEndless(text) ? undefined : microsecondsOf(text);
    if (text.length > 15 && /^-?\d+$/.test(text)) return BigInt(text);
    return isNonFinite(text) || Number.isNaN(Number(text)) ? undefined : Number(text);
  }

  /** Positive if `first` is of a later change. A value with no rank comes before all others. */
  compare(first: string | null | undefined, second: string | null | undefined): number {
    const [a, b] = [this.rank(first), this.rank(second)];
    if (a === undefined || b === undefined) return Number(a !== undefined) - Number(b !== undefined);
    return this.column.type.kind === 'text' ? compareRising(first as string, second as string) : compareValues(a, b);
  }

  point(text: string | undefined): Point | undefined {
    const rank = this.rank(text);
    return rank === undefined || text === undefined ? undefined : { text, rank };
  }

  /** A bound that a user wrote. */
  bound(text: string | undefined): Point | undefined {
    const point = this.point(text);
    if (point || text === undefined) return point;
    const example = this.family === 'moment' ? '2024-01-31 or 2024-01-31 08:00:00' : 'a number';
    throw new Failure(`"${text}" is not a value of the cursor "${this.column.name}".`, `Write ${example}.`);
  }

  /** One row dated next year must not make every run skip what comes before it. */
  isFuture(text: string, rank: Rank): boolean {
    return this.family !== 'number' && rank > this.now && (this.family === 'moment' || momentOf(text) !== undefined);
  }

  /** Where to read from, so as to see rows that were stamped before this point and committed after it. */
  back(point: Point): Point | undefined {
    const { lookback, family, column } = this;
    if (family === 'number') {
      const digits = lookback && 'count' in lookback && lookback.count > 0 && digitsOf(point.text);
      return digits ? this.point(String(BigInt(digits.sign + (digits.whole || '0')) - BigInt(lookback.count))) : point;
    }
    const milliseconds = lookback ? ('milliseconds' in lookback ? lookback.milliseconds : 0) : USUAL_LOOKBACK_MS;
    const moment = momentOf(point.text);
    if (!moment) return column.type.kind === 'text' ? this.point(commonStart(point.text)) : point;
    if (milliseconds === 0) return point;
    // Text is ordered as it is written, so its zone is left aside, and a later row may be written in another.
    const read = family === 'text' ? `${moment.date} ${moment.time ?? '00:00'}` : point.text;
    const mayChangeZone = family === 'text' && /[1-9]/.test(moment.zone ?? '');
    const leeway = mayChangeZone ? WIDEST_ZONE_GAP_MS : mayRepeat(moment) ? HOUR_MS : 0;
    const earlier = spellMicroseconds((microsecondsOf(read) ?? 0n) - BigInt(milliseconds + leeway) * 1000n);
    if (earlier === undefined || moment.time === undefined) return this.point(earlier?.slice(0, 10));
    // Its space sorts before a T, so either spelling passes.
    return this.point(column.type.kind === 'timestamptz' ? `${earlier}+00` : earlier);
  }
}

export function lower(first: Point | undefined, second: Point | undefined): Point | undefined {
  return first && second && (second.rank < first.rank ? second : first);
}

export function higher(first: Point | undefined, second: Point | undefined): Point | undefined {
  return first && second ? (second.rank > first.rank ? second : first) : (first ?? second);
}
