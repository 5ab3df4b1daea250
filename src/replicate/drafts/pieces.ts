// Fills a draft a piece at a time. A snapshot ends with its process, so a later attempt reads the source anew, and
// keeps the pieces only if they are, byte for byte, how its own reading begins.

import { grouped } from '../../common/count.ts';
import type { Transaction } from '../../connectors/database.ts';
import { runSteps } from '../commit.ts';
import type { Work } from '../work.ts';
import { Cutter, type Piece } from './cutter.ts';
import type { Drafting } from './drafted.ts';
import { Ledger } from './ledger.ts';

interface Entry extends Piece {
  signature: string;
  /** Of the key ranges that were read side by side. */
  bounds?: string[];
}

/** A shorter load commits once. A longer one loses this much to a crash, or a twentieth of its time. */
const LEAST_PIECE_MS = 10_000;
const SHARES_OF_TIME = 20;

async function entriesOf(ledger: Ledger): Promise<Entry[]> {
  const entries = await ledger.read<Entry>();
  return Array.from(entries, (_, index) => entries.get(String(index))).filter((entry) => entry !== undefined);
}

/** The bounds of the key ranges in which a load that was cut off read its source. */
export async function earlierBounds({ destination }: Work): Promise<string[] | undefined> {
  const ledger = new Ledger(destination);
  const [first] = (await ledger.wasLeft()) ? await entriesOf(ledger) : [];
  return first && (first.bounds ?? []);
}

/** Gives the pieces that hold, and a reading that stands at their end. */
async function findStart({ work, load, ledger, signature }: Drafting): Promise<[Piece[], Cutter]> {
  const { context, destination } = work;
  const earlier = await entriesOf(ledger);
  if (earlier.length > 0) {
    const cutter = new Cutter(load.rows);
    let holds = earlier.every((entry) => entry.signature === signature) && !(await ledger.hasLostRows());
    for (const piece of earlier) holds &&= await cutter.skip(piece);
    if (holds) {
      context.log(
        `${destination.label} goes on after the ${grouped(rowsIn(earlier))} rows that an earlier load wrote.`,
      );
      return [earlier, cutter];
    }
    await cutter.close();
    context.log(`${destination.label} is loaded from its start, as the rows that an earlier load wrote have changed.`);
  }
  await ledger.discard();
  return [[], new Cutter(load.rows)];
}

const rowsIn = (pieces: Piece[]): number => pieces.reduce((sum, { rows }) => sum + rows, 0);

export async function loadInPieces(drafting: Drafting): Promise<void> {
  const { work, load, ledger, signature } = drafting;
  const { database } = work.destination;
  const { commitEvery } = work.job.plan;
  const [pieces, cutter] = await findStart(drafting);
  const started = performance.now();
  let hasLedger = pieces.length > 0;
  let isPublished = false;
  try {
    while (!isPublished) {
      const now = performance.now();
      const due = now + Math.max(LEAST_PIECE_MS, (now - started) / SHARES_OF_TIME);
      await database.transaction(async (transaction) => {
        if (!cutter.isAtEnd) {
          const { rows, piece } = cutter.next((count) =>
            commitEvery ? count >= commitEvery : performance.now() >= due,
          );
          await transaction.load({ ...load, draft: { adds: rows } });
          const id = String(pieces.push(piece) - 1);
          hasLedger ||= !cutter.isAtEnd;
          if (hasLedger)
            return ledger.write(transaction, [[id, { ...piece, signature, bounds: work.division?.bounds }]]);
        }
        await publish(drafting, transaction, rowsIn(pieces));
        isPublished = true;
      });
    }
  } finally {
    await cutter.close();
  }
  if (hasLedger) await ledger.discard();
}

export async function publish({ work, step, finish }: Drafting, transaction: Transaction, count: number) {
  await runSteps(work, transaction, [{ ...step, draft: { publishes: count } }]);
  await finish?.(transaction);
  await work.context.spread?.confirm?.();
}
