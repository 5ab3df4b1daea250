// One transaction for all that a session changes through one connection.
import { Failure } from '../../common/failure.ts';
import { openDatabase } from '../../connectors/connect.ts';
import type { ConnectionSettings, WorkContext } from '../../connectors/connector.ts';
import type { Database, TableName, Transaction } from '../../connectors/database.ts';
import { Receipts } from '../../replicate/receipts.ts';
import { inStep } from '../failure.ts';
import type { Tally } from '../tally.ts';
import type { Ledger } from './ledger.ts';
import type { Part } from './note.ts';
import type { Pending } from './pending.ts';

export interface Delivery {
  /** The table or file, for messages. */
  label: string;
  /** Whether making it twice does no harm. */
  isRepeatable?: boolean;
  /** Whether it may use up the rows that the session read, and so comes after all that keeps them. */
  isLast?: boolean;
  /** Before the transaction. */
  locate?(database: Database): Promise<TableName>;
  write(transaction: Transaction): Promise<void>;
}

interface Held {
  transaction: Transaction;
  end(commits: boolean): Promise<void>;
}

/** Does the work and leaves the transaction open, since the order of commits is not that in which locks are taken. */
function hold(database: Database, work: (transaction: Transaction) => Promise<void>): Promise<Held> {
  return new Promise((resolve, reject) => {
    const ended = database.transaction(async (transaction) => {
      await work(transaction);
      await new Promise<void>((commit, rollBack) => {
        function end(commits: boolean): Promise<void> {
          if (commits) commit();
          else rollBack(new Failure('It was rolled back.'));
          return ended;
        }
        resolve({ transaction, end });
      });
    });
    ended.catch(reject);
  });
}

export class Destination {
  readonly entries: { part: Part; delivery: Delivery; table?: TableName }[] = [];
  private database: Database | undefined;
  private held: Held | undefined;

  constructor(
    private readonly settings: ConnectionSettings,
    private readonly ledger: Ledger,
  ) {}

  get isLast(): boolean {
    return this.entries.some(({ delivery }) => delivery.isLast);
  }

  /** Whether its parts commit all or none. Files do not. */
  get isAtomic(): boolean {
    return this.entries.length === 1 || this.database?.sql !== undefined;
  }

  /** @param wasRead Whether the session has read from it, so that a second time may give other rows. */
  async write(wasRead: boolean, tally: Tally, context: WorkContext): Promise<Pending> {
    const entries = this.entries.toSorted(
      (one, other) => Number(!!one.delivery.isLast) - Number(!!other.delivery.isLast),
    );
    const parts = entries.map(({ part }) => part);
    const isRepeatable = !wasRead && entries.every(({ delivery }) => delivery.isRepeatable);
    for (const part of parts) Object.assign(part, { isRepeatable, wasRead });

    context.signal.throwIfAborted();
    const database = await openDatabase(this.settings, 'write', context);
    this.database = database;
    const receipts = isRepeatable ? new Receipts(database) : await Receipts.of(database);
    for (const entry of entries)
      entry.table = await inStep(entry.part.step, async () => entry.delivery.locate?.(database));
    this.held = await hold(database, async (transaction) => {
      for (const { part, delivery } of entries)
        part.counts = await tally.during(() => inStep(part.step, () => delivery.write(transaction)));
    });
    const { transaction, end } = this.held;
    if (!isRepeatable) transaction.beforeRedo?.(() => this.refuseRival());

    let whole: Part['proof'];
    return {
      parts,
      async prove() {
        if (database.sql) whole = await receipts.proofOf(transaction);
        for (const { part, table } of entries) part.proof = whole ?? (await receipts.proofOf(transaction, table));
      },
      async commit() {
        await receipts.sign(transaction, whole ?? {});
        await end(true);
      },
      forget: () => receipts.forget(whole ?? {}),
    };
  }

  async check(): Promise<void> {
    await this.held?.transaction.check();
  }

  /** Rolls back, unless it has committed. */
  async close(): Promise<void> {
    await this.held?.end(false).catch(() => {});
    await this.database?.close();
  }

  /** The writer that came first to a file may be another attempt at this session. */
  private async refuseRival(): Promise<void> {
    if (!this.ledger.followsDoubt) return this.ledger.leave();
    throw new Failure(
      `A file of "${this.settings.name}" changed while it was being written, perhaps by an earlier attempt's last request.`,
      'Resume the run, which finds that out.',
    );
  }
}
