// Foreign keys that SQLite does not check row by row.
import type { Database as Sqlite } from 'better-sqlite3';
import { Failure } from '../../common/failure.ts';
import { foldCase } from '../loading/layout.ts';
import { listReferences } from './catalog.ts';

function tablesToWatch(sqlite: Sqlite, refilled: string | undefined): string[] {
  if (refilled === undefined) {
    const deferring = "SELECT name FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%INITIALLY%DEFERRED%'";
    return sqlite.prepare<[], string>(deferring).pluck().all();
  }
  return listReferences(sqlite)
    .filter((pair) => pair.some(({ name }) => foldCase(name) === foldCase(refilled)))
    .map(([child]) => child.name);
}

/**
 * Gives a check that no more references are broken than are now: those from and to the table that is `refilled`
 * with foreign keys off, or else those that wait for the commit.
 */
export function watchReferences(sqlite: Sqlite, refilled: string | undefined): () => void {
  const tables = tablesToWatch(sqlite, refilled);
  const count = sqlite.prepare<[string], number>('SELECT count(*) FROM pragma_foreign_key_check(?)').pluck();
  const countBroken = () => tables.reduce((sum, table) => sum + (count.get(table) ?? 0), 0);
  const before = countBroken();
  return () => {
    if (countBroken() <= before) return;
    const where = refilled === undefined ? `In ${tables.join(' or ')},` : `Cannot load the table "${refilled}":`;
    throw new Failure(
      `${where} a foreign key would be left without the row that it refers to.`,
      'Load the table that it refers to first, or remove the rows that refer to it.',
    );
  };
}

export function isReferenced(sqlite: Sqlite, table: string): boolean {
  const is = (name: string) => foldCase(name) === foldCase(table);
  return listReferences(sqlite).some(([child, parent]) => is(parent.name) && !is(child.name));
}
