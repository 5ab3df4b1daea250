import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import type { Database, ResultReceiver } from '../connectors/database.ts';
import { executeDuckdb } from '../connectors/duckdb/execute.ts';
import { runScript } from '../connectors/script.ts';
import { withDatabaseFor } from '../connectors/stand-in.ts';
import { selectAsDuckDb } from '../language/replicate/select.ts';
import { inWorkspace } from './select/workspace.ts';
import { SourceTables } from './source-tables.ts';

/** Runs SQL where the connection has its own, and otherwise a SELECT over its tables. Gives the rows changed. */
export function runQuery(
  settings: ConnectionSettings,
  sql: string,
  receive: ResultReceiver,
  context: WorkContext,
): Promise<number> {
  return withDatabaseFor(sql, settings, context, (database) =>
    queryDatabase(database, settings.name, sql, receive, context),
  );
}

/** The same, on a database that is open. `name` is its connection's. */
export async function queryDatabase(
  database: Database,
  name: string,
  sql: string,
  receive: ResultReceiver,
  context: WorkContext,
): Promise<number> {
  if (database.sql) return runScript(database.sql, sql, receive);
  const { finder } = await SourceTables.of(database, name);
  const select = selectAsDuckDb(sql).replace(/[\s;]+$/, '');
  return inWorkspace(select, finder, context, async ({ session, query, names }) => {
    // A stream that has started cannot be taken back, so a value that DuckDB refuses must show before it does.
    await session.createTable('millrace_result', query);
    return executeDuckdb(session, 'FROM millrace_result', ({ rows }) => receive({ names, rows }));
  });
}
