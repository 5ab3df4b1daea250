// How a later attempt finds out whether a transaction committed. The caller keeps its proof on disk before the commit.
import { randomBytes } from 'node:crypto';
import { Failure } from '../common/failure.ts';
import { type Database, loadTable, type Mark, type TableName, type Transaction } from '../connectors/database.ts';
import { decodeRows } from '../connectors/formats/wire.ts';
import { stateRows } from './checkpoints.ts';
import { alignedWith, Destination, Listing } from './destination.ts';
import { STATE_TABLE } from './source-tables.ts';

/** Plain data. A receipt is a row that commits with the others. With neither it nor a mark, nothing will tell. */
export interface Proof {
  receipt?: string;
  mark?: Mark;
  /** Why no receipt could be written. */
  refusal?: string;
}

const isRefusal = (error: unknown): error is Failure =>
  error instanceof Failure && !/connection was lost|^Cannot connect/.test(error.problem);

export class Receipts {
  private readonly table: Destination;
  private isWritable = false;
  private refusal: string | undefined;

  /** Enough to ask about a proof. To make one, use `of`. */
  constructor(private readonly database: Database) {
    this.table = new Destination(database, new Listing(), { name: STATE_TABLE }, { altersSchema: false });
  }

  /** Before the transaction, as PostgreSQL may refuse to make and fill a table after a user's own statements. */
  static async of(database: Database): Promise<Receipts> {
    const receipts = new Receipts(database);
    const { listing, table } = receipts.table;
    if (!database.sql) return receipts;
    try {
      await database.checkWritable?.(table);
      if (!(await listing.find(database, table))) await receipts.loadNothing();
      receipts.isWritable = true;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      receipts.refusal = error.problem;
    }
    return receipts;
  }

  /** After the last load. Where the tables are files, each has a proof of its own. */
  async proofOf(transaction: Transaction, table?: TableName): Promise<Proof> {
    if (this.isWritable) return { receipt: `receipt ${randomBytes(12).toString('hex')}` };
    return { mark: await transaction.mark?.(table), refusal: this.refusal };
  }

  /** The last thing that a transaction does, as it holds up other writers of receipts until its end. */
  async sign(transaction: Transaction, { receipt }: Proof): Promise<void> {
    if (receipt) await transaction.load(this.table.load({ rows: stateRows([[receipt, null, null]]), mode: 'insert' }));
  }

  /** Undefined if that cannot be known. */
  async hasCommitted({ receipt, mark }: Proof): Promise<boolean | undefined> {
    if (!receipt) return mark && this.database.hasCommitted?.(mark);
    const stored = await this.table.stored();
    // The table was there before the transaction began, so someone has dropped it.
    if (!stored) return undefined;
    // Loads of a table take turns, so this one waits for a commit that is still under way.
    await this.loadNothing();
    const ids = alignedWith(stored, ['id']);
    const where = [{ column: ids.columns[0]?.name ?? '', operator: 'in' as const, values: [receipt] }];
    let isThere = false;
    for await (const batch of (ids.select?.({ where }) ?? ids).read())
      isThere ||= decodeRows(batch).some(([id]) => id === receipt);
    return isThere;
  }

  /** Once the outcome is on the caller's disk. A receipt that stays does no harm, so this does not fail. */
  async forget({ receipt }: Proof): Promise<void> {
    if (!receipt) return;
    const load = this.table.load({ rows: stateRows([[receipt]], 1), mode: 'delete' });
    await loadTable(this.database, load).catch(() => {});
  }

  private loadNothing(): Promise<number> {
    return loadTable(this.database, this.table.load({ rows: stateRows([]), mode: 'insert' }));
  }
}

/** As a sentence, for a proof about which `hasCommitted` gave no answer. */
export function whyUnknown({ receipt, mark, refusal }: Proof): string {
  if (receipt) return `The table ${STATE_TABLE}, which would tell, has been dropped.`;
  if (refusal === undefined)
    return mark ? 'Someone else has written the file since.' : 'Its connector keeps no record of commits.';
  return `${mark ? 'The server has restarted or forgotten since, and it' : 'It'} could write no receipt. ${refusal}`;
}
