import { isDiskFull } from '../store/database.ts';
import { answerRequests } from '../store/dead-letters.ts';
import type { FlowStore } from '../store/flow-store.ts';
import type { Retention } from '../store/provenance.ts';
import type { Node } from './node.ts';
import { placeQueues } from './wiring.ts';

const EVERY = 1000;
const PRUNE_EVERY = 60_000;

/** What a running flow does now and then: expiry, retention, and other processes' requests. */
export class Housekeeping {
  dueAt = 0;
  private pruneAt = 0;

  constructor(
    private readonly nodes: Node[],
    private readonly store: FlowStore,
    private readonly retention: Retention,
  ) {}

  /** Tells whether it was due. */
  run(now: number): boolean {
    const { nodes, store } = this;
    if (now < this.dueAt) return false;
    this.dueAt = now + EVERY;
    for (const { inbox } of nodes) inbox.expire();
    try {
      if (answerRequests(store)) placeQueues(nodes, store);
      if (now >= this.pruneAt) {
        this.pruneAt = now + PRUNE_EVERY;
        store.provenance.prune(this.retention);
      }
    } catch (error) {
      // The next commit pauses the flow.
      if (!isDiskFull(error)) throw error;
    }
    return true;
  }
}
