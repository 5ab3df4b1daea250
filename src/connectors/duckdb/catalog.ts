import { quoteName } from '../../language/sql/token.ts';
import type { TableEntry, TableName } from '../database.ts';
import type { ExistingTable } from '../loading/layout.ts';
import { quoteText } from '../loading/sql-text.ts';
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

export async function describeTable(session: DuckdbSession, table: TableName): Promise<DuckdbTable | undefined> {
  const names = (column: string) => namesTable(table, column);
  type Described = { name: string; typeName: string; nullable: boolean; generated: boolean };
  const columns = await session.select<Described>(`
    SELECT column_name AS name, data_type AS "typeName", is_nullable AS nullable, is_generated AS generated,
           column_default IS NOT NULL AS "hasDefault"
    FROM duckdb_columns() WHERE ${names('table_name')} ORDER BY column_index`);
  if (columns.length === 0) return undefined;
  const [facts] = await session.select<{
    key: string[] | null;
    referenced: boolean;
    size: number | null;
    own: boolean;
  }>(`
    SELECT (SELECT constraint_column_names FROM duckdb_constraints()
            WHERE ${names('table_name')} AND constraint_type = 'PRIMARY KEY') AS key,
           EXISTS (FROM duckdb_constraints() WHERE ${names('referenced_table')}) AS referenced,
           EXISTS (FROM duckdb_tables() WHERE ${names('table_name')} AND comment = '${OWN_TABLE}') AS own,
           (SELECT estimated_size::DOUBLE FROM duckdb_tables() WHERE ${names('table_name')}) AS size`);
  return {
    columns: columns.map((column) => ({ ...column, ...(targetOf(column.typeName) ?? { type: { kind: 'text' } }) })),
    key: facts?.key ?? [],
    isOwn: facts?.own,
    isReferenced: facts?.referenced ?? false,
    estimatedCount: facts?.size ?? undefined,
  };
}
