// A row that commits with a session's own, by which a later attempt knows that they are there. A task has one.
import { Failure } from '../../common/failure.ts';
import { type Database, loadTable, type Transaction } from '../../connectors/database.ts';
import { decodeRows } from '../../connectors/formats/wire.ts';
import { shortHash } from '../../connectors/servers/transaction.ts';
import { stateRows } from '../../replicate/checkpoints.ts';
import { alignedWith, Destination, Listing } from '../../replicate/destination.ts';
import { STATE_TABLE } from '../../replicate/source-tables.ts';

export class Receipt {
  private readonly table: Destination;
  private readonly row: [id: string, run: string];

  /** @param task Names the session and its destination, in every run. @param tag Names them in this run. */
  constructor(database: Database, task: string, tag: string) {
    this.table = new Destination(database, new Listing(), { name: STATE_TABLE }, { altersSchema: false });
    this.row = [`session ${shortHash(task)}`, `t${shortHash(tag)}`];
  }

  /** Gives whether it can be written. A user who may only write the targets goes without. */
  async prepare(): Promise<boolean> {
    const { database, listing, table } = this.table;
    try {
      await database.checkWritable?.(table);
      // PostgreSQL may refuse to make and fill a table after a user's own statements.
      if (!(await listing.find(database, table))) await this.loadNothing();
      return true;
    } catch (error) {
      if (error instanceof Failure && !/connection was lost|^Cannot connect/.test(error.problem)) return false;
      throw error;
    }
  }

  async write(transaction: Transaction): Promise<void> {
    await transaction.load(this.table.load({ rows: stateRows([[...this.row, null]]), mode: 'upsert' }));
  }

  async isThere(): Promise<boolean> {
    // Loads of a table take turns, so this one waits for a commit that is still under way.
    await this.loadNothing();
    const stored = await this.table.stored();
    for await (const batch of stored ? alignedWith(stored, ['id', 'attempt']).read() : []) {
      if (decodeRows(batch).some(([id, run]) => id === this.row[0] && run === this.row[1])) return true;
    }
    return false;
  }

  private loadNothing(): Promise<number> {
    return loadTable(this.table.database, this.table.load({ rows: stateRows([]), mode: 'insert' }));
  }
}
