// What the child process can be asked to do.
import type { Database as Sqlite } from 'better-sqlite3';
import type { ResultBatch } from '../database.ts';
import type { RowFailure } from '../loading/fit.ts';
import { describeTable, listReferences, listTables, rowidSpan } from './catalog.ts';
import { type Dumped, type DumpRequest, dumpTable } from './dump.ts';
import { executeSqlite } from './execute.ts';
import { type Parcel, unpack } from './parcels.ts';
import { isReferenced, watchReferences } from './references.ts';
import { dropKeyIndexes } from './row-statements.ts';
import { type Refusal, TableWriter, type WriteRequest } from './table-writer.ts';

/** Sends part of an answer. With `paced`, it waits until the parent has dealt with it. */
export type Report = (part: Dumped | ResultBatch | number, paced: boolean) => Promise<void>;

export function operationsOn(sqlite: Sqlite, report: Report) {
  let writer: TableWriter | undefined;
  let checkReferences = () => {};
  return {
    isReferenced: (table: string) => isReferenced(sqlite, table),
    listTables: () => listTables(sqlite),
    listReferences: () => listReferences(sqlite),
    describe: (table: string) => describeTable(sqlite, table),
    rowidSpan: (table: string) => rowidSpan(sqlite, table),
    /** Differs once another connection has committed. */
    dataVersion: () => sqlite.pragma('data_version', { simple: true }),
    dump: (request: DumpRequest) => dumpTable(sqlite, request, (dumped) => report(dumped, false)),
    execute: ({ sql, wantsRows }: { sql: string; wantsRows: boolean }) =>
      executeSqlite(sqlite, sql, wantsRows ? (batch) => report(batch, true) : undefined),
    async executeAll(statements: string[]): Promise<number> {
      let changed = 0;
      for (const [index, sql] of statements.entries()) {
        changed += await executeSqlite(sqlite, sql, undefined).catch(async (error: unknown) => {
          await report(index, true);
          throw error;
        });
      }
      return changed;
    },
    /** A table that is all that a transaction touches is `refilled` with foreign keys off, and checked at the end. */
    begin({ refilled }: { refilled?: string }): void {
      sqlite.exec(`PRAGMA foreign_keys = ${refilled === undefined}; BEGIN IMMEDIATE`);
      checkReferences = watchReferences(sqlite, refilled);
    },
    beginLoad(request: WriteRequest): void {
      // Outside the transaction, each row would be committed by itself.
      if (!sqlite.inTransaction) throw new Error('the transaction has ended');
      sqlite.exec('SAVEPOINT load');
      writer = new TableWriter(sqlite, request);
    },
    addRows(parcel: Parcel): Refusal | undefined {
      // Batches are sent ahead, and those that follow a fault must not be written.
      const current = writer;
      writer = undefined;
      const refusal = current?.add(unpack(parcel));
      if (!refusal) writer = current;
      return refusal;
    },
    endLoad(): number {
      const written = (writer as TableWriter).finish();
      sqlite.exec('RELEASE load');
      return written;
    },
    undoLoad: () => void sqlite.exec('ROLLBACK TO load; RELEASE load'),
    check: () => checkReferences(),
    commit(): void {
      checkReferences();
      dropKeyIndexes(sqlite);
      sqlite.exec('COMMIT; PRAGMA foreign_keys = ON');
    },
    rollBack(): void {
      if (sqlite.inTransaction) sqlite.exec('ROLLBACK');
      sqlite.exec('PRAGMA foreign_keys = ON');
    },
  };
}

export type Operations = ReturnType<typeof operationsOn>;

export type Opened = { path: string; access: 'read' | 'write'; tag: string };

/** Neither `open` nor `next` has a reply. That of `close` is whether the process is fit for another connection. */
export type Request = { open: Opened } | { operation: keyof Operations; argument: unknown } | 'next' | 'close';

export type Reply =
  | { part: unknown; paced: boolean }
  | { result: unknown }
  | { error: { problem: string; fix?: string; code?: string; fault?: RowFailure['fault'] } };
