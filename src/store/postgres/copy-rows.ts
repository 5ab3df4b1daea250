// Copies named rows, such as saved values and users, again and again. The table "copied" remembers each as it was
// last copied, which tells whose change a difference is. What the shared store has changed itself is never replaced.
import { createHash } from 'node:crypto';
import type { Client } from 'pg';
import { storable } from './text.ts';

export type Row = Record<string, unknown>;

export interface Named {
  table: string;
  key: string[];
  rest: string[];
  rows: Row[];
}

export async function insertRows(client: Client, table: string, rows: Row[]): Promise<number> {
  if (!rows[0]) return 0;
  const columns = Object.keys(rows[0]).join();
  const { rowCount } = await client.query(
    `INSERT INTO ${table} (${columns}) SELECT ${columns} FROM json_populate_recordset(NULL::${table}, $1) ON CONFLICT DO NOTHING`,
    [JSON.stringify(rows, (_, value) => (typeof value === 'string' ? storable(value) : value))],
  );
  return rowCount ?? 0;
}

export async function readMarks(client: Client, what: string): Promise<Map<string, string>> {
  const { rows } = await client.query('SELECT key, mark FROM copied WHERE what = $1', [what]);
  return new Map(rows.map(({ key, mark }) => [key, mark]));
}

export async function putMarks(client: Client, what: string, marks: [key: string, mark: string][]): Promise<void> {
  await client.query(
    `INSERT INTO copied SELECT $1, each ->> 0, each ->> 1 FROM json_array_elements($2) each
     ON CONFLICT (what, key) DO UPDATE SET mark = excluded.mark`,
    [what, JSON.stringify(marks)],
  );
}

/** Within a transaction. Gives how many it changed, and the rows that both sides have changed. */
export async function mergeRows(
  client: Client,
  { table, key, rest, rows }: Named,
): Promise<{ changed: number; kept: Row[] }> {
  const valuesOf = (row: Row, columns: string[]): unknown[] => columns.map((column) => row[column]);
  const byKey = (all: Row[]): Map<string, Row> => new Map(all.map((row) => [JSON.stringify(valuesOf(row, key)), row]));
  const markOf = (row: Row | undefined): string =>
    row
      ? createHash('sha256')
          .update(JSON.stringify(valuesOf(row, rest)))
          .digest('base64')
      : '';
  await client.query(`LOCK TABLE ${table} IN EXCLUSIVE MODE`);
  const [local, shared] = [byKey(rows), byKey((await client.query(`SELECT * FROM ${table}`)).rows)];
  const copied = await readMarks(client, table);
  const remove = `DELETE FROM ${table} WHERE ${key.map((column, index) => `${column} = $${index + 1}`).join(' AND ')}`;
  const marks: [string, string][] = [];
  const kept: Row[] = [];
  let changed = 0;
  for (const name of new Set([...local.keys(), ...copied.keys()])) {
    const [ours, theirs, before] = [local.get(name), shared.get(name), copied.get(name) ?? ''];
    if (markOf(ours) === before) continue;
    if (markOf(theirs) === before) {
      if (theirs) await client.query(remove, valuesOf(theirs, key).map(storable));
      if (ours && (await insertRows(client, table, [ours])) === 0) {
        kept.push(ours);
        continue;
      }
      changed++;
    } else if (markOf(theirs) !== markOf(ours)) {
      kept.push(ours ?? theirs ?? {});
      continue;
    }
    marks.push([name, markOf(ours)]);
  }
  await putMarks(client, table, marks);
  return { changed, kept };
}
