// Loads that read the whole source, and commit once.
import { availableParallelism } from 'node:os';
import type { Rows } from '../../connectors/database.ts';
import { RowFailure } from '../../connectors/loading/fit.ts';
import type { Step } from '../destination.ts';
import { jobRows } from '../job-rows.ts';
import type { Deletes } from '../plan.ts';
import { Spool, spooled } from '../rows/spool.ts';
import { columnNamed } from '../shape.ts';
import { checkpointsOf, commit, counted, keyOf, needsKey, showProgress, type Work } from '../work.ts';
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

async function loadOnce(work: Work, ranges?: number): Promise<void> {
  const { mode, deletes, key, reloads } = work.job.plan;
  const replaces = reloads || (mode === 'full' && (deletes ?? 'hard') === 'hard');
  const { rows: read } = await jobRows(work, { ranges });
  if (read.columns.length === 0) return loadNothing(work, replaces);
  let rowsRead: number | undefined;
  const rows = counted(read, (count) => {
    rowsRead = count;
    showProgress(work, count, read.estimatedCount);
  });
  const declaredKey = key?.map((name) => columnNamed(rows, name).name);
  const isPlain = replaces || (mode === 'merge' && (deletes ?? 'skip') === 'skip');
  const steps: Step[] = isPlain
    ? [{ rows: alive(rows, deletes), mode: replaces ? 'replace' : 'merge', declaredKey }]
    : await mergeSteps(work, rows, deletes ?? 'skip');
  await commit(work, steps);
  // A destination that takes a shortcut reads the rows by itself, from a file that knows their number.
  work.tally.rowsRead = rowsRead ?? read.estimatedCount ?? work.tally.rowsWritten;
}

/** Rows that are read in ranges come in no fixed order, which a text file would show and a repeated key would feel. */
async function rangesFor({ job, destination: { database, table }, sharing }: Work): Promise<number | undefined> {
  const waits = await database.awaitsAllRows?.(table);
  if (!sharing || job.plan.key || !(waits || database.sql)) return undefined;
  // A destination that writes as the rows come needs half of the cores.
  const readers = sharing.parallel ?? Math.min(MOST_RANGES, availableParallelism() / (waits ? 1 : 2));
  return readers >= 2 * sharing.workers ? Math.floor(readers / sharing.workers) : undefined;
}

export async function loadWhole(work: Work): Promise<void> {
  const { plan, destination } = work.job;
  if ((plan.mode === 'full' || plan.reloads) && work.destination.database.sql) {
    // Positions that other modes reached say nothing of the new rows.
    const checkpoints = checkpointsOf(work);
    const stale = [...(await checkpoints.read())].filter(([, { table }]) => table === destination.name);
    await checkpoints.forget(stale.map(([id]) => id));
  }
  const ranges = await rangesFor(work);
  try {
    await loadOnce(work, ranges);
  } catch (error) {
    if (!work.isReadInRanges || !(error instanceof RowFailure)) throw error;
    // Only a reading in the table's own order can say which row is at fault.
    await loadOnce(work);
  }
}
