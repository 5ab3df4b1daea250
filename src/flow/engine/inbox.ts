import type { Item } from '../item.ts';
import type { FlowStore } from '../store/flow-store.ts';
import type { Queue } from '../store/queue.ts';
import { ticketOf } from '../store/ticket.ts';
import { extend, Trail } from '../store/trail.ts';
import { isFull, type Route } from './outlet.ts';

/** The queues in front of one processor. */
export class Inbox {
  readonly routes: Route[] = [];
  /** Those of its routes, its own, and any that an earlier version of the flow left items in. */
  readonly queues: Queue[] = [];
  private turn = 0;

  constructor(
    private readonly store: FlowStore,
    private readonly processor: string,
  ) {}

  get held(): number {
    return this.queues.reduce((held, queue) => held + queue.held, 0);
  }

  /** Those that wait or are being worked on. */
  get count(): number {
    return this.queues.reduce((count, queue) => count + queue.count - queue.held, 0);
  }

  hasReady(now: number): boolean {
    return this.open().some((queue) => queue.hasReady(now));
  }

  take(most: number, now: number): Item[] {
    this.expire();
    const taken: Item[] = [];
    const ready = this.open().filter((queue) => queue.hasReady(now));
    for (const queue of ready) queue.sort();
    this.turn++;
    for (const index of ready.keys()) ready[(index + this.turn) % ready.length]?.take(most, taken);
    return taken;
  }

  /** When a delayed item is next due. */
  nextDue(onlyAwaited: boolean): number {
    const firsts = this.open().map(({ delayed }) => delayed.find(({ isAwaited }) => isAwaited || !onlyAwaited));
    return Math.min(...firsts.map((segment) => segment?.notBefore ?? Infinity));
  }

  expire(): void {
    const now = this.store.time.now();
    for (const { queue, expire } of this.routes) {
      if (expire === 0) continue;
      const ids: number[] = [];
      for (const segment of queue.segments) {
        if (segment.waiting === 0 || segment.oldest + expire > now) continue;
        const wasLoaded = segment.items !== undefined;
        for (const item of queue.takeFrom(segment, (each) => ticketOf(each).enteredAt + expire <= now)) {
          extend(ids, item.id);
          queue.finish(ticketOf(item));
        }
        segment.oldest = Math.min(...(segment.items ?? []).map((item) => (item ? ticketOf(item).enteredAt : now)));
        if (!wasLoaded) this.store.unload(segment);
      }
      if (ids.length === 0) continue;
      const trail = new Trail(this.processor);
      trail.open('EXPIRE').ids = ids;
      this.store.provenance.pending.push(trail);
    }
  }

  /** A full loop cannot hold back its own start, or it would never drain. It keeps new items out instead. */
  private open(): Queue[] {
    if (!this.routes.some((route) => route.loopsBack && isFull(route))) return this.queues;
    return this.routes.flatMap(({ loopsBack, queue }) => (loopsBack ? queue : []));
  }
}
