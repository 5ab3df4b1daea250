// A worker: polls Temporal's queues, reports itself to the store, and leaves in good order.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { NativeConnection, Worker, WorkerOptions } from '@temporalio/worker';
import { version } from '../../../package.json';
import { messageOf } from '../../common/failure.ts';
import { keepSpawner } from '../../tasks/processes/spawner.ts';
import { keepDoing } from '../duty.ts';
import type { Workspace } from '../workspace.ts';
import { workflowBundle } from './bundle.ts';
import { storeSinks } from './changes.ts';
import type { Cluster } from './cluster.ts';
import { WorkersFlows } from './flows/activities.ts';
import { Jobs } from './jobs.ts';
import { Mirrors } from './mirrors.ts';
import { parcelCodec } from './parcels.ts';
import { Parts } from './parts.ts';
import { LANES, type Lane, queueOf } from './protocol.ts';
import type { WorkerDetails } from './reports.ts';
import { connectionSettings, sdk, unreachable } from './sdk.ts';
import { steering } from './steering.ts';

const PULSE = 500;
const ROUND = 5000;
const WAITING_SLOTS = 1000;
/** The SDK's types leave this out. At its default of 5 s, which a large run can take to open, it may end the process. */
const PATIENT_SANDBOX = { isolateExecutionTimeout: '10m' };
const EXPECTED = /^No workflows registered/;

export interface WorkerSettings {
  name: string;
  labels: string[];
  slots: number;
  log(line: string): void;
}

export class ClusterWorker {
  readonly id: string;
  private readonly startedAt = Date.now();
  private readonly mirrors: Mirrors;
  private readonly parts: Parts;
  private readonly jobs: Jobs;
  private readonly flows: WorkersFlows;
  private readonly pollers = new Map<string, Promise<{ worker: Worker; ended: Promise<void> }>>();
  private readonly failed = new AbortController();
  private readonly closed = new AbortController();
  private readonly duties: Promise<void>[] = [];
  private isDraining = false;

  private constructor(
    workspace: Workspace,
    readonly cluster: Cluster,
    readonly settings: WorkerSettings,
    private readonly connection: NativeConnection,
    private readonly bundle: { code: string },
  ) {
    this.id = `${settings.name}-${randomBytes(4).toString('hex')}`;
    this.mirrors = new Mirrors(workspace, cluster);
    this.parts = new Parts(cluster, (queue) => this.poll(queue, this.forWorkflows()));
    this.flows = new WorkersFlows(workspace, cluster, settings);
    this.jobs = new Jobs(cluster, this.mirrors, this.parts, this.id);
  }

  static async start(workspace: Workspace, cluster: Cluster, settings: WorkerSettings): Promise<ClusterWorker> {
    const { DefaultLogger, NativeConnection, Runtime, makeTelemetryFilterString } = sdk('worker');
    keepSpawner();
    Runtime.install({
      shutdownSignals: [],
      logger: new DefaultLogger('WARN', ({ message, meta }) => {
        const cause = meta?.error ? ` (${messageOf(meta.error)})` : '';
        if (!EXPECTED.test(message)) settings.log(workspace.secrets.mask(`Temporal: ${message}${cause}`));
      }),
      telemetryOptions: {
        logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} },
      },
    });
    const connection = await NativeConnection.connect(connectionSettings(cluster.address).connectionOptions).catch(
      (error: unknown) => Promise.reject(unreachable(cluster.address, error)),
    );
    const worker = new ClusterWorker(workspace, cluster, settings, connection, await workflowBundle());
    try {
      await worker.open();
    } catch (error) {
      await worker.close(AbortSignal.abort());
      throw unreachable(cluster.address, error);
    }
    return worker;
  }

  /** Fires if Temporal has turned it away for good. */
  get failure(): AbortSignal {
    return this.failed.signal;
  }

  /** Takes nothing new, and lets its work end until `deadline`. What is left is given up to other workers. */
  async close(deadline: AbortSignal): Promise<void> {
    this.isDraining = true;
    this.jobs.drain();
    this.flows.drain(deadline);
    const giveUp = (): void => {
      for (const job of this.jobs.running) job.leave(false);
    };
    if (deadline.aborted) giveUp();
    else void once(deadline, 'abort').then(giveUp);
    // A task that is ending may still need the lanes after its own.
    for (const lanes of [['tasks', 'waits'], ['tables'], ['ranges']] satisfies Lane[][]) {
      await this.stopPolling(lanes.flatMap((lane) => this.queuesOf(lane)));
    }
    await this.stopPolling([...this.pollers.keys()]);
    await this.jobs.close();
    this.closed.abort();
    await Promise.all(this.duties);
    await Promise.allSettled([this.cluster.roster.forget(this.id), this.connection.close()]);
  }

  /** Serves a queue until the worker closes. */
  async poll(taskQueue: string, options: Partial<WorkerOptions>): Promise<void> {
    const create = async (): Promise<{ worker: Worker; ended: Promise<void> }> => {
      const worker = await sdk('worker').Worker.create({
        connection: this.connection,
        namespace: this.cluster.client.options.namespace,
        identity: this.id,
        taskQueue,
        maxHeartbeatThrottleInterval: 1000,
        // Of the workers that have room, the one that has waited longest gets the next task.
        maxConcurrentActivityTaskPolls: 1,
        ...options,
      });
      return { worker, ended: worker.run().catch((error: unknown) => this.failed.abort(error)) };
    };
    const poller = this.pollers.get(taskQueue) ?? create();
    this.pollers.set(taskQueue, poller);
    await poller;
  }

  private async open(): Promise<void> {
    const { cluster, jobs, settings } = this;
    const [diskQueue] = await Promise.all([this.flows.open(), cluster.roster.forget()]);
    if (diskQueue)
      await this.poll(diskQueue, {
        activities: this.flows.activities,
        maxConcurrentActivityTaskExecutions: WAITING_SLOTS,
      });
    await this.pulse();
    this.repeat(() => this.pulse(), PULSE);
    this.repeat(() => this.makeRound(), ROUND);
    const activities = {
      work: jobs.work,
      placeFlow: this.flows.placeFlow,
      ...steering(cluster, this.mirrors, settings.name),
    };
    const polls = LANES.flatMap((lane) =>
      this.queuesOf(lane).map((queue) =>
        this.poll(queue, {
          activities,
          maxConcurrentActivityTaskExecutions: lane === 'waits' ? WAITING_SLOTS : settings.slots,
          ...(queue === cluster.name && this.forWorkflows()),
        }),
      ),
    );
    await Promise.all(polls);
  }

  private forWorkflows(): Partial<WorkerOptions> {
    return {
      workflowBundle: this.bundle,
      sinks: storeSinks(this.cluster, this.mirrors),
      dataConverter: { payloadCodecs: [parcelCodec(this.cluster, this.mirrors)] },
      workflowFailureErrorTypes: { '*': ['Error'] },
      // How long a run waits for the worker that has it in memory, before another replays it.
      stickyQueueScheduleToStartTimeout: 2000,
      maxConcurrentWorkflowTaskPolls: 2,
      ...PATIENT_SANDBOX,
    };
  }

  private queuesOf(lane: Lane): string[] {
    return [undefined, ...this.settings.labels].map((label) => queueOf(this.cluster.name, lane, label));
  }

  private async stopPolling(queues: string[]): Promise<void> {
    const stop = async (queue: string): Promise<void> => {
      const poller = await this.pollers.get(queue);
      if (poller?.worker.getState() === 'RUNNING') poller.worker.shutdown();
      await poller?.ended;
    };
    await Promise.allSettled(queues.map(stop));
  }

  private async pulse(): Promise<void> {
    const { id, startedAt, isDraining, jobs } = this;
    const { name, labels, slots } = this.settings;
    const running = Array.from(jobs.running, ({ status }) => status);
    const details: WorkerDetails = {
      id,
      name,
      pid: process.pid,
      version,
      labels,
      slots,
      startedAt,
      isDraining,
      running,
      disk: this.flows.disk,
      flows: this.flows.running,
    };
    await Promise.all([this.cluster.roster.report(id, details), jobs.review()]);
  }

  /** Sees to the lines whose first run missed its nudge, or was lost by Temporal. */
  private async makeRound(): Promise<void> {
    const { cluster } = this;
    this.parts.workers = await cluster.workers();
    const lines = await cluster.holds.waitedFor();
    const front = lines.length > 0 ? await cluster.holds.front(lines) : [];
    for (const { run, hold, granted } of new Map(front.map((each) => [`${each.run} ${each.granted}`, each])).values()) {
      if (hold !== null) await (granted ? cluster.keepGoing({ run, hold }) : cluster.nudge(run, hold));
    }
  }

  private repeat(work: () => Promise<void>, rest: number): void {
    const report = (error: unknown): void => this.settings.log(messageOf(error));
    this.duties.push(keepDoing(work, () => rest, this.closed.signal, report));
  }
}
