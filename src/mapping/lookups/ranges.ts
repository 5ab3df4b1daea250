// Finds the rows of a cache that meet a lookup's inequalities, without trying each.
import type { Order } from '../../language/expression/comparison.ts';
import type { Native } from '../../language/expression/types.ts';
import type { Comparison } from '../definition/fields.ts';

type Present = NonNullable<Native>;

export interface Inequality {
  operator: Comparison;
  order: Order;
}

/** The signs of a comparison for which each operator holds. */
const SIGNS: Record<Comparison, [lowest: number, highest: number]> = {
  '=': [0, 0],
  '!=': [-1, 1],
  '<': [-1, -1],
  '<=': [-1, 0],
  '>': [1, 1],
  '>=': [0, 1],
};

/** Some rows: the least and the greatest of their values for each inequality, and the earliest and latest place. */
interface Span {
  least: Present[];
  greatest: Present[];
  first: number;
  last: number;
  /** Absent for a single row. */
  halves?: [Span, Span];
}

/** Gives the place of the wanted match. With `only`, it gives a second one too if there is one. */
export type RangeSearch = (given: Native[], wanted: 'first' | 'last' | 'only') => number[];

/** Each row holds a value for each inequality. NULL meets none. */
export function searchOf(rows: Native[][], inequalities: Inequality[]): RangeSearch {
  const single = rows.flatMap((row, place): Span[] =>
    row.includes(null) ? [] : [{ least: row as Present[], greatest: row as Present[], first: place, last: place }],
  );
  const [leading] = inequalities;
  if (leading) single.sort((one, other) => leading.order(one.least[0] as Present, other.least[0] as Present));

  function spanOf(from: number, to: number): Span {
    if (to - from === 1) return single[from] as Span;
    const [one, other] = [spanOf(from, (from + to) >> 1), spanOf((from + to) >> 1, to)];
    const extremes = (side: 'least' | 'greatest', sign: number) =>
      inequalities.map(({ order }, at) => {
        const [left, right] = [one[side][at] as Present, other[side][at] as Present];
        return order(left, right) * sign > 0 ? left : right;
      });
    const places = { first: Math.min(one.first, other.first), last: Math.max(one.last, other.last) };
    return { least: extremes('least', -1), greatest: extremes('greatest', 1), ...places, halves: [one, other] };
  }
  const whole = single.length > 0 ? spanOf(0, single.length) : undefined;

  function meeting({ least, greatest, halves }: Span, given: Present[]): 'none' | 'some' | 'all' {
    let result: 'some' | 'all' = 'all';
    for (const [at, { operator, order }] of inequalities.entries()) {
      const low = Math.sign(order(least[at] as Present, given[at] as Present));
      const high = halves ? Math.sign(order(greatest[at] as Present, given[at] as Present)) : low;
      const [lowest, highest] = SIGNS[operator];
      if (high < lowest || low > highest || (operator === '!=' && low === 0 && high === 0)) return 'none';
      if (low < lowest || high > highest || (operator === '!=' && low * high <= 0)) result = 'some';
    }
    return result;
  }

  return (given, wanted) => {
    let [first, last] = [Infinity, -Infinity];
    function visit(span: Span): void {
      const isNeeded = wanted === 'first' ? span.first < first : wanted === 'last' ? span.last > last : first >= last;
      const meets = isNeeded ? meeting(span, given as Present[]) : 'none';
      if (meets === 'some') for (const half of span.halves ?? []) visit(half);
      if (meets === 'all') [first, last] = [Math.min(first, span.first), Math.max(last, span.last)];
    }
    if (whole && !given.includes(null)) visit(whole);
    if (first > last) return [];
    return wanted === 'only' && first < last ? [first, last] : [wanted === 'last' ? last : first];
  };
}
