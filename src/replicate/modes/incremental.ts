// Merges changed rows by key.

import type { Step } from '../destination.ts';
import { isUniqueBy } from '../keys.ts';
import { lookUp } from '../rows/look-up.ts';
import { matchRows } from '../rows/match.ts';
import { rowsFrom, Spool } from '../rows/spool.ts';
import { fieldsOf, type Row, sameValues } from '../rows/values.ts';
import type { Work } from '../work.ts';
import type { CursorScale } from './cursor-scale.ts';
import { alignedWithMark, alive, isMarked } from './deletes.ts';
import type { Delivery } from './delivery.ts';

/** More than this are merged unseen, which is faster than comparing them. */
const MOST_COMPARED = 20_000;

/** Orders rows by their cursor, and those with none first. */
export function byCursor(scale: CursorScale, index: number): (first: Row, second: Row) => number {
  return (first, second) => scale.compare(first[index], second[index]);
}

/** Of the rows that share a key, the one with the highest cursor, unless the destination has it or a later one. */
async function news(work: Work, delivery: Delivery, spools: Spool[], mayBeStored: boolean): Promise<Spool> {
  const { shape, key, compared, scale } = delivery;
  const rows = rowsFrom(shape, spools);
  const [identity, values] = [fieldsOf(shape.columns, key), fieldsOf(shape.columns, compared)];
  const order = byCursor(scale, shape.columns.indexOf(scale.column));
  const names = shape.columns.map(({ name }) => name);
  const table = mayBeStored && rows.estimatedCount ? await work.destination.stored() : undefined;
  const held = table && alignedWithMark(table, names, work.job.plan.deletes);
  const stored = held && lookUp(held, rows, identity);
  const found = new Spool(work);
  await matchRows({ fresh: rows.read(), stored }, identity, work, ({ fresh, stored: [old] }) => {
    const latest = fresh.sort(order).at(-1);
    if (!latest) return;
    const isOutdone = old && !isUniqueBy(shape, key) && order(old, latest) > 0;
    const isThere = old && !isMarked(old, names) && sameValues(old, latest, values);
    if (!isOutdone && !isThere) found.addRow(latest);
  });
  return found;
}

async function rowsToMerge(work: Work, delivery: Delivery): Promise<Spool[]> {
  const { shape, key, scale, fresh, doubtful, holds, isAscending } = delivery;
  const isUnique = isUniqueBy(shape, key);
  // Text that sorts after the position may yet be older than a row with the same key.
  if (!isUnique && scale.column.type.kind === 'text')
    return [await news(work, delivery, [...doubtful, fresh], holds !== 'nothing')];
  const areMany = doubtful.reduce((sum, { count }) => sum + count, 0) > MOST_COMPARED;
  const mergesUnseen = isUnique && (holds !== 'anything' || (areMany && work.destination.database.sql));
  return [
    ...(mergesUnseen ? doubtful : [await news(work, delivery, doubtful, holds !== 'nothing')]),
    isUnique || isAscending ? fresh : await news(work, delivery, [fresh], false),
  ];
}

export async function mergeDelivery(work: Work, delivery: Delivery): Promise<Step[]> {
  const { shape, key, holds } = delivery;
  const rows = alive(rowsFrom(shape, await rowsToMerge(work, delivery)), work.job.plan.deletes);
  return [{ rows, mode: isUniqueBy(shape, key) && holds !== 'anything' ? 'insert' : 'upsert', declaredKey: key }];
}
