import type { Database as Sqlite } from 'better-sqlite3';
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
  return {
    columns: columns.map(({ name, type, notnull, hidden, dflt_value }) => ({
      name,
      type: promisedType(type),
      typeName: type,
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
