// Hands each run to the cluster, which queues it and sees it through.
import { Conflict, messageOf, Overloaded } from '../../common/failure.ts';
import type { Progress } from '../../connectors/connector.ts';
import type { WorkflowPlan } from '../../definition/plan.ts';
import { CLUSTER, type RunSummary } from '../../store/store.ts';
import { Refusal } from '../hosting.ts';
import type { Loaded } from '../load.ts';
import { newRunId } from '../run-id.ts';
import { type Driver, hostNewRun, type Resumption, recordRun, resumeRun } from '../runs.ts';
import type { Cluster } from '../temporal/cluster.ts';
import { progressOf } from '../temporal/follow.ts';
import type { Workspace } from '../workspace.ts';
import { type Dispatching, liveRuns } from './dispatching.ts';

const HAND_OVER: Driver = { observer: {}, interruptions: {}, isServed: true, handsOver: true };
const MOST_COUNTED = 100_000;

export class ClusterDispatcher implements Dispatching {
  readonly holder = CLUSTER;
  private readonly handing = new Set<Promise<unknown>>();
  private readonly logged = new Set<string>();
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
    const accept = async (): Promise<string> => {
      const recorded = await recordRun(this.workspace, loaded, { id, trigger, key });
      if (recorded === id) await this.handOver(id, () => hostNewRun(this.workspace, loaded, id, HAND_OVER));
      return recorded;
    };
    // Runs queue in the order in which they are handed over.
    const accepted = overlap === 'queue' ? this.cluster.store.database.inOrder(`accept ${name}`, accept) : accept();
    this.handing.add(accepted);
    return accepted.finally(() => this.handing.delete(accepted));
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
      if (this.isClosing || !(await store.claimRun(id))) continue;
      // Another server may have handed it over, and it may have ended, since it was read.
      if ((await store.listRuns({ limit: 1, id }))[0]?.changed !== changed) await store.releaseRun(id);
      else {
        const resume = (): Promise<unknown> =>
          resumeRun(this.workspace, id, { from: store.owner, unattended: true }, HAND_OVER);
        await this.handOver(id, resume).catch((error: unknown) => this.log(messageOf(error)));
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

  /** A run that Temporal cannot take now is in the store, and is handed over later. */
  private async handOver(id: string, hand: () => Promise<unknown>): Promise<void> {
    const { store } = this.cluster;
    try {
      await hand();
      this.logged.delete(id);
    } catch (error) {
      if (error instanceof Refusal) {
        await store.deleteUnstartedRun(id);
        throw new Conflict(error.problem, error.fix);
      }
      if (!this.logged.has(id)) this.log(`The run ${id} waits to be handed to the cluster: ${messageOf(error)}`);
      this.logged.add(id);
      await store.releaseRun(id);
    }
  }
}
