import { readFile } from 'node:fs/promises';
import * as z from 'zod';
import { Failure, messageOf } from '../common/failure.ts';
import { codePath } from '../connectors/local/project-path.ts';
import { template, text } from '../definition/fields.ts';
import { sqlMovements, writtenText } from './movements.ts';
import { defineTask } from './task.ts';

function readScript(root: string, file: string): Promise<string> {
  return readFile(codePath(root, file))
    .then((bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    .catch((error: unknown) => {
      const fix = 'It must be UTF-8 text, and a relative path starts at the project root.';
      throw new Failure(`Cannot read the SQL file "${file}": ${messageOf(error)}.`, fix);
    });
}

export const sqlTask = defineTask({
  kind: 'sql',
  isContained: true,
  summary: 'Runs SQL statements as one transaction. The columns of a final one-row SELECT become outputs.',
  options: z.lazy(() =>
    z.strictObject({
      connection: text.meta({ description: 'The database to run them in.' }),
      query: template('sql').optional().meta({ description: 'The statements, separated by semicolons.' }),
      file: text.optional().meta({ description: 'A file that holds the statements, in place of `query`.' }),
    }),
  ),
  example: { connection: 'warehouse', query: 'SELECT count(*) AS order_count FROM [orders]' },
  givesOutputs: true,
  movesData: true,

  check({ connection, query, file }, checker) {
    checker.connection(['connection'], connection, 'sql');
    if ((query === undefined) === (file === undefined)) {
      checker.error([], 'A sql task takes either "query" or "file".', 'Give exactly one of them.');
    }
  },
  movements: async ({ connection, query, file = '' }, { root }) =>
    sqlMovements(connection, query ? writtenText(query) : await readScript(root, file)),
  async run({ connection, query, file = '' }, context) {
    const script = query ?? context.template(await readScript(context.root, file), 'sql');
    const { runSqlTask } = await import('./sql-run.ts');
    const next = context.sureFollowers?.() ?? [];
    const staysThere = ({ kind, options }: (typeof next)[number]): boolean =>
      kind === 'sql' && (options as { connection: string }).connection === connection;
    return runSqlTask(context.connection(connection), script, context, next.length > 0 && next.every(staysThere));
  },
});
