// The cluster as a command or a server sees it: where runs are handed in, and how they are reached.
import { randomBytes } from 'node:crypto';
import type { Client, WorkflowStartOptions } from '@temporalio/client';
import type { WorkflowPlan } from '../../definition/plan.ts';
import { updateNote } from '../../store/notes.ts';
import { Holds } from '../../store/postgres/holds.ts';
import { Parcels } from '../../store/postgres/parcels.ts';
import type { PostgresStore } from '../../store/postgres/postgres-store.ts';
import { Roster } from '../../store/postgres/roster.ts';
import { CLUSTER } from '../../store/store.ts';
import { alreadyRunning, turnOf } from '../hosting.ts';
import { type Hold, LOOK_SIGNAL, TEMPORAL_PATIENCE } from './protocol.ts';
import { reportsOf, takesWork, type WorkerReport } from './reports.ts';
import { salvage } from './salvage.ts';
import { connectionSettings, sdk, unreachable } from './sdk.ts';

const NAME_NOTE = 'cluster name';
const CONNECT_TIMEOUT = 10_000;
const PATIENCE = 30_000;

/** How a run was handed in. */
export interface Start {
  /** The process that held it until then. */
  from: string;
  callers: string[];
  watches: boolean;
  corrected?: boolean;
  unattended?: boolean;
  isServed?: boolean;
}

/** The first process to join names it. */
function nameIn(store: PostgresStore, environment: string): Promise<string> {
  return updateNote<string>(
    store,
    NAME_NOTE,
    (name) => name ?? `millrace-${environment}-${randomBytes(4).toString('hex')}`,
  );
}

export class Cluster {
  readonly holds: Holds;
  readonly parcels: Parcels;
  readonly roster: Roster;

  private constructor(
    readonly store: PostgresStore,
    readonly address: string,
    readonly client: Client,
    /** Its task queues start with this, so that several projects and environments can share a namespace. */
    readonly name: string,
  ) {
    this.holds = new Holds(store.database);
    this.parcels = new Parcels(store.database);
    this.roster = new Roster(store.database);
  }

  static async connect(address: string, store: PostgresStore, environment = 'default'): Promise<Cluster> {
    const { Client, Connection, defaultGrpcRetryOptions, makeGrpcRetryInterceptor } = sdk('client');
    const { connectionOptions, namespace } = connectionSettings(address);
    // The first call is not tried again, so that it fails at once, and with its cause.
    let isConnected = false;
    const usual = defaultGrpcRetryOptions();
    const retry = makeGrpcRetryInterceptor({
      ...usual,
      retryableDecider: (...failure) => isConnected && usual.retryableDecider(...failure),
    });
    const connection = Connection.lazy({ ...connectionOptions, interceptors: [retry] });
    const naming = nameIn(store, environment);
    naming.catch(() => undefined);
    try {
      await connection.withDeadline(Date.now() + CONNECT_TIMEOUT, () =>
        connection.workflowService.describeNamespace({ namespace }),
      );
    } catch (error) {
      await connection.close();
      throw unreachable(address, error);
    }
    isConnected = true;
    return new Cluster(store, address, new Client({ connection, namespace }), await naming);
  }

  /** Hands in a run that this process holds. Its place in the line is taken here, so runs keep their order. */
  async submit(run: string, plan: WorkflowPlan, start: Omit<Start, 'from'>): Promise<Hold> {
    const { store, holds } = this;
    const hold = { run, hold: randomBytes(8).toString('hex') };
    const turn = plan.overlap === 'allow' ? undefined : turnOf(plan).resource;
    const offer = await holds.offer(hold, { ...start, from: store.owner } satisfies Start, store.owner, turn);
    // An earlier try got through after all.
    if (!offer) return { run, hold: (await holds.find(run))?.hold ?? hold.hold };
    try {
      const [ahead] = plan.overlap === 'refuse' ? (await store.ticketsAhead(offer.ticket)).living : [];
      if (ahead !== undefined) {
        // If Temporal has lost that one, it would otherwise refuse every run from now on.
        await this.nudge(ahead).catch(() => undefined);
        throw alreadyRunning(plan, ahead);
      }
      await this.keepGoing(hold);
    } catch (error) {
      // Only Temporal's reply may have been lost. If a worker has opened the run, it is under way.
      if (await holds.withdraw(hold, store.owner)) throw error;
    }
    await holds.handOver(run, hold.hold, store.owner);
    return hold;
  }

  /** Starts the run's workflow unless Temporal has it. One that Temporal has lost goes on from the store. */
  async keepGoing(hold: Hold): Promise<void> {
    await this.ask(() => this.client.workflow.start('run', this.optionsOf(hold)));
  }

  /** Likewise for every run, since nobody may be following one. The workers see to those that wait in a line. */
  async keepAllGoing(signal: AbortSignal): Promise<void> {
    for (const hold of await this.holds.underWay()) if (!signal.aborted) await this.keepGoing(hold);
  }

  /** Has the run look for requests and turns. */
  async nudge(run: string, known?: string): Promise<void> {
    const hold = known ?? (await this.holds.find(run))?.hold;
    if (hold === undefined) return;
    const options = { ...this.optionsOf({ run, hold }), signal: LOOK_SIGNAL, signalArgs: [] };
    await this.ask(() => this.client.workflow.signalWithStart('run', options));
  }

  /** With no worker, nobody would answer a request. Says whether this process now holds the run. */
  async takeBackIfDeserted(run: string): Promise<boolean> {
    const [held, workers] = await Promise.all([this.holds.find(run), this.workers()]);
    if (!held || workers.some(takesWork)) return false;
    if (!(await this.store.claimRun(run, CLUSTER))) return false;
    await salvage(this, { run, hold: held.hold });
    await this.holds.drop(run, held.hold);
    // One that is left ends by itself when a worker opens it.
    this.client.workflow
      .getHandle(this.workflowId({ run, hold: held.hold }))
      .terminate()
      .catch(() => undefined);
    return true;
  }

  workflowId({ run, hold }: Hold): string {
    return `${this.name}/${run}/${hold}`;
  }

  workers(): Promise<WorkerReport[]> {
    return reportsOf(this.roster);
  }

  /** Starts a workflow other than a run's, unless Temporal has it. */
  async ensure(type: string, id: string, args: unknown[], isRetried = true): Promise<void> {
    const { retry, ...options } = this.optionsOf({ run: '', hold: '' });
    const own = { workflowId: `${this.name}/${id}`, args, ...(isRetried && { retry }) };
    await this.ask(() => this.client.workflow.start(type, { ...options, ...own }));
  }

  close(): Promise<void> {
    return this.client.connection.close();
  }

  private optionsOf(hold: Hold): WorkflowStartOptions {
    return {
      workflowId: this.workflowId(hold),
      taskQueue: this.name,
      args: [hold],
      workflowIdConflictPolicy: 'USE_EXISTING',
      workflowTaskTimeout: TEMPORAL_PATIENCE,
      retry: { initialInterval: 500, maximumInterval: 5000 },
    };
  }

  private async ask(call: () => Promise<unknown>): Promise<void> {
    await this.client.withDeadline(Date.now() + PATIENCE, call).catch((error: unknown) => {
      throw unreachable(this.address, error);
    });
  }
}
