// The order of a cursor's values, and steps back along it.
import { Failure } from '../../common/failure.ts';
import { isEndless, momentOf } from '../../connectors/loading/moments.ts';
import { digitsOf, isNonFinite } from '../../connectors/loading/numbers.ts';
import { type Column, describeType } from '../../connectors/types.ts';
import { LOOKBACK_FIX } from '../mode-options.ts';
import type { Lookback } from '../plan.ts';
import { isMoment, isNumber, microsecondsOf, spellMicroseconds } from '../rows/values.ts';

export type Rank = bigint | number | string;

export interface Point {
  text: string;
  rank: Rank;
}

/** An application stamps a row a moment before it writes it, and its clock may be off. */
export const USUAL_LOOKBACK_MS = 5 * 60_000;

/** The latest that a clock with no zone can be taken to show: in UTC, or on this machine. */
function latestClock(): bigint {
  return BigInt(Date.now() + Math.max(0, -new Date().getTimezoneOffset() * 60_000)) * 1000n;
}

/** Text is ranked by its bytes, as databases are asked to. */
const textRank = (text: string): string => (/^[\0-\x7f]*$/.test(text) ? text : Buffer.from(text).toString('latin1'));

const WIDEST_ZONE_GAP_MS = 26 * 60 * 60_000;

/**
 * How every later value begins, where text rises in a way that its bytes do not: INV-10 follows INV-9, and 01/02/2024
 * follows 31/01/2024. A number that is padded, or is as long as a date and far from gaining a digit, rises as text.
 */
function commonStart(text: string): string | undefined {
  if (/^(\d\d?[-./ ](\d\d?|\p{L}{3,})|\p{L}{3,},? \d\d?,?)[-./ ]\w/u.test(text)) return undefined;
  const counter = [...text.matchAll(/\d+/g)].at(-1);
  if (!counter || /^0|^[1-4]\d{7}/.test(counter[0])) return text;
  return text.slice(0, counter.index) || undefined;
}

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
    const leeway = family === 'text' && /[1-9]/.test(moment.zone ?? '') ? WIDEST_ZONE_GAP_MS : 0;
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
