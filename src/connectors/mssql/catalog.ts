import type { TableEntry, TableName } from '../database.ts';
import { qualified } from '../loading/sql-text.ts';
import { OWN_TABLE } from '../loading/widening.ts';
import type { ServerTable, TextRow } from '../servers/session.ts';
import { type MssqlConnection, national } from './connection.ts';
import { type MssqlColumn, mssqlColumn } from './types.ts';

/** A bare name is looked for in the user's default schema, and then in dbo. */
const entryOf = (id: string): string =>
  `OBJECT_SCHEMA_NAME(${id}), OBJECT_NAME(${id}), IIF(OBJECT_ID(QUOTENAME(OBJECT_NAME(${id}))) = ${id}, 1, 0)`;

function toEntry([schema, name, isVisible]: TextRow): TableEntry {
  return { schema: schema as string, name: name as string, inDefaultSchema: isVisible === '1' };
}

export async function listTables(connection: MssqlConnection): Promise<TableEntry[]> {
  const rows = await connection.select(`
    SELECT ${entryOf('object_id')}, RTRIM(type) FROM sys.objects WHERE type IN ('U', 'V') AND is_ms_shipped = 0 ORDER BY 1, 2`);
  return rows.map((row) => ({ ...toEntry(row), derived: row[3] === 'V' }));
}

export async function listReferences(connection: MssqlConnection): Promise<[TableEntry, TableEntry][]> {
  const rows = await connection.select(
    `SELECT ${entryOf('parent_object_id')}, ${entryOf('referenced_object_id')} FROM sys.foreign_keys`,
  );
  return rows.map((row) => [toEntry(row), toEntry(row.slice(3))]);
}

export async function describeTable(
  connection: MssqlConnection,
  table: TableName,
): Promise<ServerTable<MssqlColumn> | undefined> {
  // Every CLR type has the system type 240, and a vector (255) has that of varbinary.
  const rows = await connection.select(`
    SELECT c.name, TYPE_NAME(IIF(c.system_type_id = 240 OR c.user_type_id = 255, c.user_type_id, c.system_type_id)), c.max_length, c.precision, c.scale,
           c.is_nullable, IIF(c.is_computed = 1 OR c.generated_always_type > 0, 1, 0), c.is_identity, c.collation_name,
           c.default_object_id,
           (SELECT k.key_ordinal FROM sys.indexes i
            JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
            WHERE i.object_id = c.object_id AND i.is_primary_key = 1 AND k.column_id = c.column_id),
           (SELECT SUM(p.rows) FROM sys.partitions p WHERE p.object_id = c.object_id AND p.index_id < 2),
           (SELECT COUNT(*) FROM sys.extended_properties e WHERE e.class = 1 AND e.major_id = c.object_id AND e.minor_id = 0
              AND CONVERT(nvarchar(100), e.value) = ${national(OWN_TABLE)})
    FROM sys.columns c WHERE c.object_id = OBJECT_ID(${national(qualified(table))}) ORDER BY c.column_id`);
  if (rows.length === 0) return undefined;
  const columns = rows.map(
    ([name, family, size, precision, scale, nullable, generated, isIdentity, collation, fallback]) =>
      mssqlColumn({
        name: name as string,
        family: family as string,
        ...{ size: Number(size), precision: Number(precision), scale: Number(scale) },
        ...{ nullable: nullable === 'true', generated: generated === '1', isIdentity: isIdentity === 'true' },
        hasDefault: fallback !== '0' || isIdentity === 'true',
        collation: collation ?? undefined,
      }),
  );
  const placeInKey = (row: TextRow) => Number(row[10]);
  const key = rows.filter(placeInKey).sort((a, b) => placeInKey(a) - placeInKey(b));
  return {
    columns,
    key: key.map(([name]) => name as string),
    estimatedCount: Number(rows[0]?.[11]) || undefined,
    isOwn: rows[0]?.[12] === '1',
  };
}
