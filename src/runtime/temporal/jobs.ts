// The activity that does work. The store's record of each order makes it begin at most once, and end one way.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, messageOf } from '../../common/failure.ts';
import type { StoredParcel } from '../../store/postgres/parcels.ts';
import { endLeftovers } from '../embedded/orphans.ts';
import { tagOf } from '../run-id.ts';
import type { Cluster } from './cluster.ts';
import { withHeartbeat } from './heartbeat.ts';
import { Job } from './job.ts';
import type { Mirror, Mirrors } from './mirrors.ts';
import { answerOf, isBare, LOST } from './parcels.ts';
import type { Parts } from './parts.ts';
import { type Activities, type Order, type Result, SILENCE } from './protocol.ts';
import { sdk } from './sdk.ts';
import { Successes } from './successes.ts';
import { untilStored } from './until-stored.ts';

const POLL = 250;

export class Jobs {
  readonly running = new Set<Job>();
  private readonly taken = new Set<string>();
  private readonly environment = { ...process.env };
  private readonly scratch = mkdtempSync(join(tmpdir(), 'millrace-worker-'));
  private readonly successes: Successes;
  private isDraining = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly mirrors: Mirrors,
    private readonly parts: Parts,
    private readonly worker: string,
  ) {
    this.successes = new Successes(cluster.parcels);
  }

  /** Temporal's cancellation is not heeded: it also comes when Temporal has only lost sight of healthy work. */
  readonly work: Activities['work'] = (order) =>
    withHeartbeat(async (context) => {
      const stored = await this.take(order, () => {
        const { notFound, timedOut } = context.cancellationDetails ?? {};
        return Boolean(notFound || timedOut);
      });
      // A part's result is for its task alone, which reads it from the store.
      return order.within ? undefined : answerOf(order, stored);
    });

  /** Passes on cancellations, and ends the work that has been given to another worker. */
  async review(): Promise<void> {
    const jobs = [...this.running];
    if (jobs.length === 0) return;
    const chainOf = ({ order: { hold, key, within = [] } }: Job): { hold: string; key: string }[] =>
      [key, ...within].map((each) => ({ hold, key: each }));
    const open = await this.cluster.parcels.stillOpen(jobs.flatMap(chainOf));
    const kills = new Map(open.map(({ hold, key, kill }) => [`${hold} ${key}`, kill]));
    for (const job of jobs.filter((each) => this.running.has(each))) {
      const marks = chainOf(job).map(({ hold, key }) => kills.get(`${hold} ${key}`));
      if (marks.includes(undefined)) job.leave(true);
      else if (marks.some((kill) => kill !== null)) job.cancel(marks.includes(true));
    }
  }

  drain(): void {
    this.isDraining = true;
    for (const job of this.running) if (job.onlyWaits) job.leave(false);
  }

  async close(): Promise<void> {
    await this.successes.allStored;
    rmSync(this.scratch, { recursive: true, force: true });
  }

  /** Once the store may have this worker's name on it, nobody else will end it. So no failure of the store gives it up. */
  private async take(order: Order, isForgotten: () => boolean): Promise<StoredParcel | undefined> {
    const { parcels } = this.cluster;
    const name = `${order.hold} ${order.key}`;
    if (order.isBegun || this.taken.has(name)) return this.awaitEnd(order, isForgotten);
    this.taken.add(name);
    let recorded: Promise<void> | undefined;
    try {
      const begun = untilStored(() => parcels.begin(order, this.worker), Failure);
      const [stored, mirror] = await Promise.all([begun, this.mirrorFor(order)]);
      if (!stored || stored.result !== null) return stored;
      if (stored.worker === this.worker) {
        const { result, hasNote } = await this.carryOut(order, mirror, stored);
        const text = JSON.stringify(result);
        if (order.within || hasNote || result.type !== 'succeeded' || !isBare(result))
          return await untilStored(() => parcels.close(order, text), Failure);
        recorded = this.successes.add(order, text);
        return { ...stored, result: text };
      }
    } finally {
      void Promise.resolve(recorded).finally(() => this.taken.delete(name));
    }
    return this.awaitEnd(order, isForgotten);
  }

  private mirrorFor(order: Order): Promise<Mirror | Error> {
    return untilStored(async () => {
      const mirror = await this.mirrors.get(order);
      await mirror?.reach(order.sequence);
      return mirror ?? new Failure('Its run has ended.');
    }).catch((error: Error) => error);
  }

  private async carryOut(
    order: Order,
    mirror: Mirror | Error,
    { note }: StoredParcel,
  ): Promise<{ result: Result; hasNote?: boolean }> {
    let job: Job | undefined;
    try {
      if (mirror instanceof Error) throw mirror;
      const spread = this.parts.spreadFor(order, mirror.machine.labelOf(order.path));
      job = new Job(order, this.cluster, mirror, this.environment, spread, this.scratch);
      if (this.isDraining && job.onlyWaits) return { result: { type: 'lost', handedBack: true } };
      this.running.add(job);
      const result = await job.run(order.within && JSON.parse(note ?? 'null'));
      return { result, hasNote: job.note !== undefined };
    } catch (error) {
      return { result: { type: 'failed', error: `The worker cannot run it: ${messageOf(error)}` } };
    } finally {
      if (job) this.running.delete(job);
    }
  }

  /** Temporal has lost sight of the activity that began it. After a restart or a new execution, its worker may be well. */
  private async awaitEnd(order: Order, isForgotten: () => boolean): Promise<StoredParcel | undefined> {
    for (; ; await sleep(POLL)) {
      if (isForgotten()) throw new (sdk('activity').CancelledFailure)('Another activity waits in its place.');
      if (this.taken.has(`${order.hold} ${order.key}`)) continue;
      const stored = await this.cluster.parcels.closeIfSilent(order, LOST, SILENCE);
      if (stored?.result === LOST && !order.within) await endLeftovers(new Set([tagOf(order.run, order.path)]), 0);
      if (stored?.result !== null) return stored;
      if (this.isDraining) throw new Failure('The worker is leaving.');
    }
  }
}
