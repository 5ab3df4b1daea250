// A broken constraint ends a DuckDB transaction, so rows that would break one are found before they are written.
import { quoteName } from '../../language/sql/token.ts';
import type { TableName } from '../database.ts';
import { RowFailure } from '../loading/fit.ts';
import { type Layout, sameNames, writtenColumns } from '../loading/layout.ts';
import { nameList, sameKey } from '../loading/sql-text.ts';
import { namesTable, qualifiedSchema } from './catalog.ts';
import type { DuckdbSession } from './session.ts';

/** The column of the stage that numbers its rows. */
export const PLACE = '"millrace place"';
const OLD = '"millrace old"';

interface Constraint {
  kind: 'NOT NULL' | 'CHECK' | 'FOREIGN KEY' | 'PRIMARY KEY' | 'UNIQUE';
  text: string;
  owner: string;
  columns: string[];
  /** A check's condition, or what a unique index covers. */
  expressions: string[] | null;
  parent: string | null;
  parentColumns: string[];
}

interface Probe {
  /** Selects the places of the rows at fault, from `c`. */
  query: string;
  column?: string;
  reason: string;
}

/** Those that concern one row come first, so that a bad row takes no good one's unique value. */
function constraintsOf(session: DuckdbSession, table: TableName, side = 'table_name'): Promise<Constraint[]> {
  return session.select(`
    FROM (SELECT constraint_type AS kind, constraint_text AS text, table_name AS owner, constraint_column_names AS columns,
                 CASE WHEN expression IS NOT NULL THEN [expression] END AS expressions,
                 referenced_table AS parent, referenced_column_names AS "parentColumns"
          FROM duckdb_constraints() WHERE ${namesTable(table, side)}
          UNION ALL
          SELECT 'UNIQUE', 'UNIQUE INDEX ' || index_name, table_name, [], expressions::VARCHAR[], NULL, []
          FROM duckdb_indexes() WHERE is_unique AND ${side === 'table_name' ? namesTable(table) : 'false'})
    ORDER BY list_position(['NOT NULL', 'CHECK', 'FOREIGN KEY', 'PRIMARY KEY', 'UNIQUE'], kind)`);
}

const isUnique = ({ kind }: Constraint): boolean => kind === 'UNIQUE' || kind === 'PRIMARY KEY';

export async function orderMatters(session: DuckdbSession, table: TableName, key: string[]): Promise<boolean> {
  const constraints = await constraintsOf(session, table);
  return constraints.some((one) => one.parent === one.owner || (isUnique(one) && !sameNames(one.columns, key)));
}

function refers({ columns, parentColumns }: Constraint, child: string, parent: string): string {
  return columns
    .map((name, at) => `${child}.${quoteName(name)} = ${parent}.${quoteName(parentColumns[at] as string)}`)
    .join(' AND ');
}

function probesFor(constraint: Constraint, schema: string, table: string): Probe[] {
  const { kind, text, columns, expressions, parent } = constraint;
  const described = { column: columns.length === 1 ? columns[0] : undefined, reason: `the row breaks ${text}` };
  const where = (condition: string) => [{ ...described, query: `SELECT ${PLACE} FROM c WHERE ${condition}` }];
  if (kind === 'NOT NULL') return where(`${nameList(columns)} IS NULL`);
  if (kind === 'CHECK') return where(`NOT (${expressions?.[0]})`);
  const parts = expressions ?? columns.map(quoteName);
  const isWhole = parts.map((part) => `(${part}) IS NOT NULL`).join(' AND ');
  if (kind === 'FOREIGN KEY') {
    const parents = `FROM ${schema}.${quoteName(parent ?? '')} p WHERE ${refers(constraint, 'c', 'p')}`;
    return where(`${isWhole} AND NOT EXISTS (${parents})`);
  }
  const value = `row(${parts.join(', ')})`;
  const taken = `
    SELECT n.${PLACE} FROM (SELECT ${PLACE}, ${OLD}, ${value} AS v FROM c WHERE ${isWhole}) n
    JOIN (SELECT rowid AS holder, ${value} AS v FROM ${table}) t ON t.v = n.v AND holder IS DISTINCT FROM n.${OLD}
    WHERE NOT EXISTS (FROM c WHERE c.${OLD} = holder AND c.${PLACE} < n.${PLACE})`;
  const repeated = `
    SELECT ${PLACE} FROM c WHERE ${isWhole} QUALIFY ${PLACE} > min(${PLACE}) OVER (PARTITION BY ${parts.join(', ')})`;
  return [taken, repeated].map((query) => ({ ...described, query }));
}

/** The staged rows as the table would hold them, and the columns whose values cannot be foreseen. */
async function candidates(session: DuckdbSession, name: TableName, table: string, stage: string, layout: Layout) {
  const columns = await session.select<{ name: string; type: string; fallback: string | null; generated: boolean }>(`
    SELECT column_name AS name, data_type AS type, column_default AS fallback, is_generated AS generated
    FROM duckdb_columns() WHERE ${namesTable(name)}`);
  const brought = writtenColumns(layout).map((placement) => placement.name);
  const unknown: string[] = [];
  const fields = columns.map(({ name, type, fallback, generated }) => {
    const column = quoteName(name);
    if (brought.includes(name)) return `s.${column}`;
    const isUnknown = generated || /nextval/i.test(fallback ?? '');
    if (isUnknown) unknown.push(name);
    return `CASE WHEN t.rowid IS NULL THEN (${(!isUnknown && fallback) || 'NULL'})::${type} ELSE t.${column} END AS ${column}`;
  });
  const { mode, key } = layout;
  const join = mode === 'update' || mode === 'delete' ? 'JOIN' : 'LEFT JOIN';
  const matches = mode === 'insert' ? 'false' : sameKey(key, 's', 't');
  return {
    query: `SELECT ${PLACE}, t.rowid AS ${OLD}, ${fields.join(', ')} FROM ${stage} s ${join} ${table} t ON ${matches}`,
    unknown,
  };
}

/** Throws for the first constraint that any staged row breaks, with every row that breaks it. */
export async function screenStage(session: DuckdbSession, name: TableName, stage: string, layout: Layout) {
  const deletes = layout.mode === 'delete';
  const constraints = await constraintsOf(session, name, deletes ? 'referenced_table' : 'table_name');
  if (constraints.length === 0) return;
  const schema = await qualifiedSchema(session, name);
  const table = `${schema}.${quoteName(name.name)}`;
  const { query: rows, unknown } = await candidates(session, name, table, stage, layout);
  const probes = constraints.flatMap((one): Probe[] => {
    if (!deletes) return one.columns.some((column) => unknown.includes(column)) ? [] : probesFor(one, schema, table);
    const children = `FROM ${schema}.${quoteName(one.owner)} k WHERE ${refers(one, 'k', 'c')}`;
    const reason = `a row of "${one.owner}" refers to it, by ${one.text}`;
    return [{ query: `SELECT ${PLACE} FROM c WHERE EXISTS (${children})`, reason }];
  });
  for (const { query, column, reason } of probes) {
    const [found] = await session.select<{ places: number[] | null }>(
      `WITH c AS NOT MATERIALIZED (${rows}) SELECT list(#1::DOUBLE) AS places FROM (${query})`,
    );
    if (found?.places)
      throw new RowFailure(`Table "${name.name}": ${reason}.`, undefined, { column, reason }, found.places);
  }
}
