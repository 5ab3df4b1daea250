// Logical replication. A stream is a slot and a publication of the same name.
import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { quoteName } from '../../../language/sql/token.ts';
import { type ChangeLog, type Following, MustCopyAgain } from '../../changes.ts';
import type { Database, Opening, Rows, TableEntry } from '../../database.ts';
import { qualified } from '../../loading/sql-text.ts';
import type { PostgresOptions } from '../connector.ts';
import { explain } from '../errors.ts';
import { PostgresSession } from '../session.ts';
import { describeLogged, type PostgresLoggedTable } from './describe.ts';
import { PgoutputDecoder } from './pgoutput.ts';
import { parsePosition } from './positions.ts';
import { PostgresLogReader } from './reader.ts';

export interface LogAccess {
  opening: Opening<PostgresOptions>;
  connected(): Promise<PostgresSession>;
  rowsOf(table: TableEntry): Promise<Rows>;
  /** While `work` runs, the database is read as the exported snapshot shows it. */
  inSnapshot(name: string, wanted: number, work: (others: Database['rowsOf'][]) => Promise<void>): Promise<void>;
}

const SLOT_POLL_MS = 20;

/** Where the slot stands, if it is there and whole. Whoever still reads it is an attempt that this one supersedes. */
async function takeSlot(session: PostgresSession, stream: string): Promise<bigint | undefined> {
  for (;;) {
    const [slot] = await session.select<{ position: string; status: string; holder: string | null }>(
      `SELECT confirmed_flush_lsn AS position, wal_status AS status, pg_terminate_backend(active_pid) AS holder
       FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database()`,
      [stream],
    );
    if (!slot?.holder) return slot && slot.status !== 'lost' ? parsePosition(slot.position) : undefined;
    await delay(SLOT_POLL_MS);
  }
}

async function dropSlot(session: PostgresSession, stream: string): Promise<void> {
  await session.select(
    `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots
     WHERE slot_name = $1 AND database = current_database()`,
    [stream],
  );
}

/** Undefined if there is no such publication. */
async function publishedTables(session: PostgresSession, stream: string) {
  const [found] = await session.select<{ json: string }>(
    `SELECT to_json(ARRAY(
       SELECT json_build_object('oid', c.oid::int8, 'schema', nspname, 'name', relname)
       FROM pg_publication_rel JOIN pg_class c ON c.oid = prrelid JOIN pg_namespace n ON n.oid = relnamespace
       WHERE prpubid = p.oid)) AS json
     FROM pg_publication p WHERE pubname = $1`,
    [stream],
  );
  return found && (JSON.parse(found.json) as { oid: number; schema: string; name: string }[]);
}

async function snapshot(access: LogAccess, ...[stream, tables, copy, wanted = 0]: Parameters<ChangeLog['snapshot']>) {
  const session = await access.connected();
  const published = await publishedTables(session, stream);
  // A slot cannot decode the time before its publication was made.
  const isKept = (await takeSlot(session, stream)) !== undefined && published !== undefined;
  if (!isKept) await dropSlot(session, stream);
  if (!published) await session.run(`CREATE PUBLICATION ${stream} WITH (publish_via_partition_root)`);
  const names = new Set(tables.map(qualified));
  for (const table of published ?? []) names.delete(qualified(table));
  if (names.size > 0) await session.run(`ALTER PUBLICATION ${stream} ADD TABLE ${[...names].join(', ')}`);

  const sender = await PostgresSession.openSender(access.opening);
  try {
    // Only a new slot gives a snapshot together with its place in the log.
    const slot = isKept ? `${stream}_${randomBytes(4).toString('hex')} TEMPORARY` : stream;
    const [made] = await sender.select<{ consistent_point: string; snapshot_name: string }>(
      `CREATE_REPLICATION_SLOT ${slot} LOGICAL pgoutput EXPORT_SNAPSHOT`,
    );
    if (made) await access.inSnapshot(made.snapshot_name, wanted, (others) => copy(made.consistent_point, others));
  } finally {
    await sender.close();
  }
}

/** A commit of our own is flushed, and with it every commit before it, even those that did not wait for that. */
async function endOfLog(session: PostgresSession): Promise<bigint> {
  const [row] = await session.select<{ position: string }>(
    `SELECT set_config('synchronous_commit', 'local', true), pg_logical_emit_message(true, 'millrace', '') AS position`,
  );
  return parsePosition(row?.position ?? '0/0');
}

async function follow(access: LogAccess, { stream, tables: given, watches }: Following): Promise<PostgresLogReader> {
  const session = await access.connected();
  const tables = given.map(({ logged, position }) => ({
    logged: logged as PostgresLoggedTable,
    position: parsePosition(position),
  }));
  const refuse = (reason: string, isLost: (table: (typeof tables)[number]) => boolean) => {
    const lost = tables.flatMap((table, index) => (isLost(table) ? index : []));
    if (lost.length > 0) throw new MustCopyAgain(lost, reason);
  };
  const [kept, published = []] = [await takeSlot(session, stream), await publishedTables(session, stream)];
  refuse(`the slot ${stream} no longer holds its changes`, ({ position }) => kept === undefined || position < kept);
  refuse(`it has left the publication ${stream}`, ({ logged }) => !published.some(({ oid }) => oid === logged.oid));
  const spare = published.filter(({ oid }) => !tables.some(({ logged }) => logged.oid === oid)).map(qualified);
  if (spare.length > 0) await session.run(`ALTER PUBLICATION ${stream} DROP TABLE ${spare.join(', ')}`);

  const [start = 0n] = tables.map(({ position }) => position).sort((a, b) => Number(a - b));
  const end = watches ? undefined : await endOfLog(session);
  const sender = await PostgresSession.openSender(access.opening);
  return new PostgresLogReader(sender, new PgoutputDecoder(tables), { stream, start, end });
}

function explained<T>(work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => Promise.reject(explain(error, 'Cannot follow the change log')));
}

export function postgresChanges(access: LogAccess): ChangeLog {
  return {
    describe: async (entry) => describeLogged(await access.connected(), entry, await access.rowsOf(entry)),
    snapshot: (...asked) => explained(snapshot(access, ...asked)),
    follow: (following) => explained(follow(access, following)),
    later: (first, second) => (parsePosition(first) > parsePosition(second) ? first : second),
    streams: {
      async list() {
        const slots = await (await access.connected()).select<{ name: string; active: string; kept: string }>(`
          SELECT slot_name AS name, active, coalesce(pg_current_wal_lsn() - restart_lsn, 0) AS kept
          FROM pg_replication_slots
          WHERE database = current_database() AND starts_with(slot_name, 'millrace_') AND NOT temporary ORDER BY 1`);
        return slots.map(({ name, active, kept }) => ({ name, isActive: active === 't', keptBytes: Number(kept) }));
      },
      async drop(name) {
        const session = await access.connected();
        await explained(dropSlot(session, name));
        await explained(session.run(`DROP PUBLICATION IF EXISTS ${quoteName(name)}`));
      },
    },
  };
}
