// Writes to MongoDB that a crash or a cut line does not double.
import { randomBytes } from 'node:crypto';
import type * as Mongo from 'mongodb';
import type { Proof } from '../../replicate/receipts.ts';
import { STATE_TABLE } from '../../replicate/source-tables.ts';
import { CommitNotes, InDoubt, type Witness } from '../commit-notes.ts';
import type { Item } from '../item.ts';
import { Postponed, type Step } from '../processor.ts';

const UNAUTHORIZED = 13;

type Receipt = { _id: string; attempt?: string; looks?: number };

function witnessOf(client: Mongo.MongoClient, driver: typeof Mongo): Witness {
  return {
    isCut: (error) =>
      error instanceof driver.MongoNetworkError ||
      (error instanceof driver.MongoError && error.hasErrorLabel('UnknownTransactionCommitResult')) ||
      (error instanceof driver.MongoBulkWriteError && error.errorResponse instanceof driver.MongoNetworkError),
    whyUnknown: ({ refusal = '' }) => refusal,
    async hasCommitted({ receipt, token, mark }) {
      // A write waits for a transaction that has the document.
      const receipts = client.db(mark?.database).collection<Receipt>(STATE_TABLE);
      const found = await receipts.findOneAndUpdate({ _id: receipt }, { $inc: { looks: 1 } });
      return found ? found.attempt === token : undefined;
    },
  };
}

export class MongoOnce extends CommitNotes<null> {
  /** By database and row: why it can take no receipt, or nothing if it can. */
  private readonly refusals = new Map<string, string>();

  constructor(
    private readonly client: Mongo.MongoClient,
    driver: typeof Mongo,
    signal: AbortSignal,
  ) {
    super(witnessOf(client, driver), signal);
  }

  /** For inserts, which `work` must make safe to repeat for the items that it is told have been tried before. */
  async insert(items: Item[], step: Step, work: (tried: Set<number>) => Promise<void>): Promise<void> {
    const ids = items.map(({ id }) => id);
    const tried = new Set((await this.earlier(step, ids)).keys());
    try {
      await this.commit(step, async (_, note) => {
        note({ proof: {}, results: ids.map((id) => [id, null]) });
        await work(tried);
      });
    } catch (error) {
      if (!(error instanceof InDoubt)) throw error;
      await work(new Set(ids)).catch((again: Error) => {
        throw new Postponed(`An insert was cut off, and its items stay queued. ${again.message}`);
      });
    }
    step.vouch();
  }

  /** For an update that would do more if it were repeated. */
  async update(
    item: Item,
    step: Step,
    database: string,
    work: (session?: Mongo.ClientSession) => Promise<unknown>,
  ): Promise<void> {
    const earlier = (await this.earlier(step, [item.id])).get(item.id);
    if (earlier instanceof InDoubt) throw earlier;
    if (earlier !== undefined) return;
    const receipts = this.client.db(database).collection<Receipt>(STATE_TABLE);
    await this.commit(step, async (row, note) => {
      const noteWith = (proof: Proof): void => note({ proof, results: [[item.id, null]] });
      const refusal = this.refusals.get(`${database} ${row}`) ?? (await this.reserve(receipts, row));
      this.refusals.set(`${database} ${row}`, refusal);
      if (refusal) {
        noteWith({ refusal });
        return void (await work());
      }
      const token = randomBytes(12).toString('hex');
      noteWith({ receipt: row, token, mark: { database } });
      await this.client.withSession((session) =>
        session.withTransaction(async () => {
          await work(session);
          await receipts.updateOne({ _id: row }, { $set: { attempt: token } }, { session, upsert: true });
        }),
      );
    });
  }

  private async reserve(receipts: Mongo.Collection<Receipt>, _id: string): Promise<string> {
    const { setName, msg } = await this.client.db('admin').command({ hello: 1 });
    if (!setName && msg !== 'isdbgrid') return 'Only a replica set has the transactions that would tell.';
    try {
      await receipts.updateOne({ _id }, { $inc: { looks: 1 } }, { upsert: true });
      return '';
    } catch (error) {
      if ((error as Mongo.MongoServerError).code !== UNAUTHORIZED) throw error;
      return `The user may not write the collection ${STATE_TABLE}, which would tell.`;
    }
  }
}
