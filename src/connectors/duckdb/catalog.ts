import { quoteText } from '../../language/sql/literal.ts';
import { quoteName } from '../../language/sql/token.ts';
import type { TableEntry, TableName } from '../database.ts';
import { type ExistingTable, foldCase } from '../loading/layout.ts';
import { OWN_TABLE } from '../loading/widening.ts';
import type { DuckdbSession } from './session.ts';
import { targetOf } from './types.ts';

export interface DuckdbTable extends ExistingTable {
  isReferenced: boolean;
  estimatedCount?: number;
}

const DEFAULT_SCHEMA = 'main';
const HERE = 'database_name = current_database()';

/** With the database's name, since a schema that is called like the file would be ambiguous. */
export async function qualifiedSchema(session: DuckdbSession, { schema = DEFAULT_SCHEMA }: TableName): Promise<string> {
  const [row] = await session.select<{ name: string }>('SELECT current_database() AS name');
  return `${quoteName(row?.name ?? '')}.${quoteName(schema)}`;
}

export function listTables(session: DuckdbSession): Promise<TableEntry[]> {
  return session.select(`
    SELECT table_schema AS schema, table_name AS name, table_schema = '${DEFAULT_SCHEMA}' AS "inDefaultSchema",
           table_type = 'VIEW' AS derived
    FROM information_schema.tables WHERE table_catalog = current_database() ORDER BY ALL`);
}

export async function listReferences(session: DuckdbSession): Promise<[TableEntry, TableEntry][]> {
  const entry = (name: string) =>
    `{schema: schema_name, name: ${name}, "inDefaultSchema": schema_name = '${DEFAULT_SCHEMA}'}`;
  const references = await session.select<{ pair: [TableEntry, TableEntry] }>(`
    SELECT [${entry('table_name')}, ${entry('referenced_table')}] AS pair
    FROM duckdb_constraints() WHERE ${HERE} AND constraint_type = 'FOREIGN KEY'`);
  return references.map(({ pair }) => pair);
}

/** A condition on one of DuckDB's catalog functions. */
export function namesTable(table: TableName, column = 'table_name'): string {
  const inSchema = `${HERE} AND lower(schema_name) = lower(${quoteText(table.schema ?? DEFAULT_SCHEMA)})`;
  return `${inSchema} AND ${column} ILIKE ${quoteText(table.name.replace(/[\\%_]/g, '\\$&'))} ESCAPE '\\'`;
}

export const catalogKey = ({ schema = DEFAULT_SCHEMA, name }: TableName): string =>
  JSON.stringify([foldCase(schema), foldCase(name)]);

/** By their `catalogKey`. Each of these functions goes through the whole catalog, even for `only` one table. */
export async function describeTables(session: DuckdbSession, only?: TableName): Promise<Map<string, DuckdbTable>> {
  const names = (column: string) => (only ? namesTable(only, column) : HERE);
  const named = 'schema_name AS schema, table_name AS name';
  const tables = new Map<string, DuckdbTable>();
  type Described = { name: string; typeName: string; nullable: boolean; generated: boolean };
  for (const table of await session.select<TableName & { columns: Described[] }>(`
    SELECT ${named}, list({name: column_name, "typeName": data_type, nullable: is_nullable, generated: is_generated,
                           "hasDefault": column_default IS NOT NULL} ORDER BY column_index) AS columns
    FROM duckdb_columns() WHERE ${names('table_name')} GROUP BY schema_name, table_name`)) {
    const columns = table.columns.map((one) => ({ ...one, ...(targetOf(one.typeName) ?? { type: { kind: 'text' } }) }));
    tables.set(catalogKey(table), { columns, key: [], isOwn: false, isReferenced: false } as DuckdbTable);
  }
  if (tables.size === 0) return tables;
  const note = (name: TableName, facts: Partial<DuckdbTable>) =>
    Object.assign(tables.get(catalogKey(name)) ?? {}, facts);
  for (const { key, parent, ...table } of await session.select<TableName & { key: string[]; parent: string | null }>(`
    SELECT ${named}, constraint_column_names AS key, referenced_table AS parent FROM duckdb_constraints()
    WHERE constraint_type = 'PRIMARY KEY' AND ${names('table_name')}
       OR constraint_type = 'FOREIGN KEY' AND ${names('referenced_table')}`)) {
    if (parent === null) note(table, { key });
    else note({ ...table, name: parent }, { isReferenced: true });
  }
  for (const { own, size, ...table } of await session.select<TableName & { own: boolean; size: number | null }>(`
    SELECT ${named}, comment IS NOT DISTINCT FROM '${OWN_TABLE}' AS own, estimated_size::DOUBLE AS size
    FROM duckdb_tables() WHERE ${names('table_name')}`)) {
    note(table, { isOwn: own, estimatedCount: size ?? undefined });
  }
  return tables;
}
