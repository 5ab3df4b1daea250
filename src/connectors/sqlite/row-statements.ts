// The statements that apply a load's rows to a table that exists.
import { createHash } from 'node:crypto';
import type { Database as Sqlite } from 'better-sqlite3';
import { Failure } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import { type ExistingTable, type Layout, sameNames, writtenColumns } from '../loading/layout.ts';
import { assignments, nameList, sameKey } from '../loading/sql-text.ts';
import { interferenceIn, uniqueKeys } from './catalog.ts';
import { matchingDates } from './date-keys.ts';
import { isReferenced } from './references.ts';
import type { Stored } from './values.ts';

export type Values = (Stored | null)[];

export interface RowStatements {
  /** Gives the number of rows changed. */
  one(row: Values): number;
  /** The same for `rowsAtOnce` rows, in one statement. */
  many?(rows: Values): number;
  rowsAtOnce: number;
  finish?(): void;
}

const VALUES_PER_INSERT = 600;
const KEY_INDEX = 'millrace_key_';
const KEPT = 'temp.millrace_kept';

/** Drops the indexes that were made only to find rows by key. */
export function dropKeyIndexes(sqlite: Sqlite): void {
  const made = `SELECT name FROM sqlite_schema WHERE type = 'index' AND name GLOB '${KEY_INDEX}*'`;
  for (const name of sqlite.prepare<[], string>(made).pluck().all()) sqlite.exec(`DROP INDEX ${quoteName(name)}`);
}

const marks = (count: number): string => `(${Array(count).fill('?').join(',')})`;

type Interference = Partial<ReturnType<typeof interferenceIn>>;

/**
 * It overrules a table's own ON CONFLICT IGNORE, which would drop rows in silence. It is written only there, since it
 * overrules the OR IGNORE and OR REPLACE in the table's triggers too.
 */
const orAbort = ({ conflicts }: Interference): string => (conflicts ? 'OR ABORT' : '');

function inserts(sqlite: Sqlite, table: string, own: Interference, names: string[], upsert = ''): RowStatements {
  const prepare = (rows: number) => {
    const values = Array(rows).fill(marks(names.length)).join(',');
    return sqlite.prepare(`INSERT ${orAbort(own)} INTO ${table} (${nameList(names)}) VALUES ${values} ${upsert}`);
  };
  const rowsAtOnce = Math.ceil(VALUES_PER_INSERT / names.length);
  const one = prepare(1);
  let many: typeof one | undefined;
  // A trigger may drop a row with RAISE(IGNORE). What a view's triggers write is not counted at all.
  const counted = ({ changes }: { changes: number }, rows: number) => (own.isView ? rows : changes);
  return {
    rowsAtOnce,
    one: (row) => counted(one.run(row), 1),
    many(rows) {
      many ??= prepare(rowsAtOnce);
      return counted(many.run(...rows), rowsAtOnce);
    },
  };
}

function byKey(sqlite: Sqlite, name: string, layout: Layout, existing: ExistingTable | undefined): RowStatements {
  const { mode, key } = layout;
  const table = quoteName(name);
  const names = writtenColumns(layout).map((column) => column.name);
  const own: Interference = existing ? interferenceIn(sqlite, name) : {};
  const isUnique = !existing || [existing.key, ...uniqueKeys(sqlite, name)].some((one) => sameNames(one, key));
  // Setting a key makes SQLite search the tables that refer to it, and a whole number that matched is the same anyway.
  const mayDiffer = writtenColumns(layout).filter(
    (one) => !key.includes(one.name) || one.existing?.type.kind !== 'integer',
  );
  const set = mode === 'delete' ? [] : mayDiffer.length > 0 ? mayDiffer.map((one) => one.name) : names;
  if (isUnique && mode !== 'update' && mode !== 'delete') {
    return inserts(
      sqlite,
      table,
      own,
      names,
      `ON CONFLICT (${nameList(key)}) DO UPDATE SET ${assignments(set, 'excluded')}`,
    );
  }
  if (!isUnique) {
    const index = KEY_INDEX + createHash('sha256').update(`${table}${key}`).digest('hex').slice(0, 12);
    sqlite.exec(`CREATE INDEX IF NOT EXISTS ${index} ON ${table} (${nameList(key)})`);
  }
  const bound = (columns: string[], separator: string) => columns.map((one) => `${quoteName(one)} = ?`).join(separator);
  const change = mode === 'delete' ? `DELETE FROM ${table}` : `UPDATE ${orAbort(own)} ${table} SET ${bound(set, ', ')}`;
  const statement = sqlite.prepare(`${change} WHERE ${bound(key, ' AND ')}`);
  const indexes = [...set, ...key].map((column) => names.indexOf(column));
  const changed = (row: Values) => statement.run(indexes.map((index) => row[index])).changes;
  if (mode === 'update' || mode === 'delete') return { rowsAtOnce: 1, one: changed };
  const insert = inserts(sqlite, table, own, names);
  // A row whose update a trigger has dropped is still there.
  const find = own.triggers ? sqlite.prepare(`SELECT 1 FROM ${table} WHERE ${bound(key, ' AND ')}`) : undefined;
  const isThere = (row: Values) => find?.get(indexes.slice(set.length).map((index) => row[index]));
  return { rowsAtOnce: 1, one: (row) => (changed(row) > 0 ? 1 : isThere(row) ? 0 : insert.one(row)) };
}

/** Replaces the rows without emptying the table, which would cascade into the rows that refer to them. */
function byDifference(sqlite: Sqlite, name: string, layout: Layout, existing: ExistingTable): RowStatements {
  const { key, lastWins } = layout;
  if (key.length === 0) {
    throw new Failure(
      `Other tables refer to "${name}", and its rows cannot be matched with the new ones.`,
      'Give it a primary key, and include the columns of that key in the load.',
    );
  }
  const table = quoteName(name);
  sqlite.exec(`
    CREATE TABLE ${KEPT} AS SELECT ${nameList(key)} FROM ${table} WHERE false;
    CREATE UNIQUE INDEX ${KEPT}_key ON millrace_kept (${nameList(key)})`);
  const keep = sqlite.prepare(`INSERT OR ${lastWins ? 'IGNORE' : 'ABORT'} INTO ${KEPT} VALUES ${marks(key.length)}`);
  const indexes = key.map((column) => writtenColumns(layout).findIndex((one) => one.name === column));
  const upsert = byKey(sqlite, name, layout, existing);
  const isKept = `EXISTS (SELECT 1 FROM ${KEPT} k WHERE ${sameKey(key, 'k', 't')})`;
  return {
    rowsAtOnce: 1,
    one: (row) => keep.run(indexes.map((index) => row[index])) && upsert.one(row),
    finish: () => sqlite.exec(`DELETE FROM ${table} AS t WHERE NOT ${isKept}; DROP TABLE ${KEPT}`),
  };
}

/** `existing` is the table as it was before the load. */
export function rowStatements(
  sqlite: Sqlite,
  name: string,
  layout: Layout,
  existing: ExistingTable | undefined,
): RowStatements {
  const { mode, lastWins } = layout;
  const table = quoteName(name);
  if (existing && mode === 'replace') {
    const cascades = sqlite.pragma('foreign_keys', { simple: true }) && isReferenced(sqlite, name);
    if (cascades && sqlite.prepare(`SELECT 1 FROM ${table}`).get())
      return matchingDates(sqlite, table, layout, byDifference(sqlite, name, layout, existing));
    sqlite.exec(`DELETE FROM ${table}`);
  }
  if (lastWins || (existing && mode !== 'replace' && mode !== 'insert'))
    return matchingDates(sqlite, table, layout, byKey(sqlite, name, layout, existing));
  const names = writtenColumns(layout).map((column) => column.name);
  return inserts(sqlite, table, existing ? interferenceIn(sqlite, name) : {}, names);
}
