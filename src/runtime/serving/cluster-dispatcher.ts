// Hands each run to the cluster, which queues it and sees it through.
import { setTimeout as sleep } from 'node:timers/promises';
import { BadCall, Conflict, Failure, messageOf, Overloaded } from '../../common/failure.ts';
import type { Progress } from '../../connectors/connector.ts';
import type { WorkflowPlan } from '../../definition/plan.ts';
import { CLUSTER, type RunSummary } from '../../store/store.ts';
import { Refusal } from '../hosting.ts';
import type { Loaded } from '../load.ts';
import { newRunId } from '../run-id.ts';
import { type Driver, hostNewRun, type Resumption, recordRun, resumeRun } from '../runs.ts';
import type { Cluster } from '../temporal/cluster.ts';
import { progressOf } from '../temporal/reports.ts';
import type { Workspace } from '../workspace.ts';
import { type Dispatching, liveRuns } from './dispatching.ts';

const HAND_OVER: Driver = { observer: {}, interruptions: {}, isServed: true, handsOver: true };
/** A stored run is safe, so its caller does not wait longer than this for Temporal. */
const LONGEST_WAIT = 2000;
const RETRY = 1000;
const MOST_COUNTED = 100_000;

export class ClusterDispatcher implements Dispatching {
  readonly holder = CLUSTER;
  private readonly handing = new Set<Promise<unknown>>();
  /** The runs that this server has failed to hand over for a reason that will not pass. */
  private readonly unfit = new Set<string>();
  private isClosing = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly cluster: Cluster,
    private readonly log: (line: string) => void,
  ) {}

  async accept(loaded: Loaded, trigger: string, key?: string): Promise<string> {
    if (this.isClosing) throw new Overloaded('The server is shutting down.', 'Try again shortly.');
    const { name, overlap } = loaded.plan;
    const id = newRunId();
    const recorded = await recordRun(this.workspace, loaded, { id, trigger, key });
    if (recorded !== id) return recorded;
    const hand = (): Promise<void> => this.handOver(id, () => hostNewRun(this.workspace, loaded, id, HAND_OVER));
    // Runs queue in the order in which they are handed over.
    const handed = overlap === 'queue' ? this.cluster.store.database.inOrder(`hand over ${name}`, hand) : hand();
    const ended: Promise<unknown> = handed.catch(() => undefined).then(() => this.handing.delete(ended));
    this.handing.add(ended);
    await (overlap === 'refuse' ? handed : Promise.race([handed, sleep(LONGEST_WAIT, 0, { ref: false })]));
    return id;
  }

  async resume({ id }: RunSummary, { corrected }: Resumption): Promise<void> {
    await resumeRun(this.workspace, id, { corrected }, HAND_OVER).catch((error: unknown) => {
      throw error instanceof Refusal ? new Conflict(error.problem, error.fix) : error;
    });
  }

  /** Only the runs that were stored and never reached Temporal. */
  async adoptInterrupted(): Promise<void> {
    const { store } = this.cluster;
    const runs = await store.listRuns({ limit: MOST_COUNTED, status: 'NOTSTARTED', notHeldBy: CLUSTER });
    for (const { id, changed } of runs.filter((run) => run.interrupted && run.trigger).reverse()) {
      if (this.isClosing || this.unfit.has(id) || !(await store.claimRun(id))) continue;
      // Another server may have handed it over, and it may have ended, since it was read.
      if ((await store.listRuns({ limit: 1, id }))[0]?.changed !== changed) await store.releaseRun(id);
      else {
        const resume = (): Promise<unknown> =>
          resumeRun(this.workspace, id, { from: store.owner, unattended: true }, HAND_OVER);
        await this.handOver(id, resume, 1).catch((error: unknown) =>
          error instanceof Conflict ? undefined : Promise.reject(error),
        );
      }
    }
  }

  async drain(): Promise<void> {
    this.isClosing = true;
    await Promise.allSettled(this.handing);
  }

  async isBusyWith(workflow: string): Promise<boolean> {
    return (await liveRuns(this.cluster.store, workflow, 'NOTSTARTED', 'STARTED')).length > 0;
  }

  async hasWaiting({ name }: WorkflowPlan, trigger: string): Promise<boolean> {
    const unstarted = await this.cluster.store.listRuns({ limit: 20, workflow: name, status: 'NOTSTARTED' });
    return unstarted.some((run) => run.trigger === trigger);
  }

  async counts(): Promise<{ running: number; waiting: number }> {
    const count = (status: string): Promise<number> => this.cluster.store.countRuns({ limit: MOST_COUNTED, status });
    return { running: await count('STARTED'), waiting: await count('NOTSTARTED') };
  }

  async progressOf(run: string): Promise<Map<string, Progress>> {
    return progressOf(await this.cluster.workers(), run);
  }

  /** Tries until Temporal takes it. One that is let go first is adopted, by this server or another. */
  private async handOver(id: string, hand: () => Promise<unknown>, mostTries = Infinity): Promise<void> {
    const { store } = this.cluster;
    for (let tries = 1; tries <= mostTries && !this.isClosing; tries++) {
      try {
        await hand();
        return;
      } catch (error) {
        if (error instanceof Refusal) {
          await store.deleteUnstartedRun(id);
          throw new Conflict(error.problem, error.fix);
        }
        if (tries === 1) this.log(`The run ${id} waits to be handed to the cluster: ${messageOf(error)}`);
        if (!(error instanceof Failure) || error instanceof BadCall) {
          if (!(error instanceof Conflict)) this.unfit.add(id);
          break;
        }
        await sleep(RETRY);
      }
    }
    await store.releaseRun(id);
  }
}
