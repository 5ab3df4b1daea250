// One piece of work on this worker: an attempt at a task, or a part of one.

import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Failure } from '../../common/failure.ts';
import type { Progress, Spread } from '../../connectors/connector.ts';
import type { WorkflowPlan } from '../../definition/plan.ts';
import type { LogEntry } from '../../store/store.ts';
import type { Machine } from '../../workflow/machine.ts';
import { hadEffect } from '../../workflow/state.ts';
import { Attempt, type AttemptHost } from '../attempt.ts';
import { endLeftovers } from '../embedded/orphans.ts';
import { logLines } from '../history.ts';
import { tagOf } from '../run-id.ts';
import { childRunner, flowRunner } from '../runs.ts';
import type { Workspace } from '../workspace.ts';
import type { Cluster } from './cluster.ts';
import type { Mirror } from './mirrors.ts';
import { type Order, type Result, WAITING_KINDS } from './protocol.ts';
import type { RunningWork } from './reports.ts';
import { untilStored } from './until-stored.ts';

const LOG_DELAY = 100;

export class Job implements AttemptHost {
  readonly id: string;
  readonly workspace: Workspace;
  readonly plan: WorkflowPlan;
  readonly machine: Machine;
  readonly runWorkflow: AttemptHost['runWorkflow'];
  readonly runFlow: AttemptHost['runFlow'];
  readonly status: RunningWork;

  note: unknown;
  private readonly kind: string;
  private attempt: Attempt | undefined;
  private kill: boolean | undefined;
  private readonly leaving = new AbortController();
  private readonly scratchName = randomUUID();
  private readonly logs: LogEntry[] = [];
  private writing: Promise<void> = Promise.resolve();
  private later: NodeJS.Timeout | undefined;

  constructor(
    readonly order: Order,
    private readonly cluster: Cluster,
    mirror: Mirror,
    readonly environment: NodeJS.ProcessEnv,
    readonly spread: Spread,
    private readonly scratch: string,
  ) {
    ({ workspace: this.workspace, plan: this.plan, machine: this.machine } = mirror);
    const { run, path, within, unattended } = order;
    const { corrected, isServed } = mirror.start;
    const callers = [...mirror.start.callers, this.plan.name];
    this.id = run;
    this.kind = this.machine.task(path).plan.kind;
    const inherited = { corrected, isServed, unattended, leaveNow: this.leaving.signal };
    this.runWorkflow = childRunner(this.workspace, callers, inherited);
    this.runFlow = flowRunner(this.workspace, { callers, isServed, label: this.machine.labelOf(path) });
    this.status = { run, workflow: this.plan.name, path, isPart: within !== undefined, startedAt: Date.now() };
  }

  /** Whether another worker can take it up at no cost. */
  get onlyWaits(): boolean {
    return WAITING_KINDS.includes(this.kind);
  }

  async run(part?: unknown): Promise<Result> {
    const { order, plan } = this;
    if (order.followsCrash && !order.within) await endLeftovers(new Set([tagOf(this.id, order.path)]), plan.stopGrace);
    if (order.attempt > 1) await this.workspace.refreshSecrets();
    if (this.kill !== undefined) return { type: 'lost', handedBack: true };
    const { isRepeatable } = this.machine.task(order.path).plan;
    const wasStoreAway = this.cluster.store.database.watchForOutage();
    this.attempt = new Attempt({ ...order, part }, this);
    const ending = await this.attempt.ended;
    // A load's own database may be on the store's server, whose restart a run must outlive.
    const isCutOff = ending.type === 'failed' && this.kind === 'replicate' && (await untilStored(wasStoreAway));
    if (isCutOff)
      this.log(order.path, order.attempt, `The store was away while it ran, and it failed: ${ending.error}`);
    await this.flush();
    if (ending.type === 'succeeded') return ending;
    if (this.leaving.signal.aborted) return { type: 'lost', handedBack: isRepeatable && !hadEffect(this.note) };
    return isCutOff ? { type: 'lost' } : ending;
  }

  cancel(kill: boolean): void {
    if (this.kill === true || this.kill === kill) return;
    this.kill = kill;
    this.attempt?.cancel(kill);
  }

  /** Gives it up to another worker. A run that it waits for goes on. */
  leave(kill: boolean): void {
    this.leaving.abort();
    if (this.kind !== 'workflow') this.cancel(kill);
  }

  log(task: string, attempt: number, text: string): void {
    this.logs.push({ task, attempt, at: Date.now(), text });
    this.later ??= setTimeout(() => void this.flush(), LOG_DELAY);
  }

  progress(_: string, progress: Progress): void {
    this.status.progress = progress;
  }

  /** A process's id means nothing on another machine, so orphans are found by their tag alone. */
  track(): void {}

  async keep(_: string, note: unknown): Promise<void> {
    this.note = note;
    const stored = await untilStored(() => this.cluster.parcels.keep(this.order, JSON.stringify(note)));
    if (stored?.result !== null) throw new Failure('It has been handed to another worker.');
  }

  async *readLog(task: string | undefined): AsyncIterable<string> {
    await this.flush();
    yield* logLines(this.cluster.store, this.id, task);
  }

  scratchPath(): string {
    return join(this.scratch, this.scratchName);
  }

  private flush(): Promise<void> {
    clearTimeout(this.later);
    this.later = undefined;
    this.writing = this.writing.then(async () => {
      const logs = this.logs.splice(0);
      // It fails only if the run has been deleted, or the store refuses it for good.
      if (logs.length > 0) await untilStored(() => this.cluster.store.appendLogs(this.id, logs)).catch(() => undefined);
    });
    return this.writing;
  }
}
