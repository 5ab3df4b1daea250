// Rows as plain objects, for users' code.
import type { Cell } from '../connectors/database.ts';
import { distinctKeys, plainCell } from '../connectors/plain-cell.ts';
import type { ConnectionContext } from '../tasks/task.ts';
import type { ConnectedContext, Row } from './plugin-types.ts';

export function rowOf(names: string[], cells: Cell[]): Row {
  return Object.fromEntries(names.map((name, index) => [name, plainCell(cells[index] ?? null)]));
}

export async function queryRows(connection: string, sql: string, context: ConnectionContext): Promise<Row[]> {
  const { runQuery } = await import('../replicate/query.ts');
  const all: Row[] = [];
  await runQuery(
    context.connection(connection),
    sql,
    ({ names, rows }) => {
      const keys = distinctKeys(names);
      for (const cells of rows) all.push(rowOf(keys, cells));
    },
    context,
  );
  return all;
}

export function connected(context: ConnectionContext): ConnectedContext {
  const { root, signal, log, connection } = context;
  return {
    root,
    signal,
    log: (line) => log(String(line)),
    connection,
    query: (name, sql) => queryRows(name, sql, context),
  };
}
