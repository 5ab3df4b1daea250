import type { Database, Opening, TableEntry } from '../database.ts';
import { openUpTo } from '../key-ranges.ts';
import { listReferences, listTables } from './catalog.ts';
import type { PostgresOptions } from './connector.ts';
import { postgresDrafts } from './drafts.ts';
import { rethrow } from './errors.ts';
import { executePostgres } from './execute.ts';
import { postgresChanges } from './log/change-log.ts';
import { hasCommitted } from './marks.ts';
import { checkWritable } from './privileges.ts';
import { postgresQueryRows, postgresRows } from './read.ts';
import { PostgresSession } from './session.ts';
import { postgresTransaction } from './transaction.ts';

export async function openPostgres(opening: Opening<PostgresOptions>): Promise<Database> {
  let session = await PostgresSession.open(opening);
  let prepared: PostgresSession | undefined;
  let snapshot: string | undefined;
  let isPinned = false;

  async function forTransit(): Promise<PostgresSession> {
    // A read that was abandoned half-way has dropped its connection.
    if (session.client.connection.stream.destroyed && !isPinned) {
      await session.close();
      session = await PostgresSession.open(opening);
      if (snapshot) await session.enterSnapshot(snapshot);
    }
    if (prepared !== session) await session.prepareTransit();
    prepared = session;
    return session;
  }

  /** It reads beside the main session. */
  async function joinSnapshot(name: string) {
    const join = async () => {
      const joining = await another();
      await joining.enterSnapshot(name).catch((error) => joining.close().then(() => Promise.reject(error)));
      return joining;
    };
    let own = await join();
    async function connected(): Promise<PostgresSession> {
      if (own.client.connection.stream.destroyed) own = await own.close().then(join);
      return own;
    }
    return { rowsOf: (table: TableEntry) => postgresRows(connected, table, another, name), close: () => own.close() };
  }

  async function inSnapshot(name: string, wanted: number, work: (others: Database['rowsOf'][]) => Promise<void>) {
    await (await forTransit()).enterSnapshot(name);
    snapshot = name;
    const others = await openUpTo(wanted, () => joinSnapshot(name));
    try {
      await work(others.map(({ rowsOf }) => rowsOf));
    } finally {
      snapshot = undefined;
      await Promise.all([session.rollBack(), ...others.map(({ close }) => close())]);
      prepared = undefined;
    }
  }

  async function pinned<T>(work: (session: PostgresSession) => Promise<T>): Promise<T> {
    const held = await forTransit();
    isPinned = true;
    return work(held).finally(() => {
      isPinned = false;
    });
  }

  const another = async () => (await PostgresSession.open(opening)).prepareTransit();
  const rowsOf = (table: TableEntry) => postgresRows(forTransit, table, another, snapshot);

  /** A user's own SQL keeps the server's time zone. */
  async function forQuery(): Promise<PostgresSession> {
    await (await forTransit()).useServerZone();
    prepared = undefined;
    return session;
  }

  return {
    hasSchemas: true,
    ignoresCase: false,
    listTables: () => listTables(session),
    listReferences: () => listReferences(session),
    rowsOf,
    changes: postgresChanges({ opening, connected: forTransit, rowsOf, inSnapshot }),
    // A draft is held by a lock that outlives its transaction.
    drafts: session.isPooled ? undefined : postgresDrafts(forTransit, pinned),
    checkWritable: (table) => checkWritable(session, table).catch(rethrow),
    rowsOfQuery: (query, label) => postgresQueryRows(forQuery, query, label),
    transaction: async (work) => postgresTransaction(await forTransit(), work),
    hasCommitted: (mark) => hasCommitted(session, mark).catch(rethrow),
    sql: {
      dialect: 'postgres',
      async withSession(work) {
        try {
          return await work({
            begin: async () => void (await session.run(`BEGIN; ${session.restated('statements')}`)),
            execute: (statement, receive) => executePostgres(session, statement, receive).catch(rethrow),
            commit: () => session.commit().catch(rethrow),
          });
        } catch (error) {
          await session.rollBack();
          throw error;
        }
      },
    },
    close: () => session.close(),
  };
}
