import type { Opening } from '../database.ts';
import { addressOf } from '../servers/address.ts';
import { askAside } from '../servers/asking.ts';
import type { ServerOptions } from '../servers/options.ts';
import { type Finding, StallWatch } from '../stalls.ts';
import type { Driver, MysqlConnection } from './connection.ts';

/** Who answers on a connection, and the named lock that only its session holds. */
export interface Thread {
  id: string;
  server: string;
  lock: string;
}

/** Tells the servers behind one address apart. */
export const SERVER_NAME = "CONCAT_WS(' ', @@hostname, @@port, @@server_id)";
const WAITS_FOR_CLIENT = /^Sleep |(Reading from|Writing to) net$|(Receiving from|Sending to) client$/;

interface Watched {
  driver: Driver;
  opening: Opening<ServerOptions>;
  hasRequest(): boolean;
  /** Absent on a connection that runs nothing long, or whose server sends heartbeats. */
  thread(): Thread | undefined;
  connect(signal: AbortSignal): Promise<MysqlConnection>;
}

export function watchDriver({ driver, opening, hasRequest, thread, connect }: Watched): StallWatch {
  async function inspect(other: MysqlConnection, { id, server, lock }: Thread, endsIt: boolean): Promise<Finding> {
    // A proxy makes up the session's number.
    if (Number(id) !== driver.threadId) return 'working';
    const [[here, holder, doing] = []] = await other.select(`
      SELECT ${SERVER_NAME}, IS_USED_LOCK(${lock}),
        (SELECT CONCAT(command, ' ', COALESCE(state, '')) FROM information_schema.processlist WHERE id = ${id}) LIMIT 1`);
    if (here !== server) return 'working';
    if (doing === null) return 'gone';
    if (!WAITS_FOR_CLIENT.test(doing ?? '')) return 'working';
    // After a restart the number may be a stranger's.
    if (endsIt && holder === id) await other.run(`KILL ${id}`).catch(() => undefined);
    return 'waiting';
  }

  return new StallWatch({
    socket: driver.stream,
    patience: addressOf(opening, 0, ['socket']).timeoutMs,
    hasRequest,
    async ask(signal, endsIt) {
      const known = thread();
      if (!known) return 'waiting';
      return askAside(
        () => connect(signal),
        (other) => inspect(other, known, endsIt),
        (error) => 'sqlState' in Object(error),
      );
    },
  });
}
