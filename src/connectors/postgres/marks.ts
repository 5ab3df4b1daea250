// The server tells any user how a transaction ended.
import { setTimeout as delay } from 'node:timers/promises';
import type { Mark } from '../database.ts';
import type { PostgresSession } from './session.ts';

const POLL_MS = 50;

/** After a crash, which resets the statistics, the number of a transaction that left no trace is given to another. */
const LIFE = `(SELECT concat(extract(epoch FROM pg_postmaster_start_time()), ' ', extract(epoch FROM stats_reset))
  FROM pg_stat_bgwriter) AS life`;

export async function markTransaction(session: PostgresSession): Promise<Mark | undefined> {
  return (await session.select<Mark>(`SELECT txid_current() AS id, ${LIFE}`))[0];
}

export async function hasCommitted(session: PostgresSession, { id, life }: Mark): Promise<boolean | undefined> {
  for (;;) {
    // Asking about a number that has not been given yet is an error.
    const [now] = await session.select<{ status: string | null; life: string }>(
      `SELECT CASE WHEN $1::bigint < txid_current() THEN txid_status($1) ELSE 'aborted' END AS status, ${LIFE}`,
      [id],
    );
    if (now?.status === 'aborted') return false;
    if (!now?.status || now.life !== life) return undefined;
    if (now.status === 'committed') return true;
    // The server has not noticed that its client is gone.
    await session.select(
      'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_xid::text = ($1::bigint % 4294967296)::text',
      [id],
    );
    await delay(POLL_MS, undefined, { signal: session.context.signal });
  }
}
