// A table that is read in ranges of its key's first column, on several sessions at once.
import type { Rows } from './database.ts';
import type { RowBatch } from './types.ts';

/** From `lower` on, and below `upper`. The first has no `lower`, and the last no `upper`. */
export interface KeyRange {
  lower?: string;
  upper?: string;
}

export interface KeyRanges {
  /** Rising values that divide the rows about evenly, into this many ranges at most. They suit any later snapshot. */
  bounds(count: number): Promise<string[]>;
  /** Every row, from one snapshot. The order is the same for the same bounds, as long as the rows are. */
  all(bounds: string[]): Rows;
  /** Present where sessions on other machines can join the snapshot at any time. */
  shared?: {
    holding<T>(work: (snapshot: string) => Promise<T>): Promise<T>;
    one(snapshot: string, range: KeyRange): Rows;
  };
}

export function rangesBetween(bounds: string[]): KeyRange[] {
  return [...bounds, undefined].map((upper, index) => ({ lower: bounds[index - 1], upper }));
}

/** For a key that is a number: equal stretches from its lowest value to its highest. */
export function evenBounds(lowest: string | null | undefined, highest: string | null | undefined, count: number) {
  const [low, high] = [lowest, highest].map((text) => /^-?\d+(?=\.|$)/.exec(text ?? '')?.[0]);
  if (low === undefined || high === undefined || BigInt(high) <= BigInt(low)) return [];
  const boundAt = (index: number) => BigInt(low) + ((BigInt(high) - BigInt(low)) * BigInt(index)) / BigInt(count);
  return [...new Set(Array.from({ length: count - 1 }, (_, index) => String(boundAt(index + 1))))];
}

/** As many as the server allows. */
export async function openUpTo<Session>(count: number, open: () => Promise<Session>): Promise<Session[]> {
  const tries = await Promise.allSettled(Array.from({ length: count }, open));
  return tries.flatMap((tried) => (tried.status === 'fulfilled' ? [tried.value] : []));
}

export function rangeCondition(key: string, { lower, upper }: KeyRange, literal: (bound: string) => string): string {
  const tests = [
    lower !== undefined && `${key} >= ${literal(lower)}`,
    upper !== undefined && `${key} < ${literal(upper)}`,
  ];
  return tests.filter(Boolean).join(' AND ') || '1 = 1';
}

/** The ranges take turns, while each fills its own buffer. */
export async function* interleaved(ranges: AsyncIterable<RowBatch>[]): AsyncIterable<RowBatch> {
  const live = new Set(ranges.map((range) => range[Symbol.asyncIterator]()));
  try {
    while (live.size > 0) {
      for (const range of live) {
        const { done, value } = await range.next();
        if (done) live.delete(range);
        else yield value;
      }
    }
  } finally {
    for (const range of live) await range.return?.();
  }
}
