import { Failure } from '../common/failure.ts';
import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import type { Cell, ResultBatch } from '../connectors/database.ts';
import { isTrue } from '../connectors/loading/conversion.ts';
import { isoText, momentOf } from '../connectors/loading/moments.ts';
import { integerHolds, isNonFinite } from '../connectors/loading/numbers.ts';
import { runScript } from '../connectors/script.ts';
import { withDatabaseFor } from '../connectors/stand-in.ts';
import { renderSql } from '../language/sql/render.ts';
import type { Template } from '../language/template.ts';
import type { Value } from '../language/value.ts';
import type { TaskResult } from './task.ts';

/** What the expression language has no value for, such as NaN or a date BC, stays exact as a string. */
function toValue(cell: Cell): Value {
  if (cell === null) return { type: 'untyped', text: null };
  const { kind, text } = cell;
  switch (kind) {
    case 'boolean':
      return { type: 'integer', text: isTrue(text) ? '1' : '0' };
    case 'integer':
      return { type: integerHolds(text, 64) ? 'bigint' : 'decimal', text };
    case 'decimal':
    case 'float':
      return { type: isNonFinite(text) ? 'string' : kind === 'float' ? 'double' : 'decimal', text };
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return /^\d{4}-/.test(text) && momentOf(text)?.era === ''
        ? { type: 'datetime', text: isoText(text) }
        : { type: 'string', text };
    case 'binary':
      return { type: 'binary', text };
    default:
      return { type: 'string', text };
  }
}

export function runSqlTask(settings: ConnectionSettings, script: Template, context: WorkContext): Promise<TaskResult> {
  // The dialect is not known yet, and a value that is not SQL cannot change the answer.
  const words = script.parts.map((part) =>
    typeof part === 'string' ? part : part.value.type === 'sql' ? part.value.text : 'x',
  );
  const text = words.join('');
  return withDatabaseFor(text, settings, context, async ({ sql }) => {
    if (!sql) throw new Failure(`The connection "${settings.name}" does not run SQL.`, 'Name a database instead.');
    let outputs: TaskResult['outputs'];
    let rowsRead = 0;
    const receive = ({ names, rows }: ResultBatch) => {
      const [first] = rows;
      rowsRead += rows.length;
      if (first) outputs ??= names.map((name, index) => [name, toValue(first[index] ?? null)]);
    };
    const rowsWritten = await runScript(sql, renderSql(script, sql.dialect), receive);
    if (rowsRead > 1) context.log(`The final statement gave ${rowsRead} rows. Only a single row becomes outputs.`);
    return { outputs: rowsRead === 1 ? outputs : undefined, rowsRead, rowsWritten };
  });
}
