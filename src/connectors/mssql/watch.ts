import type { Finding } from '../stalls.ts';
import type { MssqlConnection } from './connection.ts';

/** The time of the login tells a session from a later one with its number. */
export interface Process {
  id: string;
  server: string;
  loggedIn: string;
}

const SERVER_NAME = "CONVERT(nvarchar(256), SERVERPROPERTY('ServerName'))";
const LOGGED_IN = 'CONVERT(varchar(23), s.login_time, 121)';

export async function whoAnswers(connection: MssqlConnection): Promise<Process | undefined> {
  const [[id, server, loggedIn] = []] = await connection.select(
    `SELECT s.session_id, ${SERVER_NAME}, ${LOGGED_IN} FROM sys.dm_exec_sessions s WHERE s.session_id = @@SPID`,
  );
  return id && server && loggedIn ? { id, server, loggedIn } : undefined;
}

/** A user without VIEW SERVER STATE sees no other session. */
export async function inspect(other: MssqlConnection, known: Process | undefined, endsIt: boolean): Promise<Finding> {
  if (!known) return 'working';
  const [[server, seesAll, status, wait] = []] = await other.select(`
    SELECT ${SERVER_NAME}, HAS_PERMS_BY_NAME(NULL, NULL, 'VIEW SERVER STATE'), s.status, r.wait_type
    FROM (SELECT 1 AS one) here
    LEFT JOIN sys.dm_exec_sessions s ON s.session_id = ${known.id} AND ${LOGGED_IN} = '${known.loggedIn}'
    LEFT JOIN sys.dm_exec_requests r ON r.session_id = s.session_id`);
  if (server !== known.server) return 'working';
  if (!status) return seesAll === '1' ? 'gone' : 'working';
  if (status.toLowerCase() !== 'sleeping' && wait !== 'ASYNC_NETWORK_IO') return 'working';
  if (endsIt) await other.select(`KILL ${known.id}`).catch(() => undefined);
  return 'waiting';
}
