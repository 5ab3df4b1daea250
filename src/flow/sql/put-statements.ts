// The work of put_sql. Items share a transaction while all is well, and the fragments of one item always do.

import { formatDuration } from '../../common/duration.ts';
import { Failure } from '../../common/failure.ts';
import type { SqlAccess } from '../../connectors/database.ts';
import { steadyNow } from '../../connectors/local/clocks.ts';
import { runScript } from '../../connectors/script.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import type { PutSqlOptions } from '../processors/put-sql.ts';
import { isTransient, Pool } from './pool.ts';
import { firstRow } from './result.ts';
import { statementFor } from './statement.ts';
import { refuser } from './target.ts';

interface Waiting {
  items: Item[];
  since: number;
}

const indexOf = (item: Item): number => Number(item.get('fragment.index'));

function askingForKey(insert: string, dialect: SqlAccess['dialect']): string {
  if (/\bRETURNING\b[^']*$/i.test(insert)) return insert;
  if (!dialect.startsWith('mysql')) return `${insert}\nRETURNING *`;
  // MySQL has no RETURNING, and an insert that makes no key leaves the last one standing.
  return `SELECT LAST_INSERT_ID(0);\n${insert}\n;SELECT NULLIF(LAST_INSERT_ID(), 0)`;
}

export function statementPutter(options: PutSqlOptions, context: ProcessorContext): Worker {
  const pool = new Pool(options.jdbc_connection_pool, 'write', context);
  const refuse = refuser(options.rollback_on_failure, context);
  const waiting = new Map<string, Waiting>();

  async function execute(item: Item, sql: SqlAccess): Promise<Item> {
    const statement = statementFor(options.sql_statement, item, sql.dialect);
    if (statement.trim() === '')
      throw new Failure('The statement is empty.', 'Set "sql_statement", or give SQL as content.');
    if (!options.obtain_generated_keys || !/^\s*INSERT\b/i.test(statement)) {
      await runScript(sql, statement, () => {});
      return item;
    }
    const [key] = await firstRow(sql, askingForKey(statement.replace(/[\s;]+$/, ''), sql.dialect));
    return item.with({ 'sql.generated.key': key?.text });
  }

  /** Each unit is committed whole or not at all. */
  async function commit(units: Item[][], step: Step): Promise<void> {
    const items = units.flat();
    const done: Item[] = [];
    try {
      await pool.use(async ({ database, sql }) => {
        // Alone, it may be a statement that no transaction allows.
        if (items.length === 1) return void done.push(await execute(items[0] as Item, sql));
        await database.transaction(async (transaction) => {
          for (const item of items) done.push(await execute(item, transaction.sql as SqlAccess));
        });
      });
    } catch (error) {
      if (units.length === 1 || isTransient(error) || options.rollback_on_failure) return refuse(items, error, step);
      const half = units.length >> 1;
      await commit(units.slice(0, half), step);
      return commit(units.slice(half), step);
    }
    for (const item of done) step.send(item, 'success');
  }

  /** The units that are complete. The other fragments are held. */
  function unitsOf(items: Item[], step: Step): Item[][] {
    const units: Item[][] = [];
    const held = new Set<Item>();
    for (const item of items) {
      const [id, count] = [item.get('fragment.identifier'), Number(item.get('fragment.count') ?? 1)];
      if (!options.support_fragmented_transactions || id === undefined || !(count > 1)) {
        units.push([item]);
        continue;
      }
      const group = waiting.get(id) ?? { items: [], since: steadyNow() };
      waiting.set(id, group);
      held.add(item);
      if (group.items.push(item) < count) continue;
      waiting.delete(id);
      for (const member of group.items) held.delete(member);
      units.push(group.items.sort((a, b) => indexOf(a) - indexOf(b)));
    }
    for (const item of held) step.hold(item);
    return units;
  }

  return {
    async batch(items, step) {
      const units = unitsOf(items, step);
      const size = Math.max(1, options.batch_size);
      for (let at = 0; at < units.length; at += size) await commit(units.slice(at, at + size), step);
    },
    idle(step) {
      const limit = options.transaction_timeout;
      if (limit === undefined) return;
      for (const [id, { items, since }] of waiting) {
        const left = since + limit - steadyNow();
        if (left > 0) return step.again(left);
        waiting.delete(id);
        const count = `${items.length} of ${items[0]?.get('fragment.count')}`;
        for (const item of items) step.fail(item, `Only ${count} fragments came within ${formatDuration(limit)}.`);
      }
    },
    close: pool.close,
  };
}
