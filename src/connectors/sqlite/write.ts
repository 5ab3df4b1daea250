import type { Load } from '../database.ts';
import { misfitFailure } from '../loading/fit.ts';
import type { SqliteChild } from './child.ts';
import type { Refusal, WriteRequest } from './table-writer.ts';

/** Sends every row, one batch ahead of the child. Leaves the transaction open. */
async function sendRows(child: SqliteChild, { rows }: Load, request: WriteRequest): Promise<Refusal | undefined> {
  let previous: Promise<Refusal | undefined> | undefined;
  for await (const { bytes } of rows.read()) {
    // The file is locked only once the source is under way, and so needs no lock that this load could be holding up.
    if (!previous) await child.call('beginLoad', request);
    const current = child.call('addRows', bytes);
    // It is awaited one turn later, or not at all if the batch before it failed.
    current.catch(() => {});
    const refusal = await previous;
    if (refusal) return refusal;
    previous = current;
  }
  if (!previous) await child.call('beginLoad', request);
  return previous;
}

export async function loadSqlite(child: SqliteChild, load: Load, signedZeros: string[] = []): Promise<number> {
  const { table, rows, mode, declaredKey } = load;
  const shape = { rows: { columns: rows.columns, key: rows.key }, mode, declaredKey };
  let refusal: Refusal | undefined;
  try {
    refusal = await sendRows(child, load, { ...shape, table: table.name, signedZeros });
    if (!refusal) return await child.call('commitLoad');
  } catch (error) {
    await child.call('rollBack').catch(() => child.end());
    throw error;
  }
  await child.call('rollBack');
  if (!refusal.mendable) throw await misfitFailure(table.name, rows, refusal);
  return loadSqlite(child, load, [...signedZeros, refusal.column]);
}
