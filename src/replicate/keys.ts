// Which columns identify a load's rows.
import { Failure } from '../common/failure.ts';
import type { Rows } from '../connectors/database.ts';
import { storedColumn } from './destination.ts';
import { columnNamed } from './shape.ts';
import type { Work } from './work.ts';

/** The key that the user chose, else the source's, else the destination's. It may be empty. */
export function keyOf({ job }: Work, rows: Rows, stored: Rows | undefined): string[] {
  if (job.plan.key) return job.plan.key.map((name) => columnNamed(rows, name).name);
  if (rows.key.length > 0 || !stored) return rows.key;
  const own = rows.columns.filter(({ name }) => stored.key.includes(storedColumn(stored, name)?.name ?? ''));
  return own.length === stored.key.length ? own.map(({ name }) => name) : [];
}

export function needsKey(label: string, why: string): Failure {
  return new Failure(
    `"${label}" has no primary key, and ${why} needs one.`,
    'Name the columns that identify a row, with "key" or --key.',
  );
}

export const isUniqueBy = (rows: Rows, key: string[]): boolean =>
  rows.key.length > 0 && rows.key.every((name) => key.includes(name));
