import type { Socket } from 'node:net';
import { type Client, DatabaseError } from 'pg';
import type { Opening } from '../database.ts';
import { type Finding, StallWatch } from '../stalls.ts';
import { unlessAborted } from '../turns.ts';
import { closeClient, connectClient, patienceOf } from './connecting.ts';
import type { PostgresOptions } from './connector.ts';

/** Who answers on a connection. The start time tells the servers behind one address apart. */
export interface Backend {
  pid: string;
  server: string;
}

export const WHO_ANSWERS = 'SELECT pg_backend_pid() AS pid, extract(epoch FROM pg_postmaster_start_time()) AS server';

const ACTIVITY = `
  SELECT server, a.pid, a.state LIKE 'idle%' OR a.wait_event IN ('ClientRead', 'ClientWrite')
    OR a.wait_event_type = 'Client' AND a.query LIKE 'START_REPLICATION%' AS waits
  FROM (${WHO_ANSWERS}) here LEFT JOIN pg_stat_activity a ON a.pid = $1`;

/** `backend` is absent until the session has begun, which no server takes long over. */
export function watchClient(
  client: Client,
  opening: Opening<PostgresOptions>,
  backend: () => Backend | undefined,
): StallWatch {
  const own = client as Client & { processID: number; readyForQuery: boolean };

  async function inspect(other: Client, endsIt: boolean): Promise<Finding> {
    const known = backend();
    // A pooler makes up the process id, and its queue would hold up the question too.
    if (known && Number(known.pid) !== own.processID) return 'working';
    const [{ server, pid, waits }] = (await other.query(ACTIVITY, [own.processID])).rows;
    if (known && server !== known.server) return 'working';
    if (pid === null) return known ? 'gone' : 'working';
    if (waits !== 't') return 'working';
    if (endsIt && known) await other.query('SELECT pg_terminate_backend($1)', [pid]).catch(() => undefined);
    return 'waiting';
  }

  return new StallWatch({
    socket: client.connection.stream as Socket,
    patience: patienceOf(opening),
    hasRequest: () => !own.readyForQuery,
    async ask(signal, endsIt) {
      let other: Client | undefined;
      try {
        other = await connectClient({ ...opening, context: { ...opening.context, signal } }, false);
        return await unlessAborted(inspect(other, endsIt), signal);
      } catch (error) {
        // A server that refuses, as when it has too many connections, is there.
        return ((error as Error).cause ?? error) instanceof DatabaseError ? 'working' : 'unreachable';
      } finally {
        if (other) void closeClient(other);
      }
    },
  });
}
