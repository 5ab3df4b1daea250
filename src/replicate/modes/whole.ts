// Loads that read the whole source, and commit once.
import { availableParallelism } from 'node:os';
import type { Rows } from '../../connectors/database.ts';
import { RowFailure } from '../../connectors/loading/fit.ts';
import { checkpointsOf } from '../claim.ts';
import { commit } from '../commit.ts';
import type { Step } from '../destination.ts';
import { commitResumably } from '../drafts/drafted.ts';
import { earlierBounds } from '../drafts/pieces.ts';
import { spreadsRanges } from '../drafts/spread-ranges.ts';
import { jobRows } from '../job-rows.ts';
import { keyOf, needsKey } from '../keys.ts';
import type { Deletes, TablePlan } from '../plan.ts';
import { counted, showProgress } from '../progress.ts';
import { Spool, spooled } from '../rows/spool.ts';
import { columnNamed } from '../shape.ts';
import { isLarge, type Work } from '../work.ts';
import { alive, vanished } from './deletes.ts';

const MOST_RANGES = 4;

/** Merges every row, and deals with those that the source no longer has. */
export async function mergeSteps(work: Work, read: Rows, deletes: Deletes): Promise<Step[]> {
  const stored = await work.destination.stored();
  const key = keyOf(work, read, stored);
  if (key.length === 0) throw needsKey(read.label, `"deletes: ${deletes}"`);
  // One reading serves both, or a row that came or went between two would be judged wrongly.
  const rows = stored && deletes !== 'skip' ? (await spooled(read.read(), work)).as(read) : read;
  const gone = stored ? await vanished(work, rows, stored, key, deletes) : [];
  return [...gone, { rows: alive(rows, deletes), mode: 'merge', declaredKey: key }];
}

/** A source that names no columns has no rows, and so can only empty a table. */
async function loadNothing(work: Work, replaces: boolean): Promise<void> {
  const stored = replaces ? await work.destination.stored() : undefined;
  if (stored) await commit(work, [{ rows: new Spool(work).as(stored), mode: 'replace' }]);
}

const replacesRows = ({ mode, deletes = 'hard', reloads }: TablePlan): boolean =>
  !!reloads || (mode === 'full' && deletes === 'hard');

/** Whether no row of the destination need be looked at first. */
const isPlain = (plan: TablePlan): boolean =>
  replacesRows(plan) || (plan.mode === 'merge' && (plan.deletes ?? 'skip') === 'skip');

export function plainStep({ job: { plan } }: Work, rows: Rows): Step {
  const declaredKey = plan.key?.map((name) => columnNamed(rows, name).name);
  return { rows: alive(rows, plan.deletes), mode: replacesRows(plan) ? 'replace' : 'merge', declaredKey };
}

async function loadOnce(work: Work, divide?: (table: Rows) => Promise<Rows>): Promise<void> {
  const { job, tally } = work;
  const { rows: read } = await jobRows(work, { divide });
  if (read.columns.length === 0) return loadNothing(work, replacesRows(job.plan));
  let rowsRead: number | undefined;
  const rows = counted(read, (count) => {
    rowsRead = count;
    showProgress(work, count, read.estimatedCount);
  });
  const steps = isPlain(job.plan) ? [plainStep(work, rows)] : await mergeSteps(work, rows, job.plan.deletes ?? 'skip');
  await (divide ? commitResumably : commit)(work, steps);
  // A destination that takes a shortcut reads the rows by itself, from a file that knows their number.
  tally.rowsRead ||= rowsRead ?? read.estimatedCount ?? tally.rowsWritten;
}

/** Rows that are read in ranges are out of order, which a text file would show and a repeated key would feel. */
export async function divided(work: Work, table: Rows): Promise<Rows> {
  const { job, destination, sharing } = work;
  const { ranges } = table;
  if (!ranges || !sharing || job.plan.key || !isLarge(table)) return table;
  const waits = await destination.database.awaitsAllRows?.(destination.table);
  if (!waits && !destination.database.sql) return table;
  // A destination that writes as the rows come needs half of the cores.
  const readers = sharing.parallel ?? Math.min(MOST_RANGES, availableParallelism() / (waits ? 1 : 2));
  const count = Math.floor(readers / sharing.workers);
  const bounds = (await earlierBounds(work)) ?? (count > 1 ? await ranges.bounds(count) : []);
  const isSpread = isPlain(job.plan) && spreadsRanges(work, table);
  if (isSpread || bounds.length > 0) work.division = { ranges, bounds, isSpread };
  return bounds.length > 0 ? ranges.all(bounds) : table;
}

export async function loadWhole(work: Work): Promise<void> {
  const { plan, destination } = work.job;
  if ((plan.mode === 'full' || plan.reloads) && work.destination.database.sql) {
    // Positions that other modes reached say nothing of the new rows.
    const checkpoints = checkpointsOf(work);
    const stale = [...(await checkpoints.read())].filter(([, { table }]) => table === destination.name);
    await checkpoints.forget(stale.map(([id]) => id));
  }
  try {
    await loadOnce(work, (table) => divided(work, table));
  } catch (error) {
    if (!work.division?.bounds.length || !(error instanceof RowFailure)) throw error;
    // Only a reading in the table's own order can say which row is at fault.
    await loadOnce(work);
  }
}
