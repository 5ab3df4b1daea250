// The work that a run has out, as activities.
import { CancellationScope, workflowInfo } from '@temporalio/workflow';
import type { Machine } from '../../../workflow/machine.ts';
import { type Answer, type Hold, type Order, queueOf, subjectOf, WAITING_KINDS, type Work } from '../protocol.ts';
import { local, orderWork } from './calls.ts';

/** Temporal allows a workflow 2,000 pending activities. */
const MOST_PENDING = 1000;

export class Orders {
  /** By path. */
  readonly open = new Map<string, Order>();
  private readonly unsent = new Set<Order>();
  private readonly pending = new Map<Order, CancellationScope>();
  /** The paths whose last work was lost. */
  readonly lost = new Set<string>();
  private count = 0;

  constructor(
    private readonly hold: Hold,
    private readonly machine: Machine,
    private readonly onAnswer: (path: string, answer: Answer | undefined) => void,
  ) {}

  order({ path, attempt, followsCrash }: Work, sequence: number, unattended: boolean): void {
    const key = `${workflowInfo().runId.slice(-12)}-${++this.count}/${subjectOf(path, attempt)}`;
    this.add({
      ...this.hold,
      path,
      attempt,
      followsCrash,
      key,
      sequence,
      unattended: this.lost.delete(path) || unattended,
    });
  }

  add(order: Order): void {
    this.open.set(order.path, order);
    this.unsent.add(order);
  }

  send(): void {
    for (const order of this.unsent) {
      const { path, isBegun } = order;
      const { plan } = this.machine.task(path);
      if (this.pending.size >= MOST_PENDING) return;
      this.unsent.delete(order);
      const lane = isBegun || WAITING_KINDS.includes(plan.kind) ? 'waits' : 'tasks';
      const queue = queueOf(workflowInfo().taskQueue, lane, isBegun ? undefined : this.machine.labelOf(path));
      const scope = new CancellationScope();
      this.pending.set(order, scope);
      // A chain stays on this worker, which is fastest. Branches go through the queue, and so spread.
      const answer = scope.run(() => orderWork(order, queue, this.open.size === 1 && !isBegun));
      this.settle(order, answer);
    }
  }

  /** A worker that has begun it hears of this through the store. Temporal takes back what none has. */
  cancel(path: string): void {
    const order = this.open.get(path);
    if (order?.isBegun) return;
    if (order && this.unsent.delete(order)) this.settle(order, local.abandon(order));
    else if (order) this.pending.get(order)?.cancel();
  }

  private settle(order: Order, answer: Promise<Answer | undefined>): void {
    void answer
      .catch(() => CancellationScope.nonCancellable(() => local.abandon(order)))
      .then((settled) => {
        this.pending.delete(order);
        if (!settled) this.add({ ...order, isBegun: true });
        this.onAnswer(order.path, settled);
      });
  }
}
