import { Failure } from '../common/failure.ts';
import { valueOfCell } from '../connectors/cell-value.ts';
import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import type { ResultBatch } from '../connectors/database.ts';
import { runScript } from '../connectors/script.ts';
import { withDatabaseFor } from '../connectors/stand-in.ts';
import { renderSql } from '../language/sql/render.ts';
import { splitStatements } from '../language/sql/split.ts';
import type { Template } from '../language/template.ts';
import type { TaskResult } from './task.ts';

const DATA_STATEMENT = /^(SELECT|WITH|FROM|INSERT|UPDATE|DELETE|MERGE|TRUNCATE|COPY|CREATE|ALTER|DROP|BEGIN|COMMIT)$/;

/** Settings, attached files and secrets last while a DuckDB file is open, and the next task must not meet them. */
function changesOnlyData(sql: string): boolean {
  return (
    !/\bSECRET\b/i.test(sql) && splitStatements(sql, 'duckdb').every(({ keyword }) => DATA_STATEMENT.test(keyword))
  );
}

/** With `isFollowed`, only tasks like this one come next, on the same connection. */
export function runSqlTask(
  settings: ConnectionSettings,
  script: Template,
  context: WorkContext,
  isFollowed = false,
): Promise<TaskResult> {
  // The dialect is not known yet, and a value that is not SQL cannot change the answer.
  const words = script.parts.map((part) =>
    typeof part === 'string' ? part : part.value.type === 'sql' ? part.value.text : 'x',
  );
  const text = words.join('');
  let handsOn = false;
  return withDatabaseFor(text, settings, { ...context, handsOn: () => handsOn }, async ({ sql }) => {
    if (!sql) throw new Failure(`The connection "${settings.name}" does not run SQL.`, 'Name a database instead.');
    let outputs: TaskResult['outputs'];
    let rowsRead = 0;
    const receive = ({ names, rows }: ResultBatch) => {
      const [first] = rows;
      rowsRead += rows.length;
      if (first) outputs ??= names.map((name, index) => [name, valueOfCell(first[index] ?? null)]);
    };
    const rowsWritten = await runScript(sql, renderSql(script, sql.dialect), receive);
    handsOn = isFollowed && sql.dialect === 'duckdb' && changesOnlyData(text);
    if (rowsRead > 1) context.log(`The final statement gave ${rowsRead} rows. Only a single row becomes outputs.`);
    return { outputs: rowsRead === 1 ? outputs : undefined, rowsRead, rowsWritten };
  });
}
