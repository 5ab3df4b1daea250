import type { Database, Opening } from '../database.ts';
import { listReferences, listTables } from './catalog.ts';
import type { PostgresOptions } from './connector.ts';
import { explain } from './errors.ts';
import { executePostgres } from './execute.ts';
import { postgresRows } from './read.ts';
import { PostgresSession } from './session.ts';
import { loadPostgres } from './write.ts';

/** A user's own SQL keeps the server's time zone. Rows in transit are spelt the same on every server. */
const TRANSIT_SETTINGS = `
  SET TimeZone = 'UTC'; SET IntervalStyle = 'postgres'; SET array_nulls = on; SET xmloption = content;
  SET synchronize_seqscans = off; SET idle_in_transaction_session_timeout = 0`;

function rethrow(error: unknown): never {
  throw explain(error, 'PostgreSQL says');
}

export async function openPostgres(opening: Opening<PostgresOptions>): Promise<Database> {
  let session = await PostgresSession.open(opening);
  let prepared: PostgresSession | undefined;

  async function forTransit(): Promise<PostgresSession> {
    // A read that was abandoned half-way has dropped its connection.
    if (session.client.connection.stream.destroyed) {
      await session.close();
      session = await PostgresSession.open(opening);
    }
    if (prepared !== session) await session.run(TRANSIT_SETTINGS);
    prepared = session;
    return session;
  }

  return {
    hasSchemas: true,
    ignoresCase: false,
    listTables: () => listTables(session),
    listReferences: () => listReferences(session),
    rowsOf: (table) => postgresRows(forTransit, table),
    load: async (load) => loadPostgres(await forTransit(), load),
    sql: {
      dialect: 'postgres',
      async withSession(work) {
        try {
          return await work({
            begin: async () => void (await session.run('BEGIN')),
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
