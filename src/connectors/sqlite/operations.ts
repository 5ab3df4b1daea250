// What the child process can be asked to do.
import type { Database as Sqlite } from 'better-sqlite3';
import type { ResultBatch } from '../database.ts';
import { describeTable, listReferences, listTables } from './catalog.ts';
import { type Dumped, type DumpRequest, dumpTable } from './dump.ts';
import { executeSqlite } from './execute.ts';
import { type Refusal, TableWriter, type WriteRequest } from './table-writer.ts';

/** Sends part of an answer. With `paced`, it waits until the parent has dealt with it. */
export type Report = (part: Dumped | ResultBatch, paced: boolean) => Promise<void>;

export function operationsOn(sqlite: Sqlite, report: Report) {
  let writer: TableWriter | undefined;
  return {
    listTables: () => listTables(sqlite),
    listReferences: () => listReferences(sqlite),
    describe: (table: string) => describeTable(sqlite, table),
    dump: (request: DumpRequest) => dumpTable(sqlite, request, (dumped) => report(dumped, false)),
    execute: ({ sql, wantsRows }: { sql: string; wantsRows: boolean }) =>
      executeSqlite(sqlite, sql, wantsRows ? (batch) => report(batch, true) : undefined),
    beginLoad(request: WriteRequest): void {
      writer = new TableWriter(sqlite, request);
    },
    addRows(bytes: Buffer): Refusal | undefined {
      // Batches are sent ahead, and those that follow a fault must not be written.
      const current = writer;
      writer = undefined;
      const refusal = current?.add(bytes);
      if (!refusal) writer = current;
      return refusal;
    },
    commitLoad: () => (writer as TableWriter).commit(),
    rollBack(): void {
      if (sqlite.inTransaction) sqlite.exec('ROLLBACK');
    },
  };
}

export type Operations = ReturnType<typeof operationsOn>;

export type Request = { operation: keyof Operations; argument: unknown } | 'next';

export type Reply =
  { part: unknown; paced: boolean } | { result: unknown } | { error: { problem: string; fix?: string; code?: string } };
