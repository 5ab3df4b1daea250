// The draft of a new table becomes that table. The draft of an existing one is its load's stage.
import { quoteName } from '../../language/sql/token.ts';
import { displayName, type Load, type TableName } from '../database.ts';
import { type DraftPlan, type DraftStep, type Drafts, draftOf, OWN_TABLES } from '../drafts.ts';
import { planLayout } from '../loading/layout.ts';
import { qualified } from '../loading/sql-text.ts';
import { widenings } from '../loading/widening.ts';
import { describeTable, type PostgresTable } from './catalog.ts';
import { explain } from './errors.ts';
import { type Feed, feedTable } from './feed.ts';
import { NAMING, storedTable, turnOf } from './naming.ts';
import type { PostgresSession } from './session.ts';
import { stageFor } from './staging.ts';
import { addKey, fillExistingTable, isStaged, newTable } from './write.ts';

async function feedFor(session: PostgresSession, load: Load): Promise<{ feed: Feed; existing?: PostgresTable }> {
  const name = storedTable(load.table);
  const existing = await describeTable(session, name);
  const layout = planLayout({ ...load, mode: load.mode === 'changes' ? 'insert' : load.mode }, existing, NAMING);
  const skipsUnchanged = load.mode !== 'upsert';
  return { feed: { session, label: displayName(name), rows: load.rows, layout, skipsUnchanged }, existing };
}

async function planDraft(session: PostgresSession, load: Load): Promise<DraftPlan | undefined> {
  const { feed, existing } = await feedFor(session, load);
  const table = qualified(storedTable(load.table));
  if (!existing) return { layout: newTable(feed, table), isFree: true };
  const allowed = await session.select(
    `SELECT FROM pg_namespace WHERE nspname = coalesce($1, current_schema) AND has_schema_privilege(oid, 'CREATE')`,
    [load.table.schema],
  );
  if (allowed.length === 0 || widenings(load, existing, feed.layout).length > 0) return undefined;
  return { layout: stageFor(feed).definition, isFree: await isStaged(feed, table, existing) };
}

/** The schema's default privileges could show the rows to someone who may not read the table itself. */
async function createPrivately(feed: Feed, draft: string): Promise<void> {
  const { session } = feed;
  await session.run(`CREATE UNLOGGED TABLE ${draft} (${stageFor(feed).definition}) WITH (autovacuum_enabled = false)`);
  const others = await session.select<{ role: string }>(
    `SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role
     FROM pg_class, aclexplode(relacl) WHERE oid = $1::regclass AND grantee <> relowner`,
    [draft],
  );
  if (others.length > 0) await session.run(`REVOKE ALL ON ${draft} FROM ${others.map(({ role }) => role)}`);
}

export async function loadDraft(session: PostgresSession, load: Load, step: DraftStep): Promise<number> {
  const { feed, existing } = await feedFor(session, load);
  const name = storedTable(load.table);
  const [table, draft] = [qualified(name), qualified(draftOf(load.table))];
  if ('adds' in step) {
    const isNew = (await session.select('SELECT WHERE to_regclass($1) IS NULL', [draft])).length > 0;
    if (isNew) await (existing ? createPrivately(feed, draft) : session.run(newTable(feed, draft)));
    return feedTable({ ...feed, rows: step.adds }, draft, { freeze: isNew });
  }
  if (!existing) {
    await session.run(`ALTER TABLE ${draft} RENAME TO ${quoteName(name.name)}`);
    return addKey(feed, table, step.publishes);
  }
  const count = await fillExistingTable({ ...feed, draft: { table: draft, count: step.publishes } }, table, existing);
  await session.run(`DROP TABLE ${draft}`);
  return count;
}

/** `pinned` runs work on one session, which is not replaced meanwhile. */
export function postgresDrafts(
  connected: () => Promise<PostgresSession>,
  pinned: <T>(work: (session: PostgresSession) => Promise<T>) => Promise<T>,
): Drafts {
  const about = (table: TableName) => (error: unknown) =>
    Promise.reject(explain(error, `Cannot load the table "${displayName(table)}"`));
  return {
    holding: (table, work) =>
      pinned(async (session) => {
        const turn = turnOf(qualified(storedTable(table)));
        await session.run(`SELECT pg_advisory_lock(${turn})`).catch(about(table));
        try {
          return await work();
        } finally {
          // If this fails, the connection is gone, and its lock with it.
          await session.client.query(`SELECT pg_advisory_unlock(${turn})`).catch(() => {});
        }
      }),
    plan: async (load) => planDraft(await connected(), load).catch(about(load.table)),
    async list(schema) {
      const found = await (await connected()).select<{ name: string }>(
        `SELECT relname AS name FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
         WHERE relkind = 'r' AND starts_with(relname, $1) AND nspname = coalesce($2, current_schema)`,
        [OWN_TABLES, schema],
      );
      return found.map(({ name }) => name);
    },
    async drop(tables) {
      const statement = `DROP TABLE IF EXISTS ${tables.map(qualified)}`;
      await (await connected()).run(statement).catch(about(tables[0] as TableName));
    },
  };
}
