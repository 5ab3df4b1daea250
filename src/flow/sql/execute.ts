// The work of execute_sql and execute_sql_record.
import { Failure } from '../../common/failure.ts';
import type { SqlAccess } from '../../connectors/database.ts';
import { withScratch } from '../../connectors/scratch.ts';
import { mayWrite, runScript } from '../../connectors/script.ts';
import { splitStatements } from '../../language/sql/split.ts';
import { InDoubt, type Results } from '../commit-notes.ts';
import type { Item } from '../item.ts';
import { Postponed, type ProcessorContext, type Step, type Worker } from '../processor.ts';
import { Once } from './once.ts';
import type { QueryOptions } from './options.ts';
import { type Output, queryPool, resultSender } from './output.ts';
import { Result, type SavedResult } from './result.ts';
import { statementFor } from './statement.ts';

const CHANGES_ROWS = /^(INSERT|UPDATE|DELETE|MERGE|REPLACE|CALL|EXEC|EXECUTE|DO)$/;

function changesRows(script: string): boolean {
  return splitStatements(script, 'duckdb').some(
    ({ keyword, text }) => CHANGES_ROWS.test(keyword) || (keyword === 'WITH' && mayWrite(text)),
  );
}

export function sqlExecutor(options: QueryOptions, output: Output, context: ProcessorContext): Worker {
  const { sql_query: query, sql_pre_query: before, sql_post_query: after } = options;
  const pools = { read: queryPool(options, 'read', context), write: queryPool(options, 'write', context) };
  const once = new Once<SavedResult | null>(options.database_connection_pooling_service, pools.write, context);
  const send = resultSender(options, output, context);
  const isLone = !before && !after;

  async function runScripts(item: Item | undefined, result: Result, sql: SqlAccess): Promise<void> {
    if (before) await runScript(sql, statementFor(before, item, sql.dialect), () => {});
    await runScript(sql, statementFor(query, item, sql.dialect), result.receive);
    if (after) await runScript(sql, statementFor(after, item, sql.dialect), () => {});
  }

  async function runOnce(item: Item, result: Result, step: Step): Promise<void> {
    const earlier = (await once.earlier(step, [item.id])).get(item.id);
    if (earlier instanceof InDoubt) throw earlier;
    if (earlier) return result.restore(earlier);
    if (earlier === null)
      throw new Failure('Its changes were committed, but a crash has lost its result.', 'A replay would repeat them.');
    const work = async (sql: SqlAccess): Promise<Results<SavedResult | null>> => {
      await runScripts(item, result, sql);
      return [[item.id, result.save()]];
    };
    await once.run(step, work, isLone ? [[item.id, null]] : undefined);
  }

  function runQuery(item: Item | undefined, result: Result, step: Step): Promise<void> {
    const scripts = [query, ...[before, after].filter(Boolean)].map((sql) => statementFor(sql, item, 'duckdb'));
    if (item && scripts.some(changesRows)) return runOnce(item, result, step);
    return pools[isLone && !scripts.some(mayWrite) ? 'read' : 'write'].use(({ database, sql }) =>
      isLone
        ? runScripts(item, result, sql)
        : database.transaction((transaction) => runScripts(item, result, transaction.sql as SqlAccess)),
    );
  }

  const run = (item: Item | undefined, step: Step) =>
    withScratch(async (scratch) => {
      const result = new Result(scratch);
      const started = Date.now();
      try {
        await runQuery(item, result, step);
      } catch (error) {
        if (!(error instanceof Failure) || error instanceof Postponed || context.signal.aborted) throw error;
        const changes = { 'executesql.error.message': error.message };
        return step.fail(item?.with(changes) ?? step.create(undefined, changes), error.message);
      }
      const duration = String(Date.now() - started);
      await send(result, item, step, (rows) => ({
        'executesql.row.count': rows,
        'executesql.query.duration': duration,
      }));
    });

  return {
    each: run,
    poll: (step) => run(undefined, step),
    close: async () => void (await Promise.all([pools.read.close(), pools.write.close()])),
  };
}
