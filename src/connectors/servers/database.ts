import { type Database, displayName, type Opening, sourceLabel, type TableEntry, type TableName } from '../database.ts';
import { foldCase } from '../loading/layout.ts';
import { explain } from './errors.ts';
import { TableReader } from './read.ts';
import type { ServerSession } from './session.ts';
import { serverTransaction } from './transaction.ts';

/** Makes a session of a new connection, or closes it. */
export async function startSession<Connection extends { close(): Promise<void> }, Session>(
  connection: Connection,
  start: (connection: Connection) => Promise<Session>,
  { settings }: Opening,
): Promise<Session> {
  try {
    return await start(connection);
  } catch (error) {
    await connection.close();
    throw explain(error, `Cannot use the connection "${settings.name}"`);
  }
}

export async function openServer(connect: () => Promise<ServerSession>): Promise<Database> {
  let session = await connect();
  const { traits } = session;
  const { ignoresCase } = traits.tableNaming;
  const rethrow = (error: unknown): never => {
    throw explain(error, `${traits.product} says`);
  };

  async function connected(purpose: 'statements' | 'transit' = 'transit'): Promise<ServerSession> {
    // A read that was abandoned half-way has dropped its connection.
    if (session.isLost) {
      await session.close();
      session = await connect();
    }
    await session.prepareFor(purpose).catch(rethrow);
    return session;
  }

  // Finding them can mean opening every table on the server, so it is done once.
  let references: [TableEntry, TableEntry][] | undefined;
  const fold = (name: string) => (ignoresCase ? foldCase(name) : name);
  async function isReferenced(table: TableName): Promise<boolean> {
    references ??= await session.listReferences();
    const spell = table.schema === undefined ? sourceLabel : displayName;
    return references.some(([, parent]) => fold(spell(parent)) === fold(displayName(table)));
  }

  const reader = new TableReader(connected);
  return {
    hasSchemas: true,
    ignoresCase,
    listTables: async () => (await connected()).listTables().catch(rethrow),
    listReferences: async () => (references = await (await connected()).listReferences().catch(rethrow)),
    rowsOf: (table) => reader.rowsOf(table).catch(rethrow),
    lossyChanges: () => reader.lossyChanges(),
    transaction: async (work, only) => serverTransaction(await connected(), isReferenced, work, only),
    sql: {
      dialect: traits.dialect,
      async withSession(work) {
        references = undefined;
        await connected('statements');
        try {
          return await work({
            begin: () => session.begin().catch(rethrow),
            execute: (statement, receive) => session.execute(statement, receive).catch(rethrow),
            commit: () => session.commit().catch(rethrow),
          });
        } finally {
          await session.rollBack();
        }
      },
    },
    close: () => session.close(),
  };
}
