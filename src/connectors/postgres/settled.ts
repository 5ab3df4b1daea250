// A transaction may stamp a row early and commit it late. This finds the cursor value below which none is still to come.
import { setTimeout as delay } from 'node:timers/promises';
import { quoteName } from '../../language/sql/token.ts';
import type { PostgresColumn } from './catalog.ts';
import type { PostgresSession } from './session.ts';

const POLL_MS = 25;
const MOST_POLLS = 40;

const WRITERS = `
  SELECT DISTINCT virtualtransaction AS id FROM pg_locks
  WHERE mode = 'RowExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND (relation = $1::regclass OR relation IN (SELECT relid FROM pg_partition_tree($1::regclass))
      OR (SELECT relkind = 'v' FROM pg_class WHERE oid = $1::regclass))`;

/**
 * A standby sees no locks of the primary's writers, only that their transactions have not ended. Those are numbered from
 * `oldest` to just below `next`.
 */
const UNENDED = `
  SELECT oldest, oldest + age((oldest % 4294967296)::text::xid) AS next
  FROM txid_snapshot_xmin(txid_current_snapshot()) oldest`;

/** now() is the start of its transaction, which may not have touched the table yet. */
const OLDEST_START = `(
  SELECT min(xact_start) FROM pg_stat_activity
  WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid())`;
const USUAL_ZONE = `(SELECT reset_val FROM pg_settings WHERE name = 'TimeZone')`;

function openStamps({ type }: PostgresColumn): string[] {
  if (type.kind === 'timestamptz') return [OLDEST_START];
  if (type.kind !== 'timestamp' && type.kind !== 'date') return [];
  return [`'UTC'`, USUAL_ZONE].map((zone) => `(${OLDEST_START} AT TIME ZONE ${zone})::${type.kind}`);
}

/** Gives a question that can be asked again: whether any who was writing when it was first asked still is. */
function watchWriters(session: PostgresSession, table: string): () => Promise<boolean> {
  let waitingFor: string[] | undefined;
  return async () => {
    const current = (await session.select<{ id: string }>(WRITERS, [table])).map(({ id }) => id);
    waitingFor = (waitingFor ?? current).filter((id) => current.includes(id));
    return waitingFor.length > 0;
  };
}

/** The same on a standby, which cannot tell which tables they write. */
function watchPrimary(session: PostgresSession): () => Promise<boolean> {
  let end: bigint | undefined;
  return async () => {
    const [{ oldest = '0', next = '0' } = {}] = await session.select<{ oldest: string; next: string }>(UNENDED);
    end ??= BigInt(next);
    return BigInt(oldest) < end;
  };
}

/** `source` is the table with the clause that picks the rows of interest. */
export async function settledValue(
  session: PostgresSession,
  table: string,
  source: string,
  column: PostgresColumn,
): Promise<string | undefined> {
  const name = quoteName(column.name);
  const highest = column.type.kind === 'text' ? `max(${name}::text COLLATE "C")` : `max(${name})`;
  const [found] = await session.select<{ value: string | null; standby: string | null }>(
    `${session.restated('transit')} SELECT least(${[highest, ...openStamps(column)].join(', ')}) AS value, nullif(pg_is_in_recovery(), false) AS standby FROM ${source} HAVING ${highest} IS NOT NULL`,
  );
  if (!found) return undefined;
  // Whoever begins to write from now on stamps a higher value.
  const isStillWritten = found.standby ? watchPrimary(session) : watchWriters(session, table);
  for (let polls = 0; await isStillWritten(); polls++) {
    if (polls === MOST_POLLS) return undefined;
    await delay(POLL_MS);
  }
  return found.value ?? undefined;
}
