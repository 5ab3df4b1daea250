import type { Database, Opening } from '../database.ts';
import { listReferences, listTables } from './catalog.ts';
import type { PostgresOptions } from './connector.ts';
import { rethrow } from './errors.ts';
import { executePostgres } from './execute.ts';
import { postgresRows } from './read.ts';
import { PostgresSession, TRANSIT_SETTINGS } from './session.ts';
import { postgresTransaction } from './transaction.ts';

const FOR_TRANSIT = Object.entries(TRANSIT_SETTINGS).map(([name, value]) => `SET ${name} = '${value}'`);

export async function openPostgres(opening: Opening<PostgresOptions>): Promise<Database> {
  let session = await PostgresSession.open(opening);
  let prepared: PostgresSession | undefined;

  async function forTransit(): Promise<PostgresSession> {
    // A read that was abandoned half-way has dropped its connection.
    if (session.client.connection.stream.destroyed) {
      await session.close();
      session = await PostgresSession.open(opening);
    }
    if (prepared !== session) await session.run(FOR_TRANSIT.join(';'));
    prepared = session;
    return session;
  }

  return {
    hasSchemas: true,
    ignoresCase: false,
    listTables: () => listTables(session),
    listReferences: () => listReferences(session),
    rowsOf: (table) => postgresRows(forTransit, table),
    transaction: async (work) => postgresTransaction(await forTransit(), work),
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
