// The work of execute_sql and execute_sql_record.
import { Failure } from '../../common/failure.ts';
import type { SqlAccess } from '../../connectors/database.ts';
import { withScratch } from '../../connectors/scratch.ts';
import { mayWrite, runScript } from '../../connectors/script.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import type { QueryOptions } from './options.ts';
import { type Output, queryPool, resultSender } from './output.ts';
import { Result } from './result.ts';
import { statementFor } from './statement.ts';

export function sqlExecutor(options: QueryOptions, output: Output, context: ProcessorContext): Worker {
  const { sql_query: query, sql_pre_query: before, sql_post_query: after } = options;
  const pools = { read: queryPool(options, 'read', context), write: queryPool(options, 'write', context) };
  const send = resultSender(options, output, context);

  function runQuery(item: Item | undefined, result: Result): Promise<unknown> {
    const writes = before || after || mayWrite(statementFor(query, item, 'duckdb'));
    return pools[writes ? 'write' : 'read'].use<unknown>(({ database, sql }) => {
      const main = statementFor(query, item, sql.dialect);
      if (!before && !after) return runScript(sql, main, result.receive);
      return database.transaction(async (transaction) => {
        const access = transaction.sql as SqlAccess;
        if (before) await runScript(access, statementFor(before, item, sql.dialect), () => {});
        await runScript(access, main, result.receive);
        if (after) await runScript(access, statementFor(after, item, sql.dialect), () => {});
      });
    });
  }

  const run = (item: Item | undefined, step: Step) =>
    withScratch(async (scratch) => {
      const result = new Result(scratch);
      const started = Date.now();
      try {
        await runQuery(item, result);
      } catch (error) {
        if (!(error instanceof Failure) || context.signal.aborted) throw error;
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
