// What a table holds at one moment, and who is still writing to it. Both depend on what the user may see.

import { quoteText } from '../../language/sql/literal.ts';
import type { TableName } from '../database.ts';
import { qualified } from '../loading/sql-text.ts';
import { ServerError } from '../servers/errors.ts';
import type { OracleConnection } from './connection.ts';

const RESOURCE_BUSY = 54;

function unlessRefused(error: unknown): undefined {
  if (error instanceof ServerError && error.kind !== 'lost') return undefined;
  throw error;
}

/** A flashback clause that any session can read the table with. TIMESTAMP_TO_SCN would be up to three seconds behind. */
export async function asOfNow(connection: OracleConnection, table: string): Promise<string | undefined> {
  const [[number] = []] =
    (await connection
      .select('SELECT TO_CHAR(DBMS_FLASHBACK.GET_SYSTEM_CHANGE_NUMBER) FROM DUAL')
      .catch(unlessRefused)) ??
    (await connection.select('SELECT TO_CHAR(current_scn) FROM v$database').catch(unlessRefused)) ??
    [];
  const asOf = ` AS OF SCN ${number}`;
  const works =
    number && (await connection.select(`SELECT 1 FROM ${table}${asOf} WHERE ROWNUM = 1`).catch(unlessRefused));
  return works ? asOf : undefined;
}

/** A lock that writers would refuse, which is not waited for and is given up at once. */
async function isBeingWritten(connection: OracleConnection, table: TableName): Promise<boolean> {
  try {
    await connection.run(`BEGIN LOCK TABLE ${qualified(table)} IN SHARE MODE NOWAIT; ROLLBACK; END;`);
    return false;
  } catch (error) {
    unlessRefused(error);
    return (error as ServerError).code === RESOURCE_BUSY;
  }
}

/** Oracle shows no uncommitted row. Whoever begins to write after the first question stamps a higher value. */
export function watchWriters(connection: OracleConnection, table: Required<TableName>): () => Promise<boolean> {
  const writers = `
    SELECT inst_id || '.' || xidusn || '.' || xidslot || '.' || xidsqn FROM gv$locked_object WHERE object_id IN (
      SELECT object_id FROM all_objects WHERE owner = ${quoteText(table.schema)} AND object_name = ${quoteText(table.name)})`;
  let waitingFor: string[] | undefined;
  return async () => {
    const current = (await connection.select(writers).catch(unlessRefused))?.map(String);
    if (!current) return isBeingWritten(connection, table);
    waitingFor = (waitingFor ?? current).filter((id) => current.includes(id));
    return waitingFor.length > 0;
  };
}
