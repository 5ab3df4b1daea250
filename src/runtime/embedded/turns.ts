// Waits for a turn at something that runs share across processes: a pool, or a workflow that must not overlap.
import type { Store } from '../../store/store.ts';
import { clearUpAfter } from './orphans.ts';

const POLL = 50;
const LONGEST_POLL = 500;

export interface Turn {
  /** Gives up the turn, or the place in the line. */
  leave(): Promise<void>;
}

interface Waiter {
  onWait?: (ahead: string[]) => void;
  onTurn: () => void;
  ticket?: number;
  left: boolean;
}

/** Only the first of a run's own waiters holds a ticket, so a thousand of them cost the store no more than one. */
export class Line {
  private readonly waiters = new Set<Waiter>();
  private serving = false;
  private wake: (() => void) | undefined;

  constructor(
    private readonly store: Store,
    private readonly run: { id: string; grace: number; onFailure: (error: unknown) => void },
    private readonly resource: string,
    private readonly size: number,
  ) {}

  join(onTurn: () => void, onWait?: (ahead: string[]) => void): Turn {
    const waiter: Waiter = { onTurn, onWait, left: false };
    this.waiters.add(waiter);
    if (!this.serving) this.serve().catch(this.run.onFailure);
    return {
      leave: async () => {
        waiter.left = true;
        this.waiters.delete(waiter);
        if (waiter.ticket !== undefined) await this.store.returnTicket(waiter.ticket);
        this.wake?.();
      },
    };
  }

  private async serve(): Promise<void> {
    this.serving = true;
    for (const waiter of this.waiters) {
      waiter.ticket = await this.store.takeTicket(this.resource, this.run.id);
      if (waiter.left) await this.store.returnTicket(waiter.ticket);
      for (let round = 0; !waiter.left; round++) {
        const { living, dead } = await this.store.ticketsAhead(waiter.ticket);
        // A crashed run gives up its turn, but its commands would still overlap.
        for (const id of new Set(dead)) await clearUpAfter(this.store, id, this.run.grace);
        if (waiter.left || living.length < this.size) break;
        if (round === 0) waiter.onWait?.(living);
        await this.pause(Math.min(POLL * (1 + round / 10), LONGEST_POLL));
      }
      if (this.waiters.delete(waiter)) waiter.onTurn();
    }
    this.serving = false;
  }

  private pause(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      this.wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
