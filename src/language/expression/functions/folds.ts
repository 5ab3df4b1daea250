// Ways to sum up a series of values, shared by the aggregates and the running functions.
import { Failure } from '../../../common/failure.ts';
import { orderOf } from '../comparison.ts';
import { conditionType, holds } from '../conversion.ts';
import { Decimal } from '../decimal.ts';
import type { Compiled, Parameter } from '../declaration.ts';
import { checkedDouble } from '../numbers.ts';
import type { Native, Type } from '../types.ts';

export type Present = NonNullable<Native>;

/** It is given no NULLs. */
export interface Fold<Item = Present> {
  add(value: Item): void;
  result(): Native;
}

interface Arithmetic<Held> {
  type: Type;
  of(number: number): Held;
  plus(left: Held, right: Held): Held;
  times(left: Held, right: Held): Held;
  over(left: Held, right: Held): Held;
}

export type Numbers = Arithmetic<Present>;

const EXACT: Arithmetic<Decimal> = {
  type: 'decimal',
  of: Decimal.fromDouble,
  plus: (left, right) => left.plus(right),
  times: (left, right) => left.times(right),
  over: (left, right) => left.dividedBy(right),
};

const APPROXIMATE: Arithmetic<number> = {
  type: 'double',
  of: Number,
  plus: (left, right) => checkedDouble(left + right),
  times: (left, right) => checkedDouble(left * right),
  over: (left, right) => checkedDouble(left / right),
};

/** Everything but a double is summed as a decimal, so a total of bigints has room. */
export const numbersFor = (type: Type | undefined): Numbers => (type === 'double' ? APPROXIMATE : EXACT);

/** The optional last argument, which says what rows count. */
export const filterParameter = (type: Type | undefined): Parameter => `${conditionType(type ?? 'integer')}?`;

/** Reads the row's value, or NULL for a row that does not count. The filter goes first, as it may guard the value. */
export function filtered(value: Compiled, filter: Compiled | undefined): Compiled {
  return filter ? () => (holds(filter()) ? value() : null) : value;
}

export function reducing(combine: (kept: Present, next: Present) => Present): Fold {
  let kept: Native = null;
  return {
    add(value) {
      kept = kept === null ? value : combine(kept, value);
    },
    result: () => kept,
  };
}

export const sum = (numbers: Numbers): Fold => reducing(numbers.plus);

export function counting(): Fold {
  let count = 0;
  return { add: () => count++, result: () => BigInt(count) };
}

export function average(numbers: Numbers): Fold {
  const total = sum(numbers);
  let count = 0;
  return {
    add(value) {
      total.add(value);
      count++;
    },
    result: () => (count === 0 ? null : numbers.over(total.result() as Present, numbers.of(count))),
  };
}

/** Of a sample, by Welford's method, which does not lose small differences between large values. */
export function variance(finish: (variance: number) => number): Fold<number> {
  let [count, mean, squares] = [0, 0, 0];
  return {
    add(value) {
      const before = value - mean;
      mean += before / ++count;
      squares += before * (value - mean);
    },
    result: () => (count === 0 ? null : checkedDouble(finish(squares / Math.max(count - 1, 1)))),
  };
}

/** The value at place (n + 1) × percent / 100 in sorted order, interpolated between its neighbours. */
export function percentile(numbers: Numbers, percent: () => Decimal | null): Fold {
  const values: Present[] = [];
  let share: Decimal | null = null;
  return {
    add(value) {
      if (values.push(value) === 1) share = percent();
    },
    result() {
      if (share === null) return null;
      if (share.units < 0n || share.compare(new Decimal(100n)) > 0) {
        throw new Failure(`There is no percentile ${share}.`, 'Give one from 0 to 100.');
      }
      values.sort(orderOf(numbers.type));
      const place = share.times(new Decimal(BigInt(values.length + 1), 2));
      const whole = place.round(0, 'floor');
      const fraction = Number(String(place.plus(whole.negated())));
      const at = (index: number): Present => values[Math.min(Math.max(index, 1), values.length) - 1] as Present;
      const [lower, upper] = [at(Number(whole.units)), at(Number(whole.units) + 1)];
      const gap = numbers.plus(upper, numbers.times(lower, numbers.of(-1)));
      return numbers.plus(lower, numbers.times(gap, numbers.of(fraction)));
    },
  };
}
