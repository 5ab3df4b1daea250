// Adds rows, and never changes one.
import { alignedWith, type Step, storedColumn } from '../destination.ts';
import { matchRows } from '../rows/match.ts';
import { rowsFrom, Spool } from '../rows/spool.ts';
import { fieldsOf } from '../rows/values.ts';
import { fitted, narrowed } from '../select/pushdown.ts';
import type { Work } from '../work.ts';
import type { Delivery } from './delivery.ts';

/** A row is known by its key and cursor, or with no key by all its values. Of equal rows, only the surplus is new. */
async function notYetStored(work: Work, { shape, key, compared, scale, doubtful, from }: Delivery): Promise<Spool[]> {
  const rows = rowsFrom(shape, doubtful);
  const table = rows.estimatedCount ? await work.destination.stored() : undefined;
  if (!table) return doubtful;
  const known = key.length > 0 ? [...key, scale.column.name] : compared.filter((name) => storedColumn(table, name));
  const cursor = storedColumn(table, scale.column.name);
  const lowest = from && cursor?.type.kind === scale.column.type.kind ? fitted(from.text, cursor) : undefined;
  const recent =
    cursor && lowest !== undefined
      ? narrowed(table, [{ column: cursor.name, operator: '>=', values: [lowest], orNull: cursor.nullable }])
      : table;
  const held = alignedWith(
    recent,
    shape.columns.map(({ name }) => name),
  );
  const found = new Spool(work);
  await matchRows({ fresh: rows.read(), stored: held.read() }, fieldsOf(shape.columns, known), work, (match) => {
    for (const row of match.fresh.slice(match.stored.length)) found.addRow(row);
  });
  return [found];
}

export async function appendDelivery(work: Work, delivery: Delivery): Promise<Step[]> {
  const { shape, scale, fresh, doubtful, holds } = delivery;
  const missing = holds === 'anything' ? await notYetStored(work, delivery) : doubtful;
  // A row whose cursor moves comes again, so its key stays unique only if the cursor is part of it.
  const key = shape.key.includes(scale.column.name) ? shape.key : [];
  return [{ rows: rowsFrom({ ...shape, key }, [...missing, fresh]), mode: 'insert' }];
}
