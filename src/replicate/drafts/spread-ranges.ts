// Fills a draft from many machines. Each key range has a ticket in the ledger, which goes in the commit that adds the
// range's rows. So a range that is run twice, or for an attempt that has been superseded, adds nothing.
import { randomBytes } from 'node:crypto';
import { Failure, messageOf } from '../../common/failure.ts';
import type { Spread } from '../../connectors/connector.ts';
import type { LossyChange, Rows } from '../../connectors/database.ts';
import { type KeyRange, type KeyRanges, rangesBetween } from '../../connectors/key-ranges.ts';
import type { Step } from '../destination.ts';
import { keyOfJob, type RangePart, tagOfPart } from '../parts.ts';
import { showProgress } from '../progress.ts';
import { Spool } from '../rows/spool.ts';
import { hashOf, isLarge, type Work } from '../work.ts';
import { NeedsOnePiece } from './cutter.ts';
import type { Drafting } from './drafted.ts';
import { Ledger } from './ledger.ts';
import { publish } from './pieces.ts';

/** Key values stay here, and out of the parts, which the cluster records. */
interface Ticket extends KeyRange {
  snapshot: string;
  /** A hash of the columns, as the coordinator saw them. */
  shape: string;
}

interface Receipt {
  rows: number;
  losses: LossyChange[];
}

const MOST_RANGES = 32;
const LEAST_RANGE_ROWS = 50_000;

/** Whether the table's ranges go to other machines, if it has a draft. */
export function spreadsRanges({ context, sharing }: Work, table: Rows): boolean {
  const readers = sharing?.parallel ?? context.spread?.slots ?? 1;
  return !!context.spread && !!sharing?.maySpread && readers > 1 && !!table.ranges?.shared && isLarge(table);
}

async function runRanges({ work, load }: Drafting, tickets: string[]): Promise<void> {
  const { context, job } = work;
  const failed = new AbortController();
  const signal = AbortSignal.any([context.signal, failed.signal]);
  let rows = 0;
  await Promise.all(
    tickets.map(async (ticket, index) => {
      const part: RangePart = { kind: 'range', tag: tagOfPart(context, [job.id, index]), job: keyOfJob(job), ticket };
      try {
        const added = (await (context.spread as Spread).run(part, signal)) as number;
        rows += added;
        showProgress(work, rows, load.rows.estimatedCount);
      } catch (error) {
        failed.abort(error);
      }
    }),
  );
  context.signal.throwIfAborted();
  if (!failed.signal.aborted) return;
  context.log(
    `${work.destination.label} is loaded on one worker, as a range failed: ${messageOf(failed.signal.reason)}`,
  );
  throw new NeedsOnePiece();
}

export async function loadInParts(drafting: Drafting): Promise<void> {
  const { work, load, ledger } = drafting;
  const { destination, context, sharing, tally } = work;
  const { database } = destination;
  const ranges = work.division?.ranges as Required<KeyRanges>;
  const wanted = Math.min(sharing?.parallel ?? context.spread?.slots ?? 1, MOST_RANGES);
  const bounds = await ranges.bounds(Math.min(wanted, Math.floor((load.rows.estimatedCount ?? 0) / LEAST_RANGE_ROWS)));
  const attempt = `t${randomBytes(8).toString('hex')}`;
  const shape = hashOf(load.rows.columns);
  await ledger.discard();
  await ranges.shared.holding(async (snapshot) => {
    const tickets = rangesBetween(bounds).map((range, index): [string, Ticket] => [
      `${attempt}_${index}`,
      { ...range, snapshot, shape },
    ]);
    await database.transaction(async (transaction) => {
      await transaction.load({ ...load, draft: { adds: new Spool(work).as(load.rows) } });
      await ledger.write(transaction, tickets);
    });
    await runRanges(
      drafting,
      tickets.map(([id]) => id),
    );
  });
  const entries = await ledger.read<Receipt>();
  const receipts = rangesBetween(bounds).map((_, index) => entries.get(receiptFor(`${attempt}_${index}`)));
  if (!receipts.every((receipt) => receipt !== undefined))
    throw new Failure(`The draft of "${destination.label}" was removed during its load.`, 'Run again.');
  tally.rowsRead = receipts.reduce((sum, { rows }) => sum + rows, 0);
  tally.losses = receipts.flatMap(({ losses }) => losses);
  await database.transaction((transaction) => publish(drafting, transaction, tally.rowsRead));
  await ledger.discard();
}

const receiptFor = (ticket: string): string => `${ticket}_done`;

/** `stepOf` gives the load as the coordinator made it, for this reading of its table. Gives the number of rows added. */
export async function loadRange(
  work: Work,
  ticket: string,
  stepOf: (divide: (table: Rows) => Promise<Rows>) => Promise<Step>,
): Promise<number> {
  const { destination, tally } = work;
  const ledger = new Ledger(destination);
  const range = (await ledger.read<Ticket>()).get(ticket);
  if (!range) return 0;
  const altered = new Failure(`The source of "${destination.label}" was altered during its load.`);
  const load = destination.load(
    await stepOf(async (table) => table.ranges?.shared?.one(range.snapshot, range) ?? Promise.reject(altered)),
  );
  if (hashOf(load.rows.columns) !== range.shape) throw altered;
  try {
    return await destination.database.transaction(async (transaction) => {
      const rows = await transaction.load({ ...load, draft: { adds: load.rows } });
      if (!(await ledger.remove(transaction, ticket))) throw new Failure('The range has been loaded already.');
      await ledger.write(transaction, [[receiptFor(ticket), { rows, losses: tally.losses } satisfies Receipt]]);
      return rows;
    });
  } catch (error) {
    // Another try at the range may have got there first, and its rows have been in the way of these.
    if ((await ledger.read()).has(ticket)) throw error;
    return 0;
  }
}
