// Applies a stream of changes. Each commit holds whole source transactions, and the position after them.
import { messageOf } from '../../common/failure.ts';
import { type ChangeLog, type ChangeReader, MustCopyAgain } from '../../connectors/changes.ts';
import type { Transaction } from '../../connectors/database.ts';
import { RowFailure } from '../../connectors/loading/fit.ts';
import type { Checkpoint } from '../checkpoints.ts';
import { COMMIT_ROWS } from '../modes/by-cursor.ts';
import { runSteps, showProgress } from '../work.ts';
import type { FollowedTable } from './followed-table.ts';
import type { Positions } from './positions.ts';

const COMMIT_BYTES = 16 * 1024 * 1024;
/** How often an idle reader moves its position on, so that the source can discard its log. */
const IDLE_COMMIT_MS = 10_000;

export interface Applying {
  tables: FollowedTable[];
  log: ChangeLog;
  reader: ChangeReader;
  positions: Positions;
  watches: boolean;
}

async function applyFolds(tables: FollowedTable[], transaction: Transaction): Promise<void> {
  const changed = tables.filter(({ fold }) => fold.events > 0);
  const last: (() => Promise<void>)[] = [];
  for (const table of changed.toReversed()) {
    if (table.fold.isTruncated) await runSteps(table.work, transaction, await table.truncate(transaction));
  }
  for (const table of changed) {
    const { work, fold, deletes } = table;
    const { writes, additions, deletions } = await table.changeSteps();
    // A deletion makes room in unique columns, but must wait for the rows that refer to its own.
    const deletesFirst = deletes === 'hard' && !work.job.isReferenced;
    await runSteps(work, transaction, deletesFirst ? [...deletions, ...writes] : writes);
    await runSteps(work, transaction, additions).catch((error: unknown) => {
      // The copy replaces a row that is in the way, and names any other fault better.
      if (error instanceof RowFailure || /constraint|duplicate/i.test(messageOf(error)))
        throw new MustCopyAgain([tables.indexOf(table)], 'its new rows were refused');
      throw error;
    });
    if (!deletesFirst) last.unshift(() => runSteps(work, transaction, deletions));
    work.tally.rowsRead += fold.events;
    showProgress(work, work.tally.rowsRead);
    fold.clear();
  }
  for (const run of last) await run();
}

/** A file's rows and its position are put in place one after the other, so its changes must bear being applied twice. */
function refuseUnrepeatable(tables: FollowedTable[]): void {
  const isUnfit = ({ fold, hasKey, deletes }: FollowedTable) =>
    hasKey ? fold.isTruncated && deletes === 'soft' : fold.events > 0;
  const unfit = tables.flatMap((table, index) => (isUnfit(table) ? index : []));
  if (unfit.length > 0) throw new MustCopyAgain(unfit, 'a file cannot take that change by key');
}

export async function applyChanges({ tables, log, reader, positions, watches }: Applying): Promise<void> {
  const { destination, job } = (tables[0] as FollowedTable).work;
  const batches = reader[Symbol.asyncIterator]();
  const mostEvents = job.plan.commitEvery ?? COMMIT_ROWS;
  let committedAt = performance.now();
  let position: string | undefined;
  let hasEnded = false;

  /** Folds changes until they are due. `position` is then absent if a source transaction is too large to hold. */
  async function gather(endsAtFirstChance: boolean): Promise<number> {
    let [events, bytes] = [0, 0];
    for (;;) {
      const { done, value: batch } = await batches.next();
      hasEnded = done === true;
      if (done) return events;
      for (const event of batch.events) {
        tables[event.table]?.fold.add(event);
        bytes += (event.after?.length ?? 0) + (event.before?.length ?? 0);
      }
      events += batch.events.length;
      position = batch.position;
      const isFull = events >= mostEvents || bytes >= COMMIT_BYTES;
      const isIdle = watches && batch.isIdle && (events > 0 || performance.now() - committedAt > IDLE_COMMIT_MS);
      if (
        position === undefined ? events >= COMMIT_ROWS || bytes >= COMMIT_BYTES : isFull || isIdle || endsAtFirstChance
      )
        return events;
    }
  }

  while (!hasEnded) {
    const reached = position;
    const events = await gather(false);
    if (hasEnded && events === 0 && position === reached) return;
    const changed = new Map<string, Checkpoint>();
    await destination.database.transaction(async (transaction) => {
      for (;;) {
        if (!transaction.sql) refuseUnrepeatable(tables);
        await applyFolds(tables, transaction);
        if (position !== undefined) break;
        await gather(true);
      }
      for (const { work } of tables) {
        const saved = positions.saved.get(work.job.id) as Checkpoint;
        changed.set(work.job.id, { ...saved, position: log.later(saved.position as string, position) });
      }
      await positions.save(transaction, changed);
    });
    positions.note(changed);
    reader.confirm(position as string);
    committedAt = performance.now();
    // A table that is altered or made anew says nothing in the log until its next change, or ever.
    for (const [index, { entry, logged }] of watches && events === 0 ? tables.entries() : []) {
      if ((await log.describe(entry)).version !== logged.version)
        throw new MustCopyAgain([index], 'it has been altered');
    }
  }
}
