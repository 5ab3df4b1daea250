// One processor in a running flow: when it may take a step, and what follows from each.

import { Failure, messageOf } from '../../common/failure.ts';
import { steadyNow } from '../../connectors/local/clocks.ts';
import type { ProcessorPlan } from '../definition/plan.ts';
import type { Item } from '../item.ts';
import type { Step, Worker } from '../processor.ts';
import type { FlowStore } from '../store/flow-store.ts';
import { settleScope } from '../store/keys.ts';
import { type Ticket, ticketOf } from '../store/ticket.ts';
import { Clock } from './clock.ts';
import type { Committer } from './committer.ts';
import { Inbox } from './inbox.ts';
import { isFull, type Outlet, outletsOf, roomInAll } from './outlet.ts';
import type { ChangedKeys } from './step-state.ts';
import { type Owner, Transaction } from './transaction.ts';
import { Troubles } from './troubles.ts';
import { failsNoItem, failUnresolved, workOnEach } from './work.ts';

const BATCH_SIZE = 1000;
const LONGEST_GATHERING = 200;
const JUST_NOW = 10;

/** What a node needs of its flow. */
export interface Surroundings {
  store: FlowStore;
  committer: Committer;
  isWatching: boolean;
  isEnding: boolean;
  timeZone: string;
  signal: AbortSignal;
  mask(text: string): string;
  log(processor: string, line: string): void;
  createWorker(node: Node): Promise<Worker>;
  /** A step has ended, and changed this state. */
  stepped(changes?: ChangedKeys): void;
  crash(error: unknown): void;
}

type Work = (step: Transaction) => void | Promise<void>;

export class Node implements Owner {
  readonly store: FlowStore;
  readonly outlets: Map<string, Outlet>;
  readonly inbox: Inbox;
  readonly clock: Clock;
  /** Every processor from which items can reach it. */
  upstream: Node[] = [];
  worker: Worker = {};
  running = 0;
  /** How many items it has dealt with. */
  taken = 0;
  readonly troubles: Troubles;
  private isUnsettled = true;

  constructor(
    readonly plan: ProcessorPlan,
    private readonly flow: Surroundings,
  ) {
    this.store = flow.store;
    this.outlets = outletsOf(plan, flow.store);
    this.inbox = new Inbox(flow.store, plan.name);
    this.clock = new Clock(plan, flow.isWatching, flow.timeZone);
    this.troubles = new Troubles(plan, flow);
  }

  mask(text: string): string {
    return this.flow.mask(text);
  }

  retryDelay({ attempts }: Ticket): number | undefined {
    return this.troubles.retryDelay(attempts);
  }

  get isSource(): boolean {
    return this.worker.poll !== undefined && this.inbox.routes.every(({ loopsBack }) => loopsBack);
  }

  get isBlocked(): boolean {
    return this.freeRoom === 0;
  }

  get room(): number {
    return Math.max(1, this.freeRoom);
  }

  private get freeRoom(): number {
    const { disabled, declaration, options } = this.plan;
    return roomInAll(this.outlets.values(), !disabled && declaration.avoidsFullRoutes?.(options) === true);
  }

  get isPaused(): boolean {
    return this.flow.committer.isPaused || this.flow.isEnding;
  }

  private get isOff(): boolean {
    return this.plan.disabled || this.troubles.error !== undefined;
  }

  /** Starts a step if one is due, and tells whether it did. */
  advance(now: number): boolean {
    const { worker, clock } = this;
    if (this.isOff || now < clock.restUntil || this.running >= this.plan.concurrentTasks) return false;
    if (this.isUnsettled) return this.running === 0 && this.start(() => this.settle());
    if (this.isBlocked) return false;
    if (this.inbox.hasReady(now)) return !this.isGathering(now) && this.start(() => this.consume(now));
    if (this.running > 0) return false;
    if (this.isSource && now >= clock.pollAt) return this.start(() => this.poll());
    if (!worker.idle || this.inbox.held === 0) return false;
    const isDue = now >= clock.idleAt || (clock.wantsIdle && !this.upstream.some((node) => node.isBusy(now, this)));
    return isDue && this.start(() => this.idle(false));
  }

  /** Gives a processor that holds items its last word, in a run without --watch. */
  drain(): boolean {
    if (!this.worker.idle || this.isOff || this.isBlocked || this.inbox.held === 0 || this.clock.isDrained)
      return false;
    return this.start(() => this.idle(true));
  }

  /** When it next has something to do by the clock. A run without --watch waits only for what is `awaited`. */
  nextDue(now: number, onlyAwaited: boolean): number {
    const { clock, inbox } = this;
    if (this.isOff || this.running >= this.plan.concurrentTasks) return Infinity;
    if (this.isUnsettled) return this.running === 0 ? clock.restUntil : Infinity;
    if (this.isBlocked) return Infinity;
    const times = [inbox.hasReady(now) ? now : inbox.nextDue(onlyAwaited)];
    if (this.running === 0 && this.isSource) times.push(clock.pollAt);
    if (this.running === 0 && !onlyAwaited && this.worker.idle && inbox.held > 0) times.push(clock.idleAt);
    return Math.max(Math.min(...times), clock.restUntil);
  }

  /** A listener's step. */
  async receive(work: (step: Step) => void | Promise<void>): Promise<void> {
    if (this.flow.isEnding) throw new Failure('The flow is stopping.');
    this.running++;
    try {
      await this.transact(work, []);
      await this.flow.committer.durable();
    } finally {
      this.running--;
      this.flow.stepped();
    }
  }

  /** Deletes the sources of what has been committed, or whatever else was asked for. */
  async settle(): Promise<void> {
    const { store, plan, worker } = this;
    const scope = settleScope(plan.name);
    const notes = worker.settle ? store.state.entries(scope) : new Map();
    if (notes.size > 0) await this.flow.committer.durable();
    for (const [key, note] of notes) {
      await worker.settle?.(note as never);
      store.state.set(scope, key, undefined);
    }
    this.isUnsettled = worker.settle !== undefined && store.state.entries(scope).size > 0;
  }

  /** Each step with effects costs syncs, so a short batch waits a moment while those before it are making more. */
  private isGathering(now: number): boolean {
    const { effects, isUrgent, batchSize = 1 } = this.plan.declaration;
    if (
      !effects ||
      isUrgent ||
      this.inbox.count >= batchSize ||
      this.inbox.routes.some(isFull) ||
      now > this.clock.consumedAt + LONGEST_GATHERING
    )
      return false;
    return this.upstream.some(({ plan, clock }) => !plan.declaration.effects && now - clock.consumedAt < JUST_NOW);
  }

  private isBusy(now: number, asker: Node): boolean {
    if (this.running > 0 || this.nextDue(now, true) < (this.flow.isWatching ? now + 1 : Infinity)) return true;
    const hasBins = this.clock.wantsIdle && this.worker.idle !== undefined && this.inbox.held > 0;
    return hasBins && !this.isBlocked && !this.upstream.includes(asker);
  }

  private start(task: () => Promise<void>): true {
    this.running++;
    task()
      .catch((error: unknown) => {
        this.clock.restUntil = steadyNow() + this.troubles.stumbled(error);
      })
      .catch(this.flow.crash)
      .finally(() => {
        this.running--;
        this.flow.stepped();
      });
    return true;
  }

  private async poll(): Promise<void> {
    this.clock.polling();
    const step = await this.transact((each) => this.worker.poll?.(each), []).catch((error: unknown) => {
      this.clock.pollAt = 0;
      throw error;
    });
    this.clock.polled(step.againIn);
  }

  private async idle(isLast: boolean): Promise<void> {
    this.clock.idling(isLast);
    const step = await this.transact((each) => this.worker.idle?.(each, isLast), []);
    this.clock.idleIn(step.againIn);
  }

  private async consume(now: number): Promise<void> {
    const { worker, plan, flow, clock } = this;
    const { effects, batchSize = effects ? 1 : BATCH_SIZE } = plan.declaration;
    const share = Math.ceil(this.inbox.count / plan.concurrentTasks);
    const items = this.inbox.take(
      worker.each && clock.isPaced ? 1 : Math.min(batchSize, share, worker.idle ? Infinity : this.room),
      now,
    );
    if (items.length === 0) return;
    const work: Work = (step) => {
      if (effects && items.some((item) => ticketOf(item).segment?.row === undefined)) this.store.commit();
      return worker.each ? workOnEach(worker, items, step, flow.signal) : worker.batch?.(items, step);
    };
    const step = await this.transact(work, items).catch(async (error: unknown) => {
      if (failsNoItem(error, flow.signal)) {
        for (const ticket of items.map(ticketOf).reverse()) ticket.segment?.queue?.release(ticket);
        throw error;
      }
      return this.transact((failing) => {
        for (const item of items) failing.fail(item, messageOf(error));
      }, items);
    });
    clock.consumed(step.rest ?? 0, step.againIn);
    if (effects && !step.isVouchedFor) await flow.committer.durable();
  }

  /** Applies the step before it returns, unless the work has to wait for something. */
  private async transact(work: Work, items: Item[]): Promise<Transaction> {
    const step = new Transaction(this);
    try {
      const pending = work(step);
      if (pending) await pending;
      failUnresolved(items, step);
    } catch (error) {
      step.abandon();
      if (this.worker.idle) await this.restart();
      throw error;
    }
    this.flow.stepped(step.apply());
    this.taken += step.fates.finished;
    this.isUnsettled ||= step.hasNotes;
    this.troubles.stepped(step.failures);
    return step;
  }

  /** What a worker remembers of the items that it holds cannot be undone, so a new one is given them again. */
  private async restart(): Promise<void> {
    for (const queue of this.inbox.queues) queue.releaseHeld();
    await this.worker.close?.();
    this.worker = await this.flow.createWorker(this);
  }
}
