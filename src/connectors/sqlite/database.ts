import type { Database, Opening, ResultReceiver } from '../database.ts';
import { databasePath } from '../local-path.ts';
import { SqliteChild } from './child.ts';
import { type Revisions, sqliteRows } from './read.ts';
import { sqliteTransaction } from './write.ts';

export async function openSqlite(opening: Opening): Promise<Database> {
  const { access, context } = opening;
  const path = databasePath(opening);
  const revisions: Revisions = new Map();
  // It starts now, to be ready by the time that it is needed.
  let current = new SqliteChild(path, access, context);

  function child(): SqliteChild {
    // A read that was abandoned half-way has ended its process.
    if (current.isEnding && !context.signal.aborted) current = new SqliteChild(path, access, context);
    return current;
  }
  const execute = (sql: string, receive?: ResultReceiver) =>
    child().call('execute', { sql, wantsRows: receive !== undefined }, receive);

  return {
    hasSchemas: false,
    ignoresCase: true,
    takesOneWriter: true,
    listTables: () => child().call('listTables'),
    listReferences: () => child().call('listReferences'),
    rowsOf: ({ name }) => sqliteRows(child, () => new SqliteChild(path, access, context), name, revisions),
    transaction: (work, only) => sqliteTransaction(child(), work, only),
    sql: {
      dialect: 'sqlite',
      withSession: (work) =>
        work({
          execute,
          executeAll: (statements, onFault) => child().call('executeAll', statements, onFault),
          commit: async () => void (await execute('COMMIT')),
          // A transaction that takes the write lock half-way cannot wait for it, and fails with "locked".
          begin: async () => void (await execute(access === 'write' ? 'BEGIN IMMEDIATE' : 'BEGIN')),
        }),
    },
    close: () => current.end(),
  };
}
