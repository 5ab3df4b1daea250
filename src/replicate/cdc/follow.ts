// The mode cdc: a consistent first copy of each table, and then its changes.
import { setTimeout as delay } from 'node:timers/promises';
import { Failure } from '../../common/failure.ts';
import { type ChangeLog, MustCopyAgain } from '../../connectors/changes.ts';
import { displayName } from '../../connectors/database.ts';
import { mainTable } from '../../language/replicate/select.ts';
import type { Checkpoint } from '../checkpoints.ts';
import { checkpointBase } from '../claim.ts';
import { settingsOf } from '../modes/position.ts';
import { hashOf, sourceName, type Work } from '../work.ts';
import { applyChanges } from './apply.ts';
import { type Copiers, type Copy, copyFirst } from './first-copies.ts';
import { FollowedTable } from './followed-table.ts';
import { Positions } from './positions.ts';

/** Rounds of copying in one run, beyond one for each table. */
const MOST_COPIES = 5;
const PAUSE_MS = 1000;

export function changeLogOf({ tables, job, destination }: Pick<Work, 'tables' | 'job' | 'destination'>): ChangeLog {
  if (destination.database.holdsOneTable)
    throw new Failure(
      'The mode "cdc" keeps its position beside the table, which one file has no room for.',
      'Make the destination a folder.',
    );
  if (tables.database.changes) return tables.database.changes;
  throw new Failure(
    `The source of "${sourceName(job)}" has no change log that the mode "cdc" can read.`,
    'Use the mode "incremental", with "deletes: hard" if rows are deleted.',
  );
}

export async function describeFollowed(work: Work, log: ChangeLog): Promise<FollowedTable> {
  const { source } = work.job;
  const entry = typeof source === 'string' ? work.tables.get(displayName(mainTable(source) ?? { name: '' })) : source;
  return FollowedTable.of(work, entry, await log.describe(entry));
}

function baseOf({ work, logged, result }: FollowedTable, stream: string): Checkpoint {
  const settings = [
    settingsOf(work),
    result.columns.map(({ name }) => name),
    ...(work.job.plan.history ? ['history'] : []),
  ];
  return { ...checkpointBase(work, 'cdc', settings), stream, version: hashOf(logged.version) };
}

class Follower {
  private readonly positions: Positions;
  private readonly log: ChangeLog;
  /** The tables that the log cannot bring up to date, and why. */
  private readonly stale = new Map<Work, string>();
  private readonly reloaded = new Set<Work>();

  constructor(
    private readonly works: Work[],
    private readonly watches: boolean,
    private readonly copiers: Copiers,
  ) {
    this.log = changeLogOf(works[0] as Work);
    this.positions = new Positions(works);
  }

  async run(place: unknown): Promise<void> {
    let tables = await this.describe();
    await this.positions.claim(this.log, place);
    for (let copies = 1; ; copies++) {
      try {
        await this.copyMissing(tables);
        return await this.follow(tables);
      } catch (error) {
        if (!(error instanceof MustCopyAgain)) throw error;
        if (copies >= MOST_COPIES + this.works.length && !this.watches)
          throw new Failure(
            `The change log cannot be followed, as ${error.message}.`,
            'Run again when the source is quieter.',
          );
        // A table that keeps needing a copy must not keep the source busy.
        if (this.watches && copies > 1) await delay(PAUSE_MS);
        for (const index of error.tables) this.stale.set(this.works[index] as Work, error.message);
        tables = await this.describe();
      }
    }
  }

  private async describe(): Promise<FollowedTable[]> {
    const tables: FollowedTable[] = [];
    for (const work of this.works) tables.push(await describeFollowed(work, this.log));
    return tables;
  }

  /** Undefined if it needs no copy. */
  private async needOf(table: FollowedTable): Promise<{ replaces: boolean; reason?: string } | undefined> {
    const { work } = table;
    const [saved, base] = [this.positions.saved.get(work.job.id), baseOf(table, this.positions.stream)];
    const reloads = saved?.reloads || (work.job.plan.reloads && !this.reloaded.has(work));
    if (reloads || !(await work.destination.stored())) return { replaces: true };
    if (saved?.position === undefined) return { replaces: table.deletes === 'hard' };
    if (saved.version !== base.version) return { replaces: false, reason: 'it has been altered' };
    if (saved.settings !== base.settings || saved.stream !== base.stream)
      return { replaces: false, reason: 'its task has changed' };
    return this.stale.has(work) ? { replaces: false, reason: this.stale.get(work) } : undefined;
  }

  private async copyMissing(tables: FollowedTable[]): Promise<void> {
    const copies: Copy[] = [];
    for (const table of tables) {
      const { work } = table;
      const need = await this.needOf(table);
      if (!need) continue;
      if (need.reason) work.context.log(`${work.destination.label} is copied again, as ${need.reason}.`);
      const onDone = () => {
        this.stale.delete(work);
        this.reloaded.add(work);
      };
      copies.push({ table, replaces: need.replaces, checkpoint: baseOf(table, this.positions.stream), onDone });
    }
    if (copies.length > 0) await copyFirst(copies, this.log, this.positions, this.copiers);
  }

  private async follow(tables: FollowedTable[]): Promise<void> {
    const { log, positions, watches } = this;
    const followed = tables.map(({ entry, logged, work }) => ({
      entry,
      logged,
      position: positions.saved.get(work.job.id)?.position as string,
    }));
    const reader = await log.follow({ stream: positions.stream, tables: followed, watches });
    try {
      if (watches) tables[0]?.work.context.log('Following the change log. Stop it with Ctrl-C.');
      await applyChanges({ tables, log, reader, positions, watches });
    } finally {
      await reader.close();
    }
  }
}

/** `place` tells this replication from others of the same source. */
export function followChanges(
  works: Work[],
  { place, watches, copiers }: { place: unknown; watches: boolean; copiers: Copiers },
): Promise<void> {
  const read = works.map(({ job }) => sourceName(job));
  const twice = read.find((name, index) => read.indexOf(name) < index);
  if (twice)
    throw new Failure(`One task follows the table "${twice}" twice.`, 'Give each destination a task of its own.');
  return new Follower(works, watches, copiers).run(place);
}
