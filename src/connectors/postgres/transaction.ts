import { quoteName } from '../../language/sql/token.ts';
import { displayName, type Load, type TableName, type Transaction } from '../database.ts';
import { applyLoad } from '../loading/apply.ts';
import { type Layout, planLayout, rulesFor } from '../loading/layout.ts';
import { qualified } from '../loading/sql-text.ts';
import { widenings } from '../loading/widening.ts';
import type { Write, Writer } from '../loading/writer.ts';
import { joinedSql } from '../script.ts';
import { describeTable, type PostgresColumn, type PostgresTable } from './catalog.ts';
import { loadDraft } from './drafts.ts';
import { explain, rethrow } from './errors.ts';
import { executePostgres } from './execute.ts';
import { markTransaction } from './marks.ts';
import { NAMING, storedTable, turnOf } from './naming.ts';
import { type PostgresSession, TRANSIT_SETTINGS } from './session.ts';
import { widenTable } from './widen.ts';
import { fillExistingTable, fillNewTable } from './write.ts';

/** At the default costs of a page and a row, a few thousand changes would have the whole table scanned. */
const LOAD_SETTINGS = {
  ...TRANSIT_SETTINGS,
  jit: 'off',
  random_page_cost: '1.1',
  cpu_tuple_cost: '0.04',
  work_mem: '16MB',
  default_statistics_target: '10',
};
const FOR_LOADS = Object.entries(LOAD_SETTINGS).map(([name, value]) => `SET LOCAL ${name} = '${value}'`);
const FOR_STATEMENTS = Object.keys(LOAD_SETTINGS).map((name) => `SET LOCAL ${name} TO DEFAULT`);

const lock = (name: string): string => `SELECT pg_advisory_xact_lock(${turnOf(name)})`;

/** One table, which does not change shape between the writes of one load, except by them. */
function tableWriter(session: PostgresSession, name: TableName): Writer {
  const [table, label] = [qualified(name), displayName(name)];
  let known: PostgresTable | undefined;

  async function plan(write: Write): Promise<{ existing?: PostgresTable; layout: Layout<PostgresColumn> }> {
    const existing = known ?? (await describeTable(session, name));
    const layout = planLayout(write, existing, NAMING);
    if (existing && (await widenTable(session, table, widenings(write, existing, layout)))) {
      known = undefined;
      return plan({ ...write, widens: undefined });
    }
    known = layout.placements.every((placement) => placement.existing) ? existing : undefined;
    return { existing, layout };
  }

  return {
    async inspect(write) {
      const { existing, layout } = await plan(write);
      return { layout, rules: rulesFor(layout), isReferenced: existing?.isReferenced ?? false };
    },
    async write(write) {
      const { existing, layout } = await plan(write);
      const feed = { session, label, rows: write.rows, layout, skipsUnchanged: write.mode !== 'upsert' };
      return (existing ? fillExistingTable(feed, table, existing) : fillNewTable(feed, table)).catch((error) => {
        throw explain(error, `Cannot load the table "${label}"`);
      });
    },
    async undoable(work) {
      await session.run('SAVEPOINT attempt');
      try {
        const result = await work();
        await session.run('RELEASE attempt');
        return result;
      } catch (error) {
        await session.run('ROLLBACK TO attempt; RELEASE attempt').catch(() => Promise.reject(error));
        throw error;
      }
    },
  };
}

export async function postgresTransaction<T>(
  session: PostgresSession,
  work: (transaction: Transaction) => Promise<T>,
): Promise<T> {
  let settings: string[] | undefined;
  const loaded = new Set<string>();

  async function enter(wanted: string[], ...more: string[]): Promise<void> {
    const begin = settings ? [] : [`BEGIN ISOLATION LEVEL READ COMMITTED; ${session.restated('statements')}`];
    const statements = [...begin, ...(settings === wanted ? [] : wanted), ...more];
    settings = wanted;
    if (statements.length > 0) await session.run(statements.join(';'));
  }

  /** If it can be, it is committed at once, or loads of other tables into the schema would wait for all of this one. */
  async function createSchema(schema: string): Promise<void> {
    // IF NOT EXISTS alone asks for a privilege even when there is nothing to do.
    if ((await session.select('SELECT FROM pg_namespace WHERE nspname = $1', [schema])).length > 0) return;
    await session.run(`${lock(schema)}; CREATE SCHEMA IF NOT EXISTS ${quoteName(schema)}`);
  }

  async function load(load: Load): Promise<number> {
    const name = storedTable(load.table);
    loaded.add(`"${displayName(name)}"`);
    try {
      if (name.schema !== undefined) await createSchema(name.schema);
      // A constraint that waits for the commit cannot say which row broke it.
      const constraints = `SET CONSTRAINTS ALL ${load.onReject ? 'IMMEDIATE' : 'DEFERRED'}`;
      // Loads of one table take turns, also while it does not exist yet. Whoever holds a draft has the turn.
      await enter(FOR_LOADS, constraints, ...(load.draft ? [] : [lock(qualified(name))]));
      return await (load.draft ? loadDraft(session, load, load.draft) : applyLoad(tableWriter(session, name), load));
    } catch (error) {
      throw explain(error, `Cannot load the table "${displayName(name)}"`);
    }
  }

  const atTheEnd = (error: unknown): never => {
    throw explain(error, loaded.size > 0 ? `Cannot load ${[...loaded].join(', ')}` : 'PostgreSQL says');
  };

  try {
    const result = await work({
      load,
      sql: joinedSql('postgres', async (statement, receive) => {
        await enter(FOR_STATEMENTS).catch(rethrow);
        return executePostgres(session, statement, receive).catch(rethrow);
      }),
      mark: () =>
        enter(settings ?? FOR_STATEMENTS)
          .then(() => markTransaction(session))
          .catch(rethrow),
      check: async () => void (settings && (await session.run('SET CONSTRAINTS ALL IMMEDIATE').catch(atTheEnd))),
    });
    if (settings) await session.commit().catch(atTheEnd);
    return result;
  } catch (error) {
    await session.rollBack();
    throw error;
  }
}
