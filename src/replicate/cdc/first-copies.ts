// Copies tables from one snapshot, side by side, each with the position that its changes are followed from.
import type { ChangeLog } from '../../connectors/changes.ts';
import type { Database } from '../../connectors/database.ts';
import type { Checkpoint } from '../checkpoints.ts';
import { Destination } from '../destination.ts';
import { commitResumably } from '../drafts/drafted.ts';
import type { Job } from '../jobs.ts';
import { withSettledTypes } from '../load-table.ts';
import { runSideBySide } from '../side-by-side.ts';
import type { Work } from '../work.ts';
import type { FollowedTable } from './followed-table.ts';
import type { Positions } from './positions.ts';

export interface Copy {
  table: FollowedTable;
  replaces: boolean;
  checkpoint: Checkpoint;
  /** Is called once it has committed. */
  onDone(): void;
}

export interface Copiers {
  /** How many tables may be copied at once, and how many readers the user allows in all. */
  most: number;
  parallel?: number;
  withTarget(use: (target: Database) => Promise<void>): Promise<void>;
}

export function copyFirst(copies: Copy[], log: ChangeLog, positions: Positions, copiers: Copiers): Promise<void> {
  const byJob = new Map(copies.map((copy) => [copy.table.work.job, copy]));
  const { tables: source, destination: first } = (copies[0] as Copy).table.work;

  async function copyAll(position: string, others: Database['rowsOf'][]): Promise<void> {
    const sharing = { workers: others.length + 1, parallel: copiers.parallel, maySpread: false };
    const copyWith = (rowsOf: Database['rowsOf'], target: Database) => async (job: Job) => {
      const { table, replaces, checkpoint, onDone } = byJob.get(job) as Copy;
      const work: Work = {
        ...table.work,
        sharing,
        tables: source.on({ ...source.database, rowsOf }),
        destination: new Destination(target, first.listing, job.destination, job.plan),
      };
      const changed = new Map([[job.id, { ...checkpoint, position }]]);
      await withSettledTypes(async () =>
        commitResumably(work, await table.copySteps(replaces, work), (last) => positions.save(last, changed)),
      );
      positions.note(changed);
      onDone();
    };
    const [failure] = await runSideBySide(
      [...byJob.keys()],
      copyWith(source.database.rowsOf, first.database),
      others.length,
      (use) => copiers.withTarget((target) => use(copyWith(others.pop() as Database['rowsOf'], target))),
    );
    if (failure) throw failure;
  }

  const entries = copies.map(({ table }) => table.entry);
  return log.snapshot(positions.stream, entries, copyAll, Math.min(copiers.most, copies.length) - 1);
}
