import type { TableEntry, TableName } from '../database.ts';
import { OWN_TABLES } from '../drafts.ts';
import type { ExistingColumn, ExistingTable } from '../loading/layout.ts';
import { qualified } from '../loading/sql-text.ts';
import { OWN_TABLE } from '../loading/widening.ts';
import type { PostgresSession } from './session.ts';
import { logicalType } from './types.ts';

export interface PostgresColumn extends ExistingColumn {
  /** The type under any domains, if every server has it. An enum or an extension's type has none. */
  portableType?: string;
  /** The type under any domains, with no length or precision. */
  unlimitedType: string;
  /** No logical type describes it, so only the server can tell what fits. */
  opaque: boolean;
  /** The SQL that reads it as another type than it has. */
  expression?: string;
}

export interface PostgresTable extends ExistingTable<PostgresColumn> {
  estimatedCount?: number;
  isReferenced: boolean;
  /** Whether other tables inherit from it, so that its key does not cover all its rows. */
  hasChildren: boolean;
  uniqueIndexes: number;
}

const entry = (oid: string): string => `(
  SELECT json_build_object('schema', nspname, 'name', relname, 'inDefaultSchema', pg_table_is_visible(c.oid),
                           'derived', relkind NOT IN ('r', 'p') OR relispartition)
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = ${oid})`;

async function selectJson<T>(session: PostgresSession, sql: string, values?: unknown[]): Promise<T[]> {
  return (await session.select<{ json: string }>(sql, values)).map(({ json }) => JSON.parse(json));
}

export function listTables(session: PostgresSession): Promise<TableEntry[]> {
  return selectJson(
    session,
    `SELECT ${entry('t.oid')} AS json FROM pg_class t JOIN pg_namespace s ON s.oid = t.relnamespace
     WHERE t.relkind IN ('r', 'p', 'v', 'm', 'f') AND s.nspname !~ '^(pg_|information_schema$)'
       AND NOT starts_with(t.relname, '${OWN_TABLES}')
     ORDER BY s.nspname, t.relname`,
  );
}

export function listReferences(session: PostgresSession): Promise<[TableEntry, TableEntry][]> {
  return selectJson(
    session,
    `SELECT json_build_array(${entry('conrelid')}, ${entry('confrelid')}) AS json FROM pg_constraint WHERE contype = 'f'`,
  );
}

const PORTABLE_TYPE = `
  CASE WHEN t.oid < 10000 AND typsend <> 0 AND typname !~ '^_?(reg|pg_|aclitem)' THEN format_type(t.oid, modifier) END`;

/** For a table that has not been analysed yet. */
const USUAL_ROW_BYTES = 80;

const DESCRIBE = `
  WITH RECURSIVE layers AS (
    SELECT attnum, atttypid AS type, atttypmod AS modifier FROM pg_attribute
    WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT attnum, typbasetype, typtypmod FROM layers JOIN pg_type ON oid = type AND typtype = 'd'
  )
  SELECT json_build_object(
    'estimatedCount', CASE WHEN reltuples > 0 THEN reltuples::int8
                           ELSE pg_relation_size(c.oid) / ${USUAL_ROW_BYTES} END,
    'isOwn', obj_description(c.oid, 'pg_class') = '${OWN_TABLE}',
    'hasChildren', relhassubclass AND relkind = 'r',
    'isReferenced', EXISTS (SELECT FROM pg_constraint WHERE confrelid = c.oid),
    'uniqueIndexes', (SELECT count(*) FROM pg_index WHERE indrelid = c.oid AND (indisunique OR indisexclusion)),
    'key', ARRAY(
      SELECT attname FROM pg_constraint, unnest(conkey) WITH ORDINALITY k (number, place), pg_attribute
      WHERE conrelid = c.oid AND contype = 'p' AND attrelid = c.oid AND attnum = number ORDER BY place),
    'columns', ARRAY(
      SELECT json_build_object(
        'name', attname, 'nullable', NOT attnotnull, 'generated', attgenerated <> '',
        'hasDefault', atthasdef OR attidentity <> '',
        'typeName', format_type(atttypid, atttypmod), 'oid', t.oid::int8, 'modifier', modifier,
        'unlimitedType', format_type(t.oid, -1),
        'portableType', ${PORTABLE_TYPE})
      FROM layers JOIN pg_type t ON t.oid = type AND typtype <> 'd'
        JOIN pg_attribute a ON attrelid = c.oid AND a.attnum = layers.attnum
      ORDER BY a.attnum)) AS json
  FROM pg_class c WHERE oid = to_regclass($1)`;

type DescribedColumn = Omit<PostgresColumn, 'type' | 'opaque'> & { oid: number; modifier: number };

export async function describeTable(session: PostgresSession, name: TableName): Promise<PostgresTable | undefined> {
  type Described = Omit<PostgresTable, 'columns'> & { columns: DescribedColumn[] };
  const [table] = await selectJson<Described>(session, DESCRIBE, [qualified(name)]);
  if (!table) return undefined;
  const columns = table.columns.map(({ oid, modifier, portableType, ...column }): PostgresColumn => {
    const type = logicalType(oid, modifier);
    return {
      ...column,
      type: type ?? { kind: 'text' },
      portableType: portableType ?? undefined,
      opaque: !type,
      secondDigits: type?.kind.startsWith('time') && modifier >= 0 && modifier < 6 ? modifier : undefined,
    };
  });
  return { ...table, columns, estimatedCount: (table.estimatedCount ?? 0) > 0 ? table.estimatedCount : undefined };
}

export type ReadColumn = Pick<PostgresColumn, 'name' | 'type' | 'nullable' | 'portableType' | 'expression'>;

/** `from` is a subquery with its name. It is planned, and not run. */
export async function describeQuery(session: PostgresSession, from: string): Promise<ReadColumn[]> {
  const { fields } = await session.interruptibly(() => session.client.query(`SELECT * FROM ${from} LIMIT 0`));
  const portable = await session.select<{ type: string | null }>(
    `SELECT ${PORTABLE_TYPE} AS type FROM unnest($1::oid[], $2::int[]) WITH ORDINALITY f (id, modifier, place)
     JOIN pg_type t ON t.oid = id ORDER BY place`,
    [fields.map(({ dataTypeID }) => dataTypeID), fields.map(({ dataTypeModifier }) => dataTypeModifier)],
  );
  return fields.map(({ name, dataTypeID, dataTypeModifier }, index) => ({
    name,
    type: logicalType(dataTypeID, dataTypeModifier) ?? { kind: 'text' },
    nullable: true,
    portableType: portable[index]?.type ?? undefined,
  }));
}
