// Runs a flow: passes over its processors in order, starting every step that is due, until it is drained or stopped.

import { setMaxListeners } from 'node:events';
import { mkdirSync } from 'node:fs';
import { BadCall, Failure, messageOf } from '../../common/failure.ts';
import { steadyNow } from '../../connectors/local/clocks.ts';
import type { FlowPlan } from '../definition/plan.ts';
import type { Worker } from '../processor.ts';
import { lockFlow } from '../store/database.ts';
import { FlowStore } from '../store/flow-store.ts';
import { DEAD } from '../store/keys.ts';
import { Alarm } from './alarm.ts';
import { Committer } from './committer.ts';
import { Contexts } from './contexts.ts';
import type { FlowDocument, FlowHost } from './host.ts';
import { Housekeeping } from './housekeeping.ts';
import { Node, type Surroundings } from './node.ts';
import type { ChangedKeys } from './step-state.ts';
import { wire } from './wiring.ts';

/** How long a step that has been told to end, and then one that has been killed, is waited for. */
const LAST_WAIT = 2000;

export async function runFlow(plan: FlowPlan, host: FlowHost): Promise<FlowDocument> {
  const listener = plan.processors.find(({ declaration, disabled }) => declaration.input === 'listener' && !disabled);
  if (listener && !host.isWatching) {
    throw new BadCall(`"${listener.name}" listens, so the flow would never be drained.`, 'Run it with --watch.');
  }
  mkdirSync(host.folder, { recursive: true });
  const lock = lockFlow(host.folder);
  if (!lock) throw new BadCall(`The flow "${plan.name}" is already running.`, 'Wait for it to end, or stop it.');
  let store: FlowStore | undefined;
  try {
    store = new FlowStore(host.folder, true, host.vault);
    return await new Engine(plan, host, store).run();
  } finally {
    await store?.files.deleted();
    store?.close();
    lock.close();
  }
}

class Engine implements Surroundings {
  readonly committer: Committer;
  readonly isWatching: boolean;
  readonly timeZone: string;
  readonly mask: FlowHost['mask'];
  private readonly asked = new AbortController();
  private readonly killed = new AbortController();
  readonly signal = this.asked.signal;
  private readonly alarm = new Alarm();
  private readonly contexts: Contexts;
  private readonly nodes: Node[];
  isEnding = false;
  private fault: string | undefined;

  constructor(
    private readonly plan: FlowPlan,
    private readonly host: FlowHost,
    readonly store: FlowStore,
  ) {
    this.isWatching = host.isWatching;
    this.timeZone = plan.timeZone;
    this.mask = host.mask;
    this.committer = new Committer(store, this.alarm.ring, (line) => this.log('', line));
    this.contexts = new Contexts(host, { signal: this.signal, kill: this.killed.signal }, this.alarm.ring);
    this.nodes = plan.processors.map((each) => new Node(each, this));
    setMaxListeners(0, this.signal, this.killed.signal);
    wire(this.nodes, store);
  }

  log(processor: string, line: string): void {
    this.host.log(processor, this.mask(line));
  }

  async createWorker(node: Node): Promise<Worker> {
    return node.plan.declaration.create(node.plan.options, this.contexts.of(node));
  }

  stepped(changes?: ChangedKeys): void {
    if (changes) this.contexts.stateChanged(changes);
    this.alarm.ring();
  }

  crash = (error: unknown): void => {
    this.fault ??= this.mask(messageOf(error));
    this.alarm.ring();
  };

  async run(): Promise<FlowDocument> {
    const { stop, abort } = this.host;
    for (const signal of [stop, abort]) signal.addEventListener('abort', this.alarm.ring);
    try {
      await this.start();
      this.host.started?.(() => this.document('STARTED'));
      await this.work().catch(this.crash);
    } finally {
      await this.end().catch(this.crash);
      for (const signal of [stop, abort]) signal.removeEventListener('abort', this.alarm.ring);
    }
    const failed = this.nodes.find(({ troubles }) => troubles.error !== undefined);
    const error = this.fault ?? (failed && `${failed.plan.name}: ${failed.troubles.error}`);
    if (error !== undefined) return { ...this.document('FAILED'), error };
    if (abort.aborted) return this.document('ABORTED');
    if (stop.aborted && !this.isWatching) return this.document('STOPPED');
    return this.document(this.store.queue(DEAD).count > 0 ? 'FAILED' : 'SUCCEEDED');
  }

  private async start(): Promise<void> {
    const enabled = this.nodes.filter(({ plan }) => !plan.disabled);
    const refuse = (node: Node) => (error: unknown) => {
      throw new BadCall(this.mask(`"${node.plan.name}" cannot start: ${messageOf(error)}`));
    };
    for (const node of enabled) node.worker = await this.createWorker(node).catch(refuse(node));
    for (const node of enabled) await node.worker.listen?.().catch(refuse(node));
  }

  private async work(): Promise<void> {
    const { nodes, committer, host } = this;
    const housekeeping = new Housekeeping(nodes, this.store, this.plan.provenance);
    while (!host.stop.aborted && !host.abort.aborted && this.fault === undefined) {
      const now = steadyNow();
      let hasStarted = false;
      for (const node of committer.isPaused ? [] : nodes) while (node.advance(steadyNow())) hasStarted = true;
      if (now >= committer.dueAt) committer.commit();
      if (!committer.isPaused && housekeeping.run(now)) continue;
      const isQuiet = !hasStarted && !committer.isPaused && nodes.every(({ running }) => running === 0);
      if (isQuiet && !this.isWatching && nodes.every((node) => node.nextDue(now, true) === Infinity)) {
        if (!nodes.some((node) => node.drain())) return;
      }
      const due = committer.isPaused ? [] : [housekeeping.dueAt, ...nodes.map((node) => node.nextDue(now, false))];
      const next = hasStarted ? 0 : Math.min(committer.dueAt, ...due);
      await (isQuiet && host.skipTo && next > now ? host.skipTo(next) : this.alarm.until(next));
    }
  }

  private async end(): Promise<void> {
    const { nodes, host } = this;
    this.isEnding = true;
    const reason = new Failure('The flow was stopped.');
    const isUnforced = (): boolean => !host.abort.aborted;
    await this.untilIdle(this.plan.stopGrace, isUnforced);
    this.asked.abort(reason);
    await this.untilIdle(LAST_WAIT, isUnforced);
    if (nodes.some(({ running }) => running > 0)) this.killed.abort(reason);
    await this.untilIdle(LAST_WAIT, () => true);
    this.committer.giveUp(reason);
    try {
      this.store.commit();
      // What cannot be settled now is settled by the next run.
      for (const node of nodes.filter(({ plan, running }) => !plan.disabled && running === 0)) {
        await node.settle().catch(() => undefined);
        this.store.commit();
      }
    } finally {
      for (const node of nodes) await Promise.resolve(node.worker.close?.()).catch(this.crash);
      await this.contexts.close();
    }
    this.store.commit();
  }

  private async untilIdle(longest: number, mayWait: () => boolean): Promise<void> {
    const deadline = steadyNow() + longest;
    while (this.nodes.some(({ running }) => running > 0) && steadyNow() < deadline && mayWait()) {
      try {
        this.committer.commit();
      } catch (error) {
        this.committer.giveUp(error);
        this.crash(error);
      }
      if (this.committer.isPaused) return;
      await this.alarm.until(deadline);
    }
  }

  private document(status: FlowDocument['status']): FlowDocument {
    const processors = this.nodes.map(({ plan, taken, outlets }) => {
      const out = [...outlets.values()].flatMap(({ name, sent }) => (sent > 0 ? [[name, sent]] : []));
      return [plan.name, { in: taken, out: Object.fromEntries(out) }];
    });
    const deadLetters = this.store.queue(DEAD).count;
    const queued = [...this.store.queues.values()].reduce((sum, { count }) => sum + count, 0) - deadLetters;
    const { id } = this.host;
    return { id, flow: this.plan.name, status, processors: Object.fromEntries(processors), queued, deadLetters };
  }
}
