import { Failure } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import type { ChangeLog } from '../changes.ts';
import { type Database, displayName, type Opening, sourceLabel, type TableEntry, type TableName } from '../database.ts';
import type { Drafts } from '../drafts.ts';
import { foldCase, storedName } from '../loading/layout.ts';
import { nameList, qualified } from '../loading/sql-text.ts';
import { explain } from './errors.ts';
import { TableReader } from './read.ts';
import type { ServerSession } from './session.ts';
import { commit, serverTransaction } from './transaction.ts';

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

/** What a change log is built on. */
export interface ServerParts<Session extends ServerSession> {
  connected(): Promise<Session>;
  reader: TableReader;
  /** A further session, ready for rows in transit. */
  openReader(): Promise<Session>;
  /** A session that is lost during `work` is not opened again. */
  pinned<T>(work: () => Promise<T>): Promise<T>;
}

async function checkWritable(session: ServerSession, wanted: TableName): Promise<void> {
  const name = (await session.storedAs?.(wanted)) ?? wanted;
  const existing = await session.describe(name);
  if (!existing) return session.checkCreatable(name);
  const { refusal, columns } = existing;
  if (refusal) throw new Failure(`Cannot load the table "${displayName(name)}": ${refusal.problem}.`, refusal.fix);
  const [table, written] = [qualified(name), columns.filter(({ generated }) => !generated)];
  // An identity column counts as having a default, and cannot be assigned to.
  const plain = written.findLast(({ hasDefault }) => !hasDefault);
  await session.begin();
  try {
    await session.run(`DELETE FROM ${table} WHERE 1 = 0`);
    if (plain) await session.run(`UPDATE ${table} SET ${quoteName(plain.name)} = ${quoteName(plain.name)} WHERE 1 = 0`);
    // MariaDB refuses even no rows if they lack a required column.
    await session.staged.insert(
      table,
      written,
      `SELECT ${nameList(written.map(({ name }) => name))} FROM ${table} WHERE 1 = 0`,
    );
  } finally {
    await session.rollBack();
  }
}

export async function openServer<Session extends ServerSession>(
  connect: () => Promise<Session>,
  changeLog?: (parts: ServerParts<Session>) => ChangeLog,
): Promise<Database> {
  let session = await connect();
  let isPinned = false;
  const { traits } = session;
  const { ignoresCase } = traits.tableNaming;
  const rethrow = (error: unknown): never => {
    throw explain(error, `${traits.product} says`);
  };

  async function connected(purpose: 'statements' | 'transit' = 'transit'): Promise<Session> {
    if (session.isLost && !isPinned) {
      await session.close();
      session = await connect();
    }
    await session.prepareFor(purpose).catch(rethrow);
    return session;
  }

  function pinned<T>(work: () => Promise<T>): Promise<T> {
    isPinned = true;
    return work().finally(() => {
      isPinned = false;
    });
  }

  async function openReader(): Promise<Session> {
    const opened = await connect();
    await opened.prepareFor('transit').catch((error) => opened.close().then(() => rethrow(error)));
    return opened;
  }

  // Finding them can mean opening every table on the server, so it is done once.
  let references: [TableEntry, TableEntry][] | undefined;
  const fold = (name: string) => (ignoresCase ? foldCase(name) : name);
  async function isReferenced(table: TableName): Promise<boolean> {
    references ??= await session.listReferences();
    const spell = table.schema === undefined ? sourceLabel : displayName;
    return references.some(([, parent]) => fold(spell(parent)) === fold(displayName(table)));
  }

  const stored = ({ schema, name }: TableName) => ({ schema, name: storedName(name, traits.tableNaming) });
  const drafts: Drafts = {
    async holding(table, work) {
      const endTurn = await (await connected()).takeTurn?.(stored(table)).catch(rethrow);
      return pinned(work).finally(endTurn);
    },
    // Rows would go from a draft into an existing table no faster than they do from their source.
    async plan({ table }) {
      const existing = await (await connected()).describe(stored(table)).catch(rethrow);
      return existing ? undefined : { layout: 'new', isFree: true };
    },
    list: async (schema) => (await (await connected()).drafting?.list(schema).catch(rethrow)) ?? [],
    drop: async (tables) =>
      void (await (await connected()).run(`DROP TABLE IF EXISTS ${tables.map(qualified)}`).catch(rethrow)),
  };

  const reader = new TableReader(connected, openReader);
  return {
    hasSchemas: true,
    ignoresCase,
    listTables: async () => (await connected()).listTables().catch(rethrow),
    listReferences: async () => (references = await (await connected()).listReferences().catch(rethrow)),
    rowsOf: (table) => reader.rowsOf(table).catch(rethrow),
    rowsOfQuery: session.describeQuery && ((query, label) => reader.rowsOfQuery(query, label).catch(rethrow)),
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
            commit: () => commit(session),
          });
        } finally {
          await session.rollBack();
        }
      },
    },
    drafts: session.drafting && drafts,
    changes: changeLog?.({ connected, reader, openReader, pinned }),
    checkWritable: async (table) =>
      checkWritable(await connected(), table).catch((error) =>
        Promise.reject(explain(error, `Cannot load the table "${displayName(table)}"`)),
      ),
    close: () => session.close(),
  };
}
