import type Database from 'better-sqlite3';
import { codeOf, Failure, messageOf } from '../common/failure.ts';

interface Write {
  work(): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** It is the disk's fault, and not that of the run that was being recorded. */
export class StoreUnwritable extends Failure {}

/** All the writes that are asked for in one turn of the event loop share a transaction, and so one sync. */
export class GroupCommit {
  private waiting: Write[] = [];
  private readonly transaction: Database.Transaction<(writes: Write[]) => unknown[]>;

  constructor(private readonly database: Database.Database) {
    this.transaction = database.transaction((writes: Write[]) => writes.map(({ work }) => work()));
  }

  /** `work` runs later, and runs again if another in its group fails. */
  write<Result>(work: () => Result): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.waiting.push({ work, resolve, reject }) === 1) setImmediate(() => this.flush());
    });
  }

  flush(): void {
    const writes = this.waiting;
    this.waiting = [];
    if (writes.length > 0) this.commit(writes);
  }

  private commit(writes: Write[]): void {
    try {
      const results = this.transaction.immediate(writes);
      for (const [index, { resolve }] of writes.entries()) resolve(results[index]);
    } catch (error) {
      const problem = `The run history in ${this.database.name} cannot be written: ${messageOf(error)}.`;
      const isDisk = codeOf(error)?.startsWith('SQLITE_');
      const failure = isDisk ? new StoreUnwritable(problem, 'Check that its disk has room and can be written.') : error;
      for (const write of writes) {
        if (writes.length > 1 && codeOf(error) !== 'SQLITE_BUSY') this.commit([write]);
        else write.reject(failure);
      }
    }
  }
}
