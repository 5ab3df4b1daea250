// Transactions of which a later try can find out whether they have committed.
import { Failure } from '../../common/failure.ts';
import type { SqlAccess, SqlSession, Transaction } from '../../connectors/database.ts';
import { Receipts, whyUnknown } from '../../replicate/receipts.ts';
import { CommitNotes, type Results, type Witness } from '../commit-notes.ts';
import type { ServiceContext, Step } from '../processor.ts';
import { type Connection, isCut, Pool } from './pool.ts';

export type Transact<Result> = (work: (transaction: Transaction) => Promise<Results<Result>>) => Promise<void>;

const NO_TRANSACTION = { refusal: 'The statement cannot be part of a transaction.' };
/** A transaction that has begun would ignore these. */
const SETS_UP = /^(PRAGMA\b|(BEGIN|START)\b.*\b(ISOLATION|READ)\b)/is;
const REFUSED_IN_TRANSACTION =
  /(inside|within|in) a (multi-statement |user )?transaction|invalid transaction termination|shares? its transaction|other write transactions/i;

function refusingSetUp({ dialect, withSession }: SqlAccess): SqlAccess {
  const execute =
    (session: SqlSession): SqlSession['execute'] =>
    async (statement, receive) => {
      if (SETS_UP.test(statement)) throw new Failure('It has no effect inside a transaction.');
      return session.execute(statement, receive);
    };
  return { dialect, withSession: (work) => withSession((session) => work({ ...session, execute: execute(session) })) };
}

function witnessOf(connection: string, context: ServiceContext): Witness {
  // The session of a machine that has died may still hold the receipt's lock.
  const pool = new Pool(connection, 'write', Object.create(context, { followsCrash: { value: true } }));
  return {
    isCut,
    whyUnknown,
    hasCommitted: (proof) => pool.use(({ database }) => new Receipts(database).hasCommitted(proof)).finally(pool.close),
  };
}

export class Once<Result> extends CommitNotes<Result> {
  private readonly receipts = new WeakMap<Connection, Receipts>();

  constructor(
    connection: string,
    private readonly pool: Pick<Pool, 'use'>,
    context: ServiceContext,
  ) {
    super(witnessOf(connection, context), context.signal);
  }

  /** `work` is given a connection, and a way to run one transaction on it. */
  write(step: Step, work: (connection: Connection, transact: Transact<Result>) => Promise<void>): Promise<void> {
    return this.commit(step, (row, note) =>
      this.pool.use(async (connection) => {
        const receipts = this.receipts.get(connection) ?? (await Receipts.of(connection.database));
        this.receipts.set(connection, receipts);
        await receipts.reserve(row);
        await work(connection, (inside) =>
          connection.database.transaction(async (transaction) => {
            const results = await inside(transaction);
            note({ results, proof: await receipts.overwrite(transaction, row) });
          }),
        );
      }),
    );
  }

  /** A user's statements. With `lone`, they are one script, which runs by itself if no transaction allows it. */
  async run(step: Step, work: (sql: SqlAccess) => Promise<Results<Result>>, lone?: Results<Result>): Promise<void> {
    try {
      const inside = ({ sql }: Transaction) => work(lone ? refusingSetUp(sql as SqlAccess) : (sql as SqlAccess));
      await this.write(step, (_, transact) => transact(inside));
    } catch (error) {
      if (!lone || !(error instanceof Failure) || !REFUSED_IN_TRANSACTION.test(error.problem)) throw error;
      await this.commit(step, (_, note) =>
        this.pool.use(async ({ sql }) => {
          note({ results: lone, proof: NO_TRANSACTION });
          await work(sql);
        }),
      );
    }
  }
}
