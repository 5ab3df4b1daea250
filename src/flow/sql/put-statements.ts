// The work of put_sql. Items share a transaction while all is well, and the fragments of one item always do.

import { Failure } from '../../common/failure.ts';
import type { SqlAccess } from '../../connectors/database.ts';
import { runScript } from '../../connectors/script.ts';
import { Bins, fragmentRules } from '../bins.ts';
import { InDoubt, type Results } from '../commit-notes.ts';
import type { Item } from '../item.ts';
import { Postponed, type ProcessorContext, type Step, type Worker } from '../processor.ts';
import type { PutSqlOptions } from '../processors/put-sql.ts';
import { Pile } from '../store/pile.ts';
import { Once } from './once.ts';
import { isTransient, Pool } from './pool.ts';
import { firstRow } from './result.ts';
import { statementFor } from './statement.ts';
import { refuser } from './target.ts';

/** What is committed whole or not at all. Its first item names it. */
interface Unit {
  id: number;
  items: Item[] | Pile;
}

/** The generated key of each item of a unit, if they are wanted. */
type Keys = (string | null)[];

function askingForKey(insert: string, dialect: SqlAccess['dialect']): string {
  if (/\bRETURNING\b[^']*$/i.test(insert)) return insert;
  if (!dialect.startsWith('mysql')) return `${insert}\nRETURNING *`;
  // MySQL has no RETURNING, and an insert that makes no key leaves the last one standing.
  return `SELECT LAST_INSERT_ID(0);\n${insert}\n;SELECT NULLIF(LAST_INSERT_ID(), 0)`;
}

class StatementPutter {
  readonly pool: Pool;
  private readonly once: Once<Keys>;
  private readonly refuse: ReturnType<typeof refuser>;

  constructor(
    private readonly options: PutSqlOptions,
    context: ProcessorContext,
  ) {
    this.pool = new Pool(options.jdbc_connection_pool, 'write', context);
    this.once = new Once(options.jdbc_connection_pool, this.pool, context);
    this.refuse = refuser(options.rollback_on_failure, context);
  }

  async put(units: Unit[], step: Step): Promise<void> {
    const earlier = await this.once.earlier(
      step,
      units.map(({ id }) => id),
    );
    for (const unit of units) {
      const keys = earlier.get(unit.id);
      if (keys instanceof InDoubt) this.refuse(unit.items, keys, step);
      else if (keys) this.send(unit, keys, step);
    }
    const fresh = units.filter(({ id }) => !earlier.has(id));
    const size = Math.max(1, this.options.batch_size);
    for (let at = 0; at < fresh.length; at += size) await this.commit(fresh.slice(at, at + size), step);
  }

  private async commit(units: Unit[], step: Step): Promise<void> {
    let results: Results<Keys> = [];
    const executeAll = async (sql: SqlAccess): Promise<Results<Keys>> => {
      results = [];
      for (const { id, items } of units) results.push([id, await this.execute(items, sql)]);
      return results;
    };
    const [{ id, items }] = units as [Unit];
    try {
      await this.once.run(step, executeAll, units.length === 1 && items.length === 1 ? [[id, []]] : undefined);
    } catch (error) {
      const isOfAll = error instanceof InDoubt || error instanceof Postponed || isTransient(error);
      if (units.length > 1 && !isOfAll && !this.options.rollback_on_failure) {
        const half = units.length >> 1;
        await this.commit(units.slice(0, half), step);
        return this.commit(units.slice(half), step);
      }
      for (const unit of units) this.refuse(unit.items, error, step);
      return;
    }
    for (const [index, unit] of units.entries()) this.send(unit, results[index]?.[1] ?? [], step);
  }

  private async execute(items: Unit['items'], sql: SqlAccess): Promise<Keys> {
    const { sql_statement, obtain_generated_keys } = this.options;
    const keys: Keys = [];
    for (const item of items) {
      const statement = statementFor(sql_statement, item, sql.dialect);
      if (statement.trim() === '')
        throw new Failure('The statement is empty.', 'Set "sql_statement", or give SQL as content.');
      if (obtain_generated_keys && /^\s*INSERT\b/i.test(statement)) {
        const [key] = await firstRow(sql, askingForKey(statement.replace(/[\s;]+$/, ''), sql.dialect));
        keys.push(key?.text ?? null);
      } else {
        await runScript(sql, statement, () => {});
        if (obtain_generated_keys) keys.push(null);
      }
    }
    return keys;
  }

  private send({ items }: Unit, keys: Keys, step: Step): void {
    let index = 0;
    for (const item of items instanceof Pile ? step.unpile(items) : items) {
      const key = keys[index++];
      step.send(typeof key === 'string' ? item.with({ 'sql.generated.key': key }) : item, 'success');
    }
  }
}

export function statementPutter(options: PutSqlOptions, context: ProcessorContext): Worker {
  const putter = new StatementPutter(options, context);
  const bins = new Bins(fragmentRules(options.transaction_timeout));
  const groupOf = (item: Item): string | undefined =>
    options.support_fragmented_transactions && Number(item.get('fragment.count')) > 1
      ? item.get('fragment.identifier')
      : undefined;

  /** Those that are complete, each where its last item came. The other fragments are held. */
  function unitsOf(items: Item[], step: Step): Unit[] {
    const lastOf = new Map(items.map((item, at) => [groupOf(item), at]));
    const fragments = items.filter((item) => groupOf(item) !== undefined);
    const units = [
      ...items.flatMap((item, at) => (groupOf(item) === undefined ? { at, id: item.id, items: [item] } : [])),
      ...bins
        .add(fragments, step)
        .map((bin) => ({ at: lastOf.get(bin.key) ?? 0, id: bin.items.first.id, items: bin.items })),
    ];
    return units.sort((one, other) => one.at - other.at);
  }

  return {
    batch: (items, step) => putter.put(unitsOf(items, step), step),
    idle: (step) => void bins.idle(step, false),
    close: putter.pool.close,
  };
}
