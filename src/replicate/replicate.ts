// Carries out a plan: tables side by side, and then those that follow the source's change log.

import { setMaxListeners } from 'node:events';
import { formatDuration } from '../common/duration.ts';
import { Failure, messageOf } from '../common/failure.ts';
import { withDatabase } from '../connectors/connect.ts';
import type { ConnectionSettings, Spread, WorkContext } from '../connectors/connector.ts';
import type { LossyChange } from '../connectors/database.ts';
import { withScratch } from '../connectors/scratch.ts';
import type { Copiers } from './cdc/first-copies.ts';
import { Destination, Listing } from './destination.ts';
import { loadRange } from './drafts/spread-ranges.ts';
import { afterOrphans, type Ends, isOnThisMachine, placeOf, withEnds } from './ends.ts';
import { jobRows } from './job-rows.ts';
import { type Job, planJobs } from './jobs.ts';
import { loadInMode, withSettledTypes } from './load-table.ts';
import { plainStep } from './modes/whole.ts';
import { newTally, type Outcome, outcomeOf, summary, sumOf, type Tally } from './outcome.ts';
import { type Bundle, bundlesOf, keyOfJob, type Part, tagOfPart } from './parts.ts';
import type { ReplicationPlan } from './plan.ts';
import { Progress } from './progress.ts';
import { runSideBySide } from './side-by-side.ts';
import { SourceTables } from './source-tables.ts';
import type { Sharing, Work } from './work.ts';

const USUAL_WORKERS = 4;
/** Parts of one task at once, unless it sets `parallel`. Each opens several sessions on both servers. */
const USUAL_PARTS = 8;

class Replication {
  private readonly listing = new Listing();
  private readonly tallies: Tally[] = [];
  private readonly losses: LossyChange[] = [];
  private readonly progress: Progress;

  constructor(
    private readonly from: ConnectionSettings,
    private readonly to: ConnectionSettings,
    private readonly plan: ReplicationPlan,
    private readonly context: WorkContext,
    private readonly tables: SourceTables,
    private readonly jobs: Job[],
  ) {
    this.progress = new Progress(context, jobs.length);
  }

  /** `isPart` keeps the tables here, and lets only their ranges go further. */
  async run(ends: Ends, isPart = false): Promise<Tally[]> {
    const { from, to, plan, context } = this;
    const followed = this.jobs.filter((job) => job.plan.mode === 'cdc');
    const loaded = this.jobs.filter((job) => job.plan.mode !== 'cdc');
    // Within one database, a statement may read what the one before it wrote.
    const takesTurns = ends.target.takesOneWriter || placeOf(from, context) === placeOf(to, context);
    const most = takesTurns ? 1 : (plan.parallel ?? USUAL_WORKERS);
    const maySpread = !!context.spread && !isOnThisMachine(from) && !isOnThisMachine(to);
    const bundles = maySpread && most > 1 && !isPart && loaded.length > 1 ? await bundlesOf(loaded, this.tables) : [];
    const sharing = { workers: Math.min(most, loaded.length), parallel: plan.parallel, maySpread };
    const failures = await (bundles.length > 1 ? this.sendAway(bundles) : this.loadHere(loaded, ends, sharing));
    context.signal.throwIfAborted();
    if (failures.length > 1)
      throw new Failure(`${failures.length} tables failed.\n${failures.map(messageOf).join('\n')}`);
    if (failures.length > 0) throw failures[0];
    if (followed.length > 0) await this.follow(followed, ends, most);
    const losses = [...(ends.source.lossyChanges?.() ?? []), ...this.losses];
    return [{ ...newTally(), losses }, ...this.tallies];
  }

  async runRange(ends: Ends, ticket: string): Promise<number> {
    return withScratch((scratch) => {
      const work = { ...this.workOn(this.jobs[0] as Job, ends), scratch };
      return loadRange(work, ticket, async (divide) => plainStep(work, (await jobRows(work, { divide })).rows));
    });
  }

  private loadHere(jobs: Job[], ends: Ends, sharing: Sharing): Promise<unknown[]> {
    return runSideBySide(
      jobs,
      (job) => this.load(job, ends, sharing),
      sharing.workers - 1,
      (use) => this.withOwnEnds(this.context, (own) => use((job) => this.load(job, own, sharing))),
    );
  }

  private sendAway(bundles: Bundle[]): Promise<unknown[]> {
    const { context, plan } = this;
    const spread = context.spread as Spread;
    const send = async ({ jobs }: Bundle) => {
      const keys = jobs.map(keyOfJob);
      const part: Part = { kind: 'tables', tag: tagOfPart(context, keys), jobs: keys };
      const tally = (await spread.run(part, context.signal)) as Tally;
      this.tallies.push(tally);
      for (const [index, job] of jobs.entries())
        this.progress.show(job, job.destination.name, { rows: index === 0 ? tally.rowsRead : 0, fraction: 1 });
    };
    const atOnce = Math.min(plan.parallel ?? Math.min(spread.slots, USUAL_PARTS), bundles.length);
    return runSideBySide(bundles, send, atOnce - 1, (use) => use(send));
  }

  private withOwnEnds(context: WorkContext, work: (ends: Ends) => Promise<void>): Promise<void> {
    return withEnds(this.from, this.to, context, async (ends) => {
      await work(ends);
      this.losses.push(...(ends.source.lossyChanges?.() ?? []));
    });
  }

  private workOn(job: Job, { source, target }: Ends, onProgress = () => {}): Omit<Work, 'scratch'> {
    const tally = newTally();
    this.tallies.push(tally);
    const progress: WorkContext['progress'] = ({ label, ...now }) => {
      onProgress();
      this.progress.show(job, label, now);
    };
    const destination = new Destination(target, this.listing, job.destination, job.plan);
    return { job, tables: this.tables.on(source), destination, context: { ...this.context, progress }, tally };
  }

  private async load(job: Job, ends: Ends, sharing: Sharing): Promise<void> {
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

  private async loadOn(work: Omit<Work, 'scratch'>, sharing: Sharing): Promise<void> {
    const started = performance.now();
    const { job, destination, tally, context } = work;
    context.progress({ label: destination.label, rows: 0 });
    await context.spread?.confirm?.();
    await withSettledTypes(() => withScratch((scratch) => loadInMode({ ...work, scratch, sharing })));
    this.progress.show(job, destination.label, { rows: tally.rowsRead, fraction: 1 });
    context.log(`${destination.label}: ${summary(work, performance.now() - started)}`);
  }

  private async follow(jobs: Job[], ends: Ends, most: number): Promise<void> {
    const started = performance.now();
    const { followChanges } = await import('./cdc/follow.ts');
    await withScratch(async (scratch) => {
      const works = jobs.map((job) => ({ ...this.workOn(job, ends), scratch }));
      const place = [placeOf(this.from, this.context), placeOf(this.to, this.context)];
      const copiers: Copiers = {
        // A folder's positions are one file.
        most: ends.target.sql ? most : 1,
        parallel: this.plan.parallel,
        withTarget: (use) => withDatabase(this.to, 'write', this.context, use),
      };
      await followChanges(works, { place, watches: this.plan.watches ?? false, copiers });
      for (const work of works)
        this.context.log(`${work.destination.label}: ${summary(work, performance.now() - started)}`);
    });
  }
}

/** With `chosen`, only the jobs that have these keys. */
async function withReplication<T>(
  [from, to]: [ConnectionSettings, ConnectionSettings],
  plan: ReplicationPlan,
  given: WorkContext,
  chosen: string[] | undefined,
  work: (replication: Replication, ends: Ends) => Promise<T>,
): Promise<T> {
  // Every session listens, and there may be some for each table and range.
  setMaxListeners(0, given.signal, given.kill);
  const context = given.spread ? await afterOrphans(from, to, given) : given;
  return withEnds(from, to, context, async (ends) => {
    const tables = await SourceTables.of(ends.source, from.name);
    const all = await planJobs(plan, tables, ends.target, placeOf(from, context));
    const jobs = chosen ? all.filter((job) => chosen.includes(keyOfJob(job))) : all;
    if (chosen && jobs.length !== chosen.length) {
      throw new Failure(
        `This worker finds other tables in "${from.name}" than the one that began the task.`,
        'Give every worker the same URL for it, or run again if a table was dropped.',
      );
    }
    return work(new Replication(from, to, plan, context, tables, jobs), ends);
  });
}

export async function replicate(
  from: ConnectionSettings,
  to: ConnectionSettings,
  plan: ReplicationPlan,
  context: WorkContext,
): Promise<Outcome> {
  const tallies = await withReplication([from, to], plan, context, undefined, (whole, ends) => whole.run(ends));
  return outcomeOf(tallies, context);
}

export async function replicatePart(
  from: ConnectionSettings,
  to: ConnectionSettings,
  plan: ReplicationPlan,
  part: Part,
  given: WorkContext,
): Promise<Tally | number> {
  const context = { ...given, tag: part.tag };
  if (part.kind === 'range')
    return withReplication([from, to], plan, context, [part.job], (one, ends) => one.runRange(ends, part.ticket));
  return sumOf(await withReplication([from, to], plan, context, part.jobs, (some, ends) => some.run(ends, true)));
}
