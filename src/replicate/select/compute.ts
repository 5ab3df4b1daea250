// Runs a SELECT in DuckDB, and gives its result as rows.
import type { WorkContext } from '../../connectors/connector.ts';
import type { Rows } from '../../connectors/database.ts';
import { describeQuery, exportQuery } from '../../connectors/duckdb/export.ts';
import type { DuckdbSession } from '../../connectors/duckdb/session.ts';
import { readCsv } from '../../connectors/duckdb/spools/csv.ts';
import type { Scratch } from '../../connectors/scratch.ts';
import { readSpool } from '../../connectors/spool.ts';
import type { Column } from '../../connectors/types.ts';
import { quoteName } from '../../language/sql/token.ts';
import { refuseRepeatedNames } from '../shape.ts';
import { isRowWise } from './pushdown.ts';
import { constantColumns, lineage } from './syntax.ts';
import { inWorkspace, type TableFinder, type Workspace } from './workspace.ts';

/** Columns that pass through unchanged get back what the source knew of them, and so does its key. */
export function withOrigins(
  { tree, tableOf }: Pick<Workspace, 'tree' | 'tableOf'>,
  computed: Column[],
): Pick<Rows, 'columns' | 'key'> {
  const passing = lineage(tree);
  const source = passing && tableOf(passing.table);
  if (!source) return { columns: computed, key: [] };
  const origins = computed.map(({ name }) => {
    const index = source.names.findIndex((known) => known.toLowerCase() === passing.originOf(name.toLowerCase()));
    const origin = source.rows.columns[index];
    return origin && { origin, name: name === source.names[index] ? origin.name : name };
  });
  const key = source.rows.key.flatMap((name) => origins.find((found) => found?.origin.name === name)?.name ?? []);
  return {
    columns: origins.map((found, index) =>
      found ? { ...found.origin, name: found.name } : (computed[index] as Column),
    ),
    key: key.length === source.rows.key.length ? key : [],
  };
}

/** A computed decimal has room for 38 digits, which tells a destination nothing. */
async function measureDecimals(
  session: DuckdbSession,
  path: string,
  columns: Column[],
  computed: Column[],
): Promise<void> {
  const decimals = computed.filter((column, index) => column === columns[index] && column.type.kind === 'decimal');
  if (decimals.length === 0) return;
  const digits = decimals.map(
    (column) => `max(length(trim(replace(c${computed.indexOf(column)}, '.', ''), '-0')))::INTEGER`,
  );
  const from = readCsv(
    path,
    computed.map(() => 'VARCHAR'),
    'header = false, parallel = false',
  );
  const [row] = await session.select<{ all: (number | null)[] }>(`SELECT [${digits.join(', ')}] AS "all" FROM ${from}`);
  for (const [index, column] of decimals.entries()) column.digitsSeen = row?.all[index] ?? 0;
}

/** The rows last as long as `scratch`. They rise by the column `orderBy`, if they have it. */
export function computeRows(
  sql: string,
  label: string,
  find: TableFinder,
  { scratch, context }: { scratch: Scratch; context: WorkContext },
  orderBy?: string,
): Promise<Rows & { stamps: string[]; isRowWise: boolean }> {
  return inWorkspace(sql, find, context, async (workspace) => {
    const { session, query, names } = workspace;
    refuseRepeatedNames(names.map((name) => name.toLowerCase()));
    // The query may have been rewritten, and may end in a comment.
    const named = `SELECT * FROM (${query}\n) result (${names.map(quoteName).join(', ')})`;
    const described = await describeQuery(session, named);
    const path = scratch.newPath();
    const order = described.find(({ name }) => name.toLowerCase() === orderBy?.toLowerCase());
    const sorted = order ? `${named} ORDER BY ${quoteName(order.name)}` : named;
    const estimatedCount = await exportQuery(session, sorted, described, path);
    const computed = described.map((column) => ({ ...column, nullable: true }));
    const { columns, key } = withOrigins(workspace, computed);
    await measureDecimals(session, path, columns, computed);
    const read = () => readSpool(path, context.signal);
    const { tree } = workspace;
    return { label, columns, key, estimatedCount, read, stamps: constantColumns(tree), isRowWise: isRowWise(tree) };
  });
}
