import type { Database as Sqlite } from 'better-sqlite3';
import { quoteName } from '../../language/sql/token.ts';
import type { TableEntry } from '../database.ts';
import type { ExistingTable } from '../loading/layout.ts';
import { OWN_TABLE } from '../loading/widening.ts';
import { promisedType } from './types.ts';

const toEntry = (name: string): TableEntry => ({ name, inDefaultSchema: true });

export function listTables(sqlite: Sqlite): TableEntry[] {
  return sqlite
    .prepare<[], { name: string; type: string }>(
      `SELECT name, type FROM pragma_table_list WHERE schema = 'main' AND name NOT GLOB 'sqlite_*' ORDER BY name`,
    )
    .all()
    .map(({ name, type }) => ({ ...toEntry(name), derived: type === 'view' || type === 'shadow' }));
}

export function listReferences(sqlite: Sqlite): [child: TableEntry, parent: TableEntry][] {
  return sqlite
    .prepare<[], { child: string; parent: string }>(
      `SELECT DISTINCT t.name AS child, k."table" AS parent
       FROM sqlite_schema t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table'`,
    )
    .all()
    .map(({ child, parent }) => [toEntry(child), toEntry(parent)]);
}

export function describeTable(sqlite: Sqlite, table: string): ExistingTable | undefined {
  const columns = sqlite
    .prepare<
      [string],
      { name: string; type: string; notnull: number; pk: number; hidden: number; dflt_value: unknown }
    >('SELECT * FROM pragma_table_xinfo(?) WHERE hidden <> 1')
    .all(table);
  if (columns.length === 0) return undefined;
  // In a STRICT table, ANY converts nothing, like a column with no type. Elsewhere it converts to numbers.
  const keepsAsGiven = (type: string) =>
    /^ANY$/i.test(type) && !!sqlite.prepare('SELECT 1 FROM pragma_table_list(?) WHERE strict').get(table);
  return {
    columns: columns.map(({ name, type, notnull, hidden, dflt_value }) => ({
      name,
      type: promisedType(type),
      typeName: keepsAsGiven(type) ? '' : type,
      nullable: !notnull,
      generated: hidden > 0,
      hasDefault: dflt_value !== null,
    })),
    isOwn: !!sqlite
      .prepare('SELECT 1 FROM sqlite_schema WHERE name = ? COLLATE NOCASE AND instr(sql, ?)')
      .get(table, OWN_TABLE),
    key: columns
      .filter(({ pk }) => pk > 0)
      .sort((a, b) => a.pk - b.pk)
      .map(({ name }) => name),
  };
}

/** No row is smaller than this on its page. */
const LEAST_ROW_BYTES = 12;

/** The lowest and the highest rowid, if the table has them, and how many rows there can be between them. */
export function rowidSpan(
  sqlite: Sqlite,
  table: string,
): { lowest: string; highest: string; count: number } | undefined {
  const hasRowids = sqlite
    .prepare(`SELECT 1 FROM pragma_table_list(@table) WHERE schema = 'main' AND type = 'table' AND NOT wr
              AND NOT EXISTS (SELECT 1 FROM pragma_table_xinfo(@table) WHERE lower(name) = '_rowid_')`)
    .get({ table });
  if (!hasRowids) return undefined;
  const end = (which: string) => `(SELECT CAST(${which}(_rowid_) AS text) FROM ${quoteName(table)})`;
  const [lowest, highest, bytes] = sqlite
    .prepare(`SELECT ${end('min')}, ${end('max')}, page_count * page_size FROM pragma_page_count, pragma_page_size`)
    .raw()
    .get() as [string | null, string, number];
  if (lowest === null) return undefined;
  return { lowest, highest, count: Math.min(Number(highest) - Number(lowest) + 1, Math.ceil(bytes / LEAST_ROW_BYTES)) };
}

/** The columns of each unique index that covers every row. */
export function uniqueKeys(sqlite: Sqlite, table: string): string[][] {
  return sqlite
    .prepare<[string], string>(
      `SELECT (SELECT json_group_array(c.name) FROM pragma_index_info(i.name) c)
       FROM pragma_index_list(?) i WHERE i."unique" AND NOT i.partial`,
    )
    .pluck()
    .all(table)
    .map((names) => JSON.parse(names));
}

/** Whether a trigger may RAISE(FAIL), which keeps the rows that its statement has already written. */
export function mayFailHalfway(sqlite: Sqlite): boolean {
  return !!sqlite.prepare(`SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND sql LIKE '%raise%(%fail%,%'`).get();
}

/** What in a table's own definition can keep a row from being written. */
export function interferenceIn(sqlite: Sqlite, table: string): Record<'isView' | 'triggers' | 'conflicts', boolean> {
  const parts = sqlite
    .prepare<[string], { type: string; sql: string | null }>(
      'SELECT type, sql FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE',
    )
    .all(table);
  const has = (wanted: string) => parts.some(({ type }) => type === wanted);
  const conflicts = parts.some(({ type, sql }) => type === 'table' && /\bCONFLICT\b/i.test(sql ?? ''));
  return { isView: has('view'), triggers: has('trigger'), conflicts };
}
