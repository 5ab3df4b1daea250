import type { Database as Sqlite } from 'better-sqlite3';
import type { Cell, ResultBatch } from '../database.ts';
import { promisedType } from './types.ts';
import { kindOf, type Stored, spellAny, spellerFor } from './values.ts';

const BATCH_ROWS = 1000;
const CHANGING = /^\s*(INSERT|UPDATE|DELETE|REPLACE|WITH)\b/i;

/** A value has its column's declared type if it obeys it, and otherwise its own. */
function cellMaker(declared: string | null): (value: Stored | null) => Cell {
  const type = promisedType(declared ?? '');
  const spell = spellerFor(type);
  return (value) => {
    if (value === null) return null;
    const text = spell(value);
    return text === undefined ? { kind: kindOf(value), text: spellAny(value) } : { kind: type.kind, text };
  };
}

/** Runs a user's statement, and gives the number of rows that it changed. */
export async function executeSqlite(
  sqlite: Sqlite,
  sql: string,
  report: ((batch: ResultBatch) => Promise<void>) | undefined,
): Promise<number> {
  const statement = sqlite.prepare<[], (Stored | null)[]>(sql);
  if (!statement.reader) return statement.run().changes;

  const names = statement.columns().map(({ name }) => name);
  const makers = statement.columns().map(({ type }) => cellMaker(type));
  let rows: Cell[][] = [];
  let count = 0;
  for (const row of statement.raw().safeIntegers().iterate()) {
    count++;
    if (!report || rows.push(makers.map((make, index) => make(row[index] ?? null))) < BATCH_ROWS) continue;
    await report({ names, rows });
    rows = [];
  }
  await report?.({ names, rows });
  return !statement.readonly && CHANGING.test(sql) ? count : 0;
}
