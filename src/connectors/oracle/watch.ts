import { quoteText } from '../../language/sql/literal.ts';
import type { Finding } from '../stalls.ts';
import type { OracleConnection } from './connection.ts';

/** The audit number tells a session from a later one with its SID. */
export interface Process {
  instance: string;
  sid: string;
  audited: string;
}

const INSTANCE = "SYS_CONTEXT('USERENV', 'DB_UNIQUE_NAME') || ' ' || SYS_CONTEXT('USERENV', 'INSTANCE_NAME')";

export async function whoAnswers(connection: OracleConnection): Promise<Process | undefined> {
  const [[instance, sid, audited] = []] = await connection.select(
    `SELECT ${INSTANCE}, SYS_CONTEXT('USERENV', 'SID'), SYS_CONTEXT('USERENV', 'SESSIONID') FROM DUAL`,
  );
  return instance && sid && audited ? { instance, sid, audited } : undefined;
}

/** It fails for a user who may not read V$SESSION. */
export async function inspect(other: OracleConnection, known: Process | undefined, endsIt: boolean): Promise<Finding> {
  if (!known) return 'working';
  const [[instance, serial, state, event] = []] = await other.select(`
    SELECT ${INSTANCE}, s.serial#, s.state, s.event
    FROM DUAL LEFT JOIN v$session s ON s.sid = ${quoteText(known.sid)} AND s.audsid = ${quoteText(known.audited)}`);
  if (instance !== known.instance) return 'working';
  if (!serial) return 'gone';
  // In any other state, the event is the last one that it waited for.
  if (state !== 'WAITING' || !/^SQL\*Net .* client$/.test(event ?? '')) return 'working';
  if (endsIt) await other.run(`ALTER SYSTEM KILL SESSION '${known.sid},${serial}' IMMEDIATE`).catch(() => undefined);
  return 'waiting';
}
