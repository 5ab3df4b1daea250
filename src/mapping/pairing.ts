// The columns that a join or a lookup compares.
import type { Comparison, Term } from './definition/fields.ts';
import { extended, type Field, type Relation, valueSql } from './relation.ts';
import { comparable } from './stacking.ts';
import { findField, type Step } from './step.ts';

export const MIRRORED: Partial<Record<Comparison, Comparison>> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=' };

export interface Pair {
  operator: Comparison;
  /** The columns as they were named. */
  named: [Field, Field];
  /** Their values, in types that compare. They have no names. */
  left: Field;
  right: Field;
}

/** A term may name its sides in either order. */
export function oriented(term: Term, isLeft: (name: string) => unknown, isRight: (name: string) => unknown): Term {
  const { left, operator, right } = term;
  const isReversed = !(isLeft(left) && isRight(right)) && isLeft(right) && isRight(left);
  return isReversed ? { left: right, operator: MIRRORED[operator] ?? operator, right: left } : term;
}

/** Settles a relation, which must keep these columns although they are not among its fields. */
export async function settleWith(
  step: Step,
  relation: Relation,
  kept: Field[],
  how: 'settle' | 'store' | 'order',
): Promise<Relation> {
  const whole = { ...relation, fields: [...relation.fields, ...kept.map((field) => ({ ...field, name: '' }))] };
  const settled = await (how === 'settle' ? step.settle(whole) : step.store(whole, how === 'order'));
  return { ...settled, fields: settled.fields.slice(0, relation.fields.length) };
}

type Side = { relation: Relation; field: Field };

function inUpperCase(side: Side, step: Step): Side {
  const { relation, field } = side;
  if (field.type.type !== 'string') return side;
  const id = step.pipeline.name();
  return { relation: extended(relation, [`upper(${valueSql(field)}) AS ${id}`]), field: { ...field, id } };
}

export async function pairUp(
  step: Step,
  { on, case_sensitive = true }: { on: Term[]; case_sensitive?: boolean },
  sides: [Relation, Relation],
): Promise<{ pairs: Pair[]; sides: [Relation, Relation] }> {
  let [first, second] = sides;
  const pairs: Pair[] = [];
  for (const written of on) {
    const term = oriented(
      written,
      (name) => sides[0].isOpen || findField(sides[0], name),
      (name) => sides[1].isOpen || findField(sides[1], name),
    );
    const named: Pair['named'] = [step.field(first, term.left), step.field(second, term.right)];
    const asCompared = (side: Side): Side => (case_sensitive ? side : inUpperCase(side, step));
    const left = asCompared(await comparable(step, first, named[0], named[1]));
    const right = asCompared(await comparable(step, second, named[1], named[0]));
    [first, second] = [left.relation, right.relation];
    pairs.push({ operator: term.operator, named, left: left.field, right: right.field });
  }
  return { pairs, sides: [first, second] };
}

/** Under new ids, since both sides of a join may come from one step. */
export function relabelled(step: Step, relation: Relation, extra: Field[]): { relation: Relation; extra: Field[] } {
  const ids = new Map<string, string>();
  const renamed = <Holder extends { id: string }>(holder: Holder): Holder => {
    if (holder.id === 'NULL') return holder;
    ids.set(holder.id, ids.get(holder.id) ?? step.pipeline.name());
    return { ...holder, id: ids.get(holder.id) };
  };
  const [fields, order, origin] = [
    relation.fields.map(renamed),
    relation.order.map(renamed),
    renamed({ id: relation.origin }).id,
  ];
  const others = extra.map(renamed);
  const from = `(SELECT ${Array.from(ids, ([old, id]) => `${old} AS ${id}`)} FROM ${relation.from})`;
  return {
    relation: { ...relation, from, fields, order, origin, rowType: undefined, table: undefined },
    extra: others,
  };
}

export async function countDistinct(table: Relation, keys: Field[], { pipeline }: Step): Promise<number> {
  const [distinct = 0] = await pipeline.count(
    `(SELECT DISTINCT ${['true', ...keys.map(({ id }) => id)]} FROM ${table.from})`,
  );
  return distinct;
}

export const hasDuplicates = async (table: Relation, keys: Field[], step: Step): Promise<boolean> =>
  (await countDistinct(table, keys, step)) < table.rows;
