// A DuckDB in memory, in which a SELECT finds the tables of any source.
import { Failure } from '../../common/failure.ts';
import type { WorkContext } from '../../connectors/connector.ts';
import { displayName, type Rows, type TableName } from '../../connectors/database.ts';
import { type Import, importRows, optimistically, typedQuery } from '../../connectors/duckdb/import.ts';
import { DuckdbError, type DuckdbSession, inMemory } from '../../connectors/duckdb/session.ts';
import { MOST_DIGITS } from '../../connectors/duckdb/types.ts';
import { storedNames } from '../../connectors/loading/layout.ts';
import { withScratch } from '../../connectors/scratch.ts';
import type { Column } from '../../connectors/types.ts';
import { quoteName } from '../../language/sql/token.ts';
import { keepColumns } from '../shape.ts';
import { withExactArithmetic } from './exact-arithmetic.ts';
import { type Pushdown, pushdownOf } from './pushdown.ts';
import { namesUsed, parseSelect, type SyntaxNode, tablesRead } from './syntax.ts';

/** Gives the rows that a name in a FROM stands for. Unless they are `required`, there may be none. */
export type TableFinder = (name: string, required: boolean, pushdown?: Pushdown) => Promise<Rows | undefined>;

export interface Workspace {
  session: DuckdbSession;
  tree: SyntaxNode;
  /** The SELECT to run. */
  query: string;
  /** Its columns, as the user's text names them. */
  names: string[];
  /** The rows behind a table of the SELECT, and what the SELECT calls their columns. */
  tableOf(table: TableName): { rows: Rows; names: string[] } | undefined;
}

const identity = (table: TableName): string => displayName(table).toLowerCase();
const viewNames = (rows: Rows): string[] => storedNames(rows.columns, { ignoresCase: true });

/** Numbers get their widest type, so that a product overflows on no source that it would not on another. */
export function widened(column: Column): Column {
  const { type } = column;
  if (type.kind === 'integer') return { ...column, native: undefined, type: { kind: 'integer', bits: 64 } };
  if (type.kind !== 'decimal' || (type.precision ?? Infinity) > MOST_DIGITS || column.native?.type === 'VARCHAR')
    return column;
  return { ...column, native: undefined, type: { ...type, precision: MOST_DIGITS } };
}

function neededColumns(rows: Rows, used: Set<string> | undefined): Rows {
  if (!used || !rows.pick) return rows;
  const names = rows.columns.map(({ name }) => name);
  const needed = names.filter((name) => used.has(name.toLowerCase()));
  return keepColumns(rows, needed.length > 0 ? needed : names.slice(0, 1));
}

async function createView(session: DuckdbSession, table: TableName, imported: Import, careful: boolean): Promise<void> {
  const names = viewNames(imported.rows);
  const wanted = imported.rows.columns.map((column, index) => ({
    name: names[index] as string,
    source: widened(column),
  }));
  const { query } = await typedQuery(session, imported, wanted, { table: table.name, careful });
  const schema = quoteName(table.schema ?? 'main');
  await session.run(
    `CREATE SCHEMA IF NOT EXISTS ${schema}; CREATE OR REPLACE VIEW ${schema}.${quoteName(table.name)} AS ${query}`,
  );
}

/** `work` may be called a second time, if DuckDB refuses a value of the source the first time. */
export function inWorkspace<T>(
  sql: string,
  find: TableFinder,
  context: WorkContext,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  async function run(session: DuckdbSession, imports: Map<string, [TableName, Import]>, tree: SyntaxNode): Promise<T> {
    // Division by zero is an error, not an infinity.
    await session.run('SET ieee_floating_point_ops = false');
    const query = await withExactArithmetic(session, sql, tree);
    const tableOf = (table: TableName) => {
      const rows = imports.get(identity(table))?.[1].rows;
      return rows && { rows, names: viewNames(rows) };
    };
    return optimistically(async (careful) => {
      for (const [table, imported] of imports.values()) await createView(session, table, imported, careful);
      const described = await session.select<{ column_name: string }>(`DESCRIBE ${sql}`);
      return work({ session, tree, query, tableOf, names: described.map(({ column_name }) => column_name) });
    });
  }

  return withScratch((scratch) =>
    inMemory(context, async (session) => {
      const tree = await parseSelect(session, sql);
      const imports = new Map<string, [TableName, Import]>();
      for (const table of tablesRead(tree)) {
        const rows = imports.has(identity(table))
          ? undefined
          : await find(displayName(table), !table.mayBeLocal, pushdownOf(tree, table.name));
        if (rows)
          imports.set(identity(table), [table, await importRows(neededColumns(rows, namesUsed(tree)), scratch)]);
      }
      return run(session, imports, tree).catch((error: unknown) => {
        throw error instanceof DuckdbError ? new Failure(`The SELECT failed: ${error.message}`) : error;
      });
    }),
  );
}
