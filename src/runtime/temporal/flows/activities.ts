// A worker's part in flows. Their work is done in child processes, so that it cannot hold up a heartbeat.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { messageOf } from '../../../common/failure.ts';
import { forkProgram } from '../../serving/children.ts';
import { LONGEST_PAUSE, pauseAfter } from '../../serving/flow-pauses.ts';
import type { Workspace } from '../../workspace.ts';
import type { Cluster } from '../cluster.ts';
import { withHeartbeat } from '../heartbeat.ts';
import { declareDisk, queueOfDisk } from './disk.ts';
import { sweepMail } from './mailbox.ts';
import { chooseDisk } from './placement.ts';
import type { DiskActivities, FlowSteering, OrderReference } from './protocol.ts';
import { FlowRecords, finalOutcome, recordOutcome } from './records.ts';

const PAUSE = 1000;

export type Errand = (OrderReference & { disk: string; worker: string }) | { question: string };

export class WorkersFlows {
  /** It has none if its folder cannot be written, and then runs no flow. */
  disk: string | undefined;
  private readonly children = new Map<ChildProcess, string | undefined>();
  private isDraining = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly cluster: Cluster,
    private readonly worker: { name: string; log(line: string): void },
  ) {}

  get running(): string[] {
    return [...new Set(this.children.values())].filter((flow) => flow !== undefined);
  }

  /** Gives the queue on which it is to serve `activities`. */
  async open(): Promise<string | undefined> {
    try {
      this.disk = await declareDisk(this.workspace, this.worker.name);
      await sweepMail(this.cluster.store);
    } catch (error) {
      this.worker.log(`It will run no flows, as it cannot use ${this.workspace.stateFolder}: ${messageOf(error)}`);
    }
    return this.disk && queueOfDisk(this.cluster.name, this.disk);
  }

  readonly placeFlow: FlowSteering['placeFlow'] = async (reference) => {
    const records = new FlowRecords(this.cluster.store, reference.flow);
    // After a restart of Temporal it may be running still, with no activity to show for it.
    const isRunning = await records.isRunning();
    const [order, place] = await Promise.all([records.order(), records.place()]);
    if (order?.id !== reference.order || order.halt || !(await records.stands(order))) return undefined;
    const outcome = place.outcome?.order === order.id ? place.outcome : undefined;
    if (finalOutcome(place, order)) return undefined;
    const retryIn = outcome ? outcome.at + pauseAfter(outcome.failures) - Date.now() : 0;
    if (retryIn > 0) return { pause: Math.min(retryIn, LONGEST_PAUSE) };
    const chosen = isRunning ? undefined : chooseDisk(order, place, await this.cluster.workers());
    return chosen && 'disk' in chosen ? { queue: queueOfDisk(this.cluster.name, chosen.disk) } : { pause: PAUSE };
  };

  readonly activities: DiskActivities = {
    runFlow: async (reference) => {
      if (this.isDraining) return;
      const fault = await this.inChild(
        { ...reference, disk: this.disk ?? '', worker: this.worker.name },
        reference.flow,
      );
      if (fault === undefined || this.isDraining) return;
      this.worker.log(`The flow "${reference.flow}" has stopped. ${fault}`);
      // Anything that is thrown here would enter Temporal's history.
      await new FlowRecords(this.cluster.store, reference.flow)
        .changePlace((place) => recordOutcome(place, reference.order, { error: fault, isCrash: true }))
        .catch(() => undefined);
    },
    answerAboutFlow: async (question) => void (await this.inChild({ question })),
  };

  /** Its flows stop at once, and go on elsewhere if they can. */
  drain(deadline: AbortSignal): void {
    this.isDraining = true;
    const signal = (name: NodeJS.Signals): void => {
      for (const child of this.children.keys()) child.kill(name);
    };
    signal(deadline.aborted ? 'SIGKILL' : 'SIGTERM');
    deadline.addEventListener('abort', () => signal('SIGKILL'));
  }

  /** Gives what went wrong, if anything. Temporal's cancellation is not heeded: the order says when to stop. */
  private async inChild(errand: Errand, flow?: string): Promise<string | undefined> {
    const child = forkProgram(
      this.workspace,
      ['host-errand', JSON.stringify(errand)],
      ['ignore', 'ignore', 'ignore', 'ipc'],
    );
    this.children.set(child, flow);
    const [code, signal] = await withHeartbeat(() => once(child, 'close')).catch((error: Error) => [error.message]);
    this.children.delete(child);
    return code === 0 ? undefined : `Its process ended (${signal ?? code}).`;
  }
}
