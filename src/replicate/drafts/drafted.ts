// A large load goes into a draft, a piece at a time or a range on each machine, and shows only when it is whole.
import type { Load } from '../../connectors/database.ts';
import type { Drafts } from '../../connectors/drafts.ts';
import { RowFailure } from '../../connectors/loading/fit.ts';
import { commit, type Finish } from '../commit.ts';
import type { Step } from '../destination.ts';
import { hashOf, isLarge, type Work } from '../work.ts';
import { NeedsOnePiece } from './cutter.ts';
import { Ledger } from './ledger.ts';
import { loadInPieces } from './pieces.ts';
import { loadInParts } from './spread-ranges.ts';

export interface Drafting {
  work: Work;
  step: Step;
  load: Load;
  ledger: Ledger;
  /** Differs if the rows in the draft would not suit the load. */
  signature: string;
  finish?: Finish;
}

/** Gives false if the load is still to be done. */
async function loadDrafted(work: Work, drafts: Drafts, step: Step, finish?: Finish): Promise<boolean> {
  const { destination, job, division } = work;
  const [load, ledger] = [destination.load(step), new Ledger(destination)];
  const plan = await drafts.plan(load);
  const spreads = division?.isSpread === true;
  if (!plan || !(plan.isFree || spreads || job.plan.commitEvery)) return false;
  const signature = hashOf([plan.layout, load.rows.columns, load.rows.key, load.declaredKey]);
  try {
    await (spreads ? loadInParts : loadInPieces)({ work, step, load, ledger, signature, finish });
    return true;
  } catch (error) {
    // Only a load in one piece can say which row is at fault, or make a column that suits it.
    if (!(error instanceof RowFailure || error instanceof NeedsOnePiece)) throw error;
    await ledger.discard();
    return false;
  }
}

/** As `commit`, and to readers the same. A load that is cut off leaves its draft for the next. */
export async function commitResumably(work: Work, steps: Step[], finish?: Finish): Promise<void> {
  const { destination, job } = work;
  const { drafts } = destination.database;
  const [step] = steps;
  if (!drafts || !step) return commit(work, steps, finish);
  const { commitEvery } = job.plan;
  const isLong = commitEvery ? (step.rows.estimatedCount ?? Infinity) > commitEvery : isLarge(step.rows);
  const ledger = new Ledger(destination);
  const wasLeft = await ledger.wasLeft();
  const mayDraft = (isLong || work.division?.isSpread) && steps.length === 1;
  if (!mayDraft && !wasLeft) return commit(work, steps, finish);
  await drafts.holding(destination.table, async () => {
    if (mayDraft && (await loadDrafted(work, drafts, step, finish))) return;
    if (wasLeft) await ledger.discard();
    await commit(work, steps, finish);
  });
}
