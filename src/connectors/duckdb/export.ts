// From a DuckDB query to wire CSV.

import { quoteText } from '../../language/sql/literal.ts';
import { quoteName } from '../../language/sql/token.ts';
import type { WorkContext } from '../connector.ts';
import { pickColumns, type Rows } from '../database.ts';
import { nameList } from '../loading/sql-text.ts';
import { Scratch } from '../scratch.ts';
import { selectionSql } from '../selection.ts';
import { followSpool } from '../spool.ts';
import type { Column, RowBatch } from '../types.ts';
import { withNestedAsJson } from './nested-json.ts';
import type { DuckdbSession, DuckdbWork } from './session.ts';
import { nativeType, SYSTEM, targetOf } from './types.ts';

/** Only DuckDB has nanoseconds. A column that uses them travels as text. */
export async function usesNanoseconds(session: DuckdbSession, query: string, column: string): Promise<boolean> {
  const sql = `SELECT 1 FROM (${query}) WHERE regexp_matches(${quoteName(column)}::VARCHAR, '\\.\\d{7}') LIMIT 1`;
  return (await session.select(sql)).length > 0;
}

export async function describeQuery(session: DuckdbSession, query: string): Promise<Column[]> {
  type Described = { column_name: string; column_type: string; null: string };
  const columns: Column[] = [];
  for (const { column_name: name, column_type, null: nullable } of await session.select<Described>(
    `DESCRIBE ${query}`,
  )) {
    const typeName = column_type === '"NULL"' ? 'VARCHAR' : column_type;
    let target = targetOf(typeName);
    if (target?.secondDigits === 9 && (await usesNanoseconds(session, query, name))) target = undefined;
    const type = target?.type ?? { kind: 'text' };
    columns.push({ name, type, nullable: nullable !== 'NO', native: { system: SYSTEM, type: typeName } });
  }
  return columns;
}

/** Where DuckDB's spelling is not the wire's: `nan`, `inf`, `.5`, `(BC)` and escaped bytes. */
export function wireExpression(column: Column): string {
  const value = quoteName(column.name);
  const text = `${value}::VARCHAR`;
  const type = targetOf(nativeType(column) ?? '')?.type;
  switch (type?.kind) {
    case 'float':
      return `CASE WHEN isnan(${value}) THEN 'NaN' WHEN isinf(${value}) THEN replace(${text}, 'inf', 'Infinity') ELSE ${text} END`;
    case 'decimal':
      return type.precision === type.scale ? `regexp_replace(${text}, '^(-?)\\.', '\\10.')` : value;
    case 'binary':
      return `'\\x' || lower(hex(${value}))`;
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      if (nativeType(column)?.endsWith('_NS')) return value;
      return `CASE WHEN ${value} < '0001-01-01' AND isfinite(${value}) THEN replace(${text}, ' (BC)', '') || ' BC' ELSE ${text} END`;
    default:
      return text;
  }
}

/** Writes the query's rows to a file, and gives their number. The columns are as `describeQuery` gave them. */
export function exportQuery(
  session: DuckdbSession,
  query: string,
  columns: Column[],
  path: string,
  header?: string[],
): Promise<number> {
  const fields = columns.map(
    (column, index) => `${wireExpression(column)} AS ${quoteName(header?.[index] ?? `millrace ${index}`)}`,
  );
  return session.run(`
    COPY (SELECT ${fields.join(', ')} FROM (${query})) TO ${quoteText(path)}
    (FORMAT csv, HEADER ${header !== undefined}, NEW_LINE '\\n', COMPRESSION none${columns.length === 1 && !header ? ', FORCE_QUOTE *' : ''})`);
}

/** A table or a file that DuckDB reads. */
export interface Relation extends Pick<Rows, 'label' | 'columns' | 'key' | 'estimatedCount'> {
  /** What follows FROM. */
  from: string;
  /** What follows that, to pick and order rows. */
  clauses?: string;
  /** Whether any session can read it. */
  standsAlone: boolean;
  withSession<T>(work: DuckdbWork<T>): Promise<T>;
}

/** The rows pass through a file, so a slow consumer does not keep the database busy. */
async function* spooled(relation: Relation, query: string, { signal }: WorkContext): AsyncIterable<RowBatch> {
  const scratch = new Scratch();
  try {
    const path = scratch.newPath();
    const written = relation.withSession((session) => exportQuery(session, query, relation.columns, path));
    yield* followSpool(path, written, signal);
  } finally {
    scratch.remove();
  }
}

/** A column that travels as text, or with more digits than the wire's, would not be compared as its text is. */
function operand(column: Column): string {
  const isNative = targetOf(nativeType(column) ?? '')?.type.kind === column.type.kind;
  const name = quoteName(column.name);
  return isNative && column.type.kind !== 'text' && column.type.kind !== 'json'
    ? name
    : `(${name}::VARCHAR COLLATE "binary")`;
}

export function relationRows(relation: Relation, context: WorkContext, all = relation.columns): Rows {
  const { label, columns, key, estimatedCount, from, clauses = '', standsAlone } = relation;
  const query = `SELECT ${nameList(columns.map(({ name }) => name))} FROM ${from}${clauses}`;
  return {
    label,
    columns,
    key,
    estimatedCount: clauses ? undefined : estimatedCount,
    read: () => spooled(relation, query, context),
    shortcuts: standsAlone ? { duckdbQuery: query } : undefined,
    nestedAsJson: async () => relationRows(await withNestedAsJson(relation), context),
    pick: (names) => relationRows({ ...relation, ...pickColumns(relation, names) }, context, all),
    select(selection) {
      const limit = selection.limit === undefined ? '' : ` LIMIT ${selection.limit}`;
      return relationRows({ ...relation, clauses: selectionSql(selection, all, { operand }) + limit }, context, all);
    },
  };
}
