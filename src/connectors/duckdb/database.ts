import { existsSync } from 'node:fs';
import { Failure } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import { type Database, type Opening, type Rows, sourceLabel, type TableEntry } from '../database.ts';
import { databasePath } from '../local-path.ts';
import { listReferences, listTables, qualifiedSchema } from './catalog.ts';
import { executeDuckdb } from './execute.ts';
import { describeQuery, relationRows } from './export.ts';
import { describeTable } from './known-tables.ts';
import { type DuckdbWork, inFile } from './session.ts';
import { closeIfUnused } from './shared-files.ts';
import { duckdbTransaction } from './transaction.ts';

/** The file is held only while statements run, so that other processes get their turn. */
export async function openDuckdb(opening: Opening): Promise<Database> {
  const { access, context } = opening;
  const path = databasePath(opening);
  const reading = <T>(work: DuckdbWork<T>) => inFile(path, 'read', context, work);

  const rowsOf = (entry: TableEntry): Promise<Rows> =>
    reading(async (session) => {
      const label = sourceLabel(entry);
      const table = await describeTable(session, entry);
      if (!table) throw new Failure(`The table "${label}" was dropped before it could be read.`);
      const from = `${await qualifiedSchema(session, entry)}.${quoteName(entry.name)}`;
      const columns = await describeQuery(session, `SELECT * FROM ${from}`);
      const { key, estimatedCount } = table;
      return relationRows(
        { label, columns, key, estimatedCount, from, standsAlone: false, withSession: reading },
        context,
      );
    });

  return {
    hasSchemas: true,
    ignoresCase: true,
    takesOneWriter: true,
    awaitsAllRows: async () => true,
    listTables: async () => (existsSync(path) ? reading(listTables) : []),
    listReferences: async () => (existsSync(path) ? reading(listReferences) : []),
    async rowsOf(entry) {
      const rows = await rowsOf(entry);
      return (entry.arraysAsJson && rows.nestedAsJson?.()) || rows;
    },
    async rowsOfQuery(query, label) {
      const from = `(${query}\n)`;
      const columns = await reading((session) => describeQuery(session, `SELECT * FROM ${from}`));
      return relationRows({ label, columns, key: [], from, standsAlone: false, withSession: reading }, context);
    },
    transaction: (work) => duckdbTransaction(path, context, work),
    sql: {
      dialect: 'duckdb',
      withSession: (work) =>
        inFile(path, access, context, (session) =>
          work({
            begin: async () => void (await session.run('BEGIN')),
            commit: () => session.commit(),
            execute: (statement, receive) => executeDuckdb(session, statement, receive),
          }),
        ),
    },
    async close() {
      if (!context.handsOn?.()) closeIfUnused(path);
    },
  };
}
