// How a later attempt finds out whether a transaction committed. The caller keeps its proof on disk before the commit.
import { randomBytes } from 'node:crypto';
import { Failure } from '../common/failure.ts';
import {
  type Database,
  loadTable,
  type Mark,
  type Rows,
  type SqlAccess,
  type TableName,
  type Transaction,
} from '../connectors/database.ts';
import { decodeRows } from '../connectors/formats/wire.ts';
import { nameIn, tableIn } from '../connectors/loading/spelling.ts';
import { runScript } from '../connectors/script.ts';
import { quoteText } from '../language/sql/literal.ts';
import { stateRows } from './checkpoints.ts';
import { alignedWith, Destination, Listing, storedColumn } from './destination.ts';
import type { Row } from './rows/values.ts';
import { STATE_TABLE } from './source-tables.ts';

/** Plain data. A receipt is a row that commits with the others. With neither it nor a mark, nothing will tell. */
export interface Proof {
  receipt?: string;
  /** For a receipt that is used again: what this commit leaves in it. */
  token?: string;
  mark?: Mark;
  /** Why no receipt could be written. */
  refusal?: string;
}

const isRefusal = (error: unknown): error is Failure =>
  error instanceof Failure && !/connection was lost|^Cannot connect/.test(error.problem);

async function rowOf(stored: Rows, receipt: string): Promise<Row | undefined> {
  const rows = alignedWith(stored, ['id', 'attempt']);
  const where = [{ column: rows.columns[0]?.name ?? '', operator: 'in' as const, values: [receipt] }];
  let found: Row | undefined;
  for await (const batch of (rows.select?.({ where }) ?? rows).read())
    found ??= decodeRows(batch).find(([id]) => id === receipt);
  return found;
}

export class Receipts {
  private readonly table: Destination;
  /** For each reserved receipt, the statement that gives it a token, or only locks it. */
  private readonly updates = new Map<string, (token?: string) => string>();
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

  /** For a caller that commits often, and would rather overwrite one receipt than add and forget many. Comes first. */
  async reserve(receipt: string): Promise<void> {
    if (!this.isWritable || this.updates.has(receipt)) return;
    const stored = (await this.table.stored()) as Rows;
    if (!(await rowOf(stored, receipt)))
      await loadTable(this.database, this.table.load({ rows: stateRows([[receipt, null, null]]), mode: 'insert' }));
    this.updates.set(receipt, await this.updateOf(stored, receipt));
  }

  /** `proofOf` and `sign` in one statement, which holds up no other receipt. It serves until it is overwritten. */
  async overwrite(transaction: Transaction, receipt: string): Promise<Proof> {
    const [statement, token] = [this.updates.get(receipt), `t${randomBytes(12).toString('hex')}`];
    if (statement && (await transaction.sql?.withSession((session) => session.execute(statement(token)))))
      return { receipt, token };
    this.updates.delete(receipt);
    return { mark: await transaction.mark?.(), refusal: this.refusal ?? `Its row in ${STATE_TABLE} had been deleted.` };
  }

  /** Undefined if that cannot be known. */
  async hasCommitted({ receipt, token, mark }: Proof): Promise<boolean | undefined> {
    if (!receipt) return mark && this.database.hasCommitted?.(mark);
    const stored = await this.table.stored();
    // The table was there before the transaction began, so someone has dropped it.
    if (!stored) return undefined;
    // Loads of a table take turns, and so do updates of a row, so this waits for a commit that is still under way.
    if (!token) await this.loadNothing();
    else await runScript(this.database.sql as SqlAccess, (await this.updateOf(stored, receipt))(), () => {});
    const row = await rowOf(stored, receipt);
    return token ? row && row[1] === token : row !== undefined;
  }

  /** Once the outcome is on the caller's disk. A receipt that stays does no harm, so this does not fail. */
  async forget({ receipt }: Proof): Promise<void> {
    if (!receipt) return;
    const load = this.table.load({ rows: stateRows([[receipt]], 1), mode: 'delete' });
    await loadTable(this.database, load).catch(() => {});
  }

  private async updateOf(stored: Rows, receipt: string): Promise<(token?: string) => string> {
    const { database, listing, table } = this.table;
    const { dialect } = database.sql as SqlAccess;
    const name = tableIn(dialect, (await listing.find(database, table)) as TableName);
    const [id, attempt] = ['id', 'attempt'].map((each) => nameIn(dialect, storedColumn(stored, each)?.name ?? each));
    return (token) =>
      `UPDATE ${name} SET ${attempt} = ${token ? quoteText(token) : attempt} WHERE ${id} = ${quoteText(receipt)}`;
  }

  private loadNothing(): Promise<number> {
    return loadTable(this.database, this.table.load({ rows: stateRows([]), mode: 'insert' }));
  }
}

/** As a sentence, for a proof about which `hasCommitted` gave no answer. */
export function whyUnknown({ receipt, mark, refusal }: Proof): string {
  if (receipt) return `The table ${STATE_TABLE}, which would tell, has been dropped or emptied.`;
  if (refusal === undefined)
    return mark ? 'Someone else has written the file since.' : 'Its connector keeps no record of commits.';
  return `${mark ? 'The server has restarted or forgotten since, and it' : 'It'} could write no receipt. ${refusal}`;
}
