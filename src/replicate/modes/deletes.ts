// Rows that have left the source: removed, or marked as gone.

import type { Rows } from '../../connectors/database.ts';
import { isTrue } from '../../connectors/loading/conversion.ts';
import type { Column } from '../../connectors/types.ts';
import { alignedWith, type Step } from '../destination.ts';
import type { Deletes } from '../plan.ts';
import { matchRows } from '../rows/match.ts';
import { withConstant } from '../rows/rewrite.ts';
import { Spool } from '../rows/spool.ts';
import { fieldsOf, type Row } from '../rows/values.ts';
import { keepColumns } from '../shape.ts';
import type { Work } from '../work.ts';

/** The name is CData Sync's, so that the queries written on its tables go on working. */
export const DELETED: Column = { name: '_cdatasync_deleted', type: { kind: 'boolean' }, nullable: true };

/** Rows on their way in, with the mark that soft deletes need. */
export function alive(rows: Rows, deletes: Deletes | undefined): Rows {
  return deletes === 'soft' ? withConstant(rows, DELETED, 'false') : rows;
}

/** As `alignedWith`, and then the mark where deletes are soft. */
export function alignedWithMark(stored: Rows, names: string[], deletes: Deletes | undefined): Rows {
  return alignedWith(stored, deletes === 'soft' ? [...names, DELETED.name] : names);
}

/** For a row of `alignedWithMark`. */
export const isMarked = (row: Row, names: string[]): boolean => isTrue(row[names.length] ?? 'f');

/** `keys` has only the key's columns. */
export function deletion(keys: Rows, deletes: Deletes | undefined): Step[] {
  const declaredKey = keys.columns.map(({ name }) => name);
  if (deletes === 'soft')
    return [{ rows: withConstant(keys, DELETED, 'true'), mode: 'update', declaredKey, isDeletion: true }];
  return deletes === 'skip' ? [] : [{ rows: keys, mode: 'delete', declaredKey }];
}

/** Compares the keys of the two sides. `rows` is the whole source. */
export async function vanished(work: Work, rows: Rows, stored: Rows, key: string[], deletes: Deletes): Promise<Step[]> {
  if (deletes === 'skip') return [];
  const fresh = keepColumns(rows, key);
  const held = alignedWithMark(stored, key, deletes);
  const gone = new Spool(work);
  await matchRows({ fresh: fresh.read(), stored: held.read() }, fieldsOf(fresh.columns, key), work, (match) => {
    const [row] = match.stored;
    if (row && match.fresh.length === 0 && !isMarked(row, key)) gone.addRow(row.slice(0, key.length));
  });
  return deletion(gone.as({ label: stored.label, columns: held.columns.slice(0, key.length), key: [] }), deletes);
}
