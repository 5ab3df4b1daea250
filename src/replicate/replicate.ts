// Carries out a plan: tables side by side, and then those that follow the source's change log.
import { formatDuration } from '../common/duration.ts';
import { Failure, messageOf } from '../common/failure.ts';
import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import type { LossyChange } from '../connectors/database.ts';
import { withScratch } from '../connectors/scratch.ts';
import type { Value } from '../language/value.ts';
import { Destination, Listing } from './destination.ts';
import { type Ends, placeOf, withEnds } from './ends.ts';
import { type Job, planJobs } from './jobs.ts';
import { loadInMode, withSettledTypes } from './load-table.ts';
import { reportLosses } from './losses.ts';
import type { ReplicationPlan } from './plan.ts';
import { runSideBySide } from './side-by-side.ts';
import { SourceTables } from './source-tables.ts';
import { newTally, type Tally, type Work } from './work.ts';

export interface Outcome {
  rowsRead: number;
  rowsWritten: number;
  outputs?: [string, Value][];
}

const USUAL_WORKERS = 4;

const number = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

function summary({ job, tally }: Pick<Work, 'job' | 'tally'>, milliseconds: number): string {
  const { rowsRead, rowsWritten, rowsDeleted, differences } = tally;
  const time = formatDuration(milliseconds);
  if (differences) {
    const found = Object.entries(differences).map(([kind, count]) => `${number(count)} ${kind}`);
    return `${number(rowsRead)} checked in ${time}: ${found.join(', ')}${rowsWritten > 0 ? '; repaired' : ''}`;
  }
  const written = rowsWritten - rowsDeleted;
  const superseded = /^(full|merge)$/.test(job.plan.mode) && rowsRead > written;
  return (
    `${number(written)} ${written === 1 ? 'row' : 'rows'} in ${time}` +
    (rowsDeleted > 0 ? `, and ${number(rowsDeleted)} deleted` : '') +
    (superseded ? ` (${number(rowsRead - written)} more gave way to a later row with the same key)` : '')
  );
}

class Replication {
  private readonly listing = new Listing();
  private readonly tallies = new Map<Job, Tally>();
  private readonly shown = new Map<Job, { rows: number; fraction?: number }>();
  private readonly losses: LossyChange[] = [];
  private readonly sum = { rows: 0, fraction: 0 };

  constructor(
    private readonly from: ConnectionSettings,
    private readonly to: ConnectionSettings,
    private readonly plan: ReplicationPlan,
    private readonly context: WorkContext,
    private readonly tables: SourceTables,
    private readonly jobs: Job[],
  ) {}

  async run(ends: Ends): Promise<Outcome> {
    const { from, to, plan, context } = this;
    const followed = this.jobs.filter((job) => job.plan.mode === 'cdc');
    const loaded = this.jobs.filter((job) => job.plan.mode !== 'cdc');
    // Within one database, a statement may read what the one before it wrote.
    const takesTurns = ends.target.takesOneWriter || placeOf(from, context) === placeOf(to, context);
    const workers = Math.min(takesTurns ? 1 : (plan.parallel ?? USUAL_WORKERS), loaded.length);
    const sharing = { workers, parallel: plan.parallel };
    const failures = await runSideBySide(
      loaded,
      (job) => this.load(job, ends, sharing),
      workers - 1,
      (use) => this.withOwnEnds(context, (own) => use((job) => this.load(job, own, sharing))),
    );
    context.signal.throwIfAborted();
    if (failures.length > 1)
      throw new Failure(`${failures.length} tables failed.\n${failures.map(messageOf).join('\n')}`);
    if (failures.length > 0) throw failures[0];
    if (followed.length > 0) await this.follow(followed, ends);
    return this.outcome(ends);
  }

  private withOwnEnds(context: WorkContext, work: (ends: Ends) => Promise<void>): Promise<void> {
    return withEnds(this.from, this.to, context, async (ends) => {
      await work(ends);
      this.losses.push(...(ends.source.lossyChanges?.() ?? []));
    });
  }

  private show(job: Job, label: string | undefined, now: { rows: number; fraction?: number }): void {
    const { sum, jobs } = this;
    const before = this.shown.get(job);
    sum.rows += now.rows - (before?.rows ?? 0);
    sum.fraction += (now.fraction ?? 0) - (before?.fraction ?? 0);
    this.shown.set(job, now);
    const isKnown = now.fraction !== undefined || jobs.length > 1;
    this.context.progress({ label, rows: sum.rows, fraction: isKnown ? sum.fraction / jobs.length : undefined });
  }

  private workOn(job: Job, { source, target }: Ends, onProgress = () => {}): Omit<Work, 'scratch'> {
    const tally = newTally();
    this.tallies.set(job, tally);
    const progress: WorkContext['progress'] = ({ label, ...now }) => {
      onProgress();
      this.show(job, label, now);
    };
    const destination = new Destination(target, this.listing, job.destination, job.plan);
    return { job, tables: this.tables.on(source), destination, context: { ...this.context, progress }, tally };
  }

  private async load(job: Job, ends: Ends, sharing: Work['sharing']): Promise<void> {
    const { timeout } = job.plan;
    if (!timeout) return this.loadOn(this.workOn(job, ends), sharing);
    const stalled = new AbortController();
    const problem = `The load of "${job.destination.name}" made no progress for ${formatDuration(timeout)}.`;
    const timer = setTimeout(() => stalled.abort(new Failure(problem, 'Raise CommandTimeout.')), timeout);
    const signal = AbortSignal.any([this.context.signal, stalled.signal]);
    await this.withOwnEnds({ ...this.context, signal }, (own) => {
      const work = this.workOn(job, own, () => timer.refresh());
      return this.loadOn({ ...work, context: { ...work.context, signal } }, sharing);
    }).finally(() => clearTimeout(timer));
  }

  private async loadOn(work: Omit<Work, 'scratch'>, sharing: Work['sharing']): Promise<void> {
    const started = performance.now();
    const { job, destination, tally, context } = work;
    context.progress({ label: destination.label, rows: 0 });
    await withSettledTypes(() => withScratch((scratch) => loadInMode({ ...work, scratch, sharing })));
    this.show(job, destination.label, { rows: tally.rowsRead, fraction: 1 });
    context.log(`${destination.label}: ${summary(work, performance.now() - started)}`);
  }

  private async follow(jobs: Job[], ends: Ends): Promise<void> {
    const started = performance.now();
    const { followChanges } = await import('./cdc/follow.ts');
    await withScratch(async (scratch) => {
      const works = jobs.map((job) => ({ ...this.workOn(job, ends), scratch }));
      const place = [placeOf(this.from, this.context), placeOf(this.to, this.context)];
      await followChanges(works, { place, watches: this.plan.watches ?? false });
      for (const work of works)
        this.context.log(`${work.destination.label}: ${summary(work, performance.now() - started)}`);
    });
  }

  private outcome({ source }: Ends): Outcome {
    const tallies = [...this.tallies.values()];
    const total = (count: (tally: Tally) => number) => tallies.reduce((sum, tally) => sum + count(tally), 0);
    const losses = [...(source.lossyChanges?.() ?? []), ...this.losses, ...tallies.flatMap((tally) => tally.losses)];
    const { outputs = [] } = reportLosses(losses, this.context);
    for (const kind of tallies.some((tally) => tally.differences) ? (['missing', 'different', 'extra'] as const) : []) {
      outputs.push([
        `rows_${kind}`,
        { type: 'bigint', text: String(total((tally) => tally.differences?.[kind] ?? 0)) },
      ]);
    }
    const counts = {
      rowsRead: total(({ rowsRead }) => rowsRead),
      rowsWritten: total(({ rowsWritten }) => rowsWritten),
    };
    return outputs.length > 0 ? { ...counts, outputs } : counts;
  }
}

export function replicate(
  from: ConnectionSettings,
  to: ConnectionSettings,
  plan: ReplicationPlan,
  context: WorkContext,
): Promise<Outcome> {
  return withEnds(from, to, context, async (ends) => {
    const tables = await SourceTables.of(ends.source, from.name);
    const jobs = await planJobs(plan, tables, ends.target, placeOf(from, context));
    return new Replication(from, to, plan, context, tables, jobs).run(ends);
  });
}
