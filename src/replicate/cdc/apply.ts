// Applies a stream of changes. Each commit holds whole source transactions, and the position after them.
import { Failure, messageOf } from '../../common/failure.ts';
import { type ChangeLog, type ChangeReader, MustCopyAgain } from '../../connectors/changes.ts';
import type { Transaction } from '../../connectors/database.ts';
import { RowFailure } from '../../connectors/loading/fit.ts';
import type { Checkpoint } from '../checkpoints.ts';
import { runSteps } from '../commit.ts';
import { showProgress } from '../progress.ts';
import type { Fold } from './fold.ts';
import type { FollowedTable } from './followed-table.ts';
import { type Part, Parts } from './parts.ts';
import type { Positions } from './positions.ts';

interface Applying {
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

export async function applyChanges(applying: Applying): Promise<void> {
  const { tables, log, reader, positions, watches } = applying;
  const { database } = (tables[0] as FollowedTable).work.destination;
  const parts = new Parts(tables, reader, watches);

  async function take(): Promise<Part> {
    const part = await parts.take();
    for (const [index, table] of tables.entries()) table.fold = part.folds[index] as Fold;
    return part;
  }

  for (;;) {
    let part = await take();
    if (part.isLast && part.position === undefined) return;
    const changed = new Map<string, Checkpoint>();
    await database.transaction(async (transaction) => {
      for (;;) {
        if (!transaction.sql) refuseUnrepeatable(tables);
        await applyFolds(tables, transaction);
        if (part.position !== undefined) break;
        if (part.isLast) throw new Failure('The change log ended within a transaction.', 'Run again.');
        part = await take();
      }
      for (const { work } of tables) {
        const saved = positions.saved.get(work.job.id) as Checkpoint;
        changed.set(work.job.id, { ...saved, position: log.later(saved.position as string, part.position) });
      }
      await positions.save(transaction, changed);
    });
    positions.note(changed);
    reader.confirm(part.position as string);
    // A table that is altered or made anew says nothing in the log until its next change, or ever.
    for (const [index, { entry, logged }] of watches && part.events === 0 ? tables.entries() : []) {
      if ((await log.describe(entry)).version !== logged.version)
        throw new MustCopyAgain([index], 'it has been altered');
    }
  }
}
