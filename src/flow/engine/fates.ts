import { steadyNow } from '../../connectors/local/clocks.ts';
import type { Item } from '../item.ts';
import type { FlowStore } from '../store/flow-store.ts';
import type { Pile } from '../store/pile.ts';
import type { Queue } from '../store/queue.ts';
import { originalOf, type Ticket } from '../store/ticket.ts';

/** A fate of zero or more is a delay. */
const FINISH = -1;
const HOLD = -2;
const PUT_BACK = -3;

/** What becomes of the items that a step was given. */
export class Fates {
  /** How many have left their queue for good, once it has been applied. */
  finished = 0;
  private readonly tickets: Ticket[] = [];
  private readonly fates: number[] = [];
  private readonly piles = new Set<Pile>();
  private readonly returned = new Set<Pile>();
  private marked = 0;

  constructor(private readonly store: FlowStore) {}

  finish(ticket: Ticket): void {
    this.set(ticket, FINISH);
  }

  /** Its shelved items have no tickets that could say so. */
  finishShelved(pile: Pile): void {
    this.piles.add(pile);
  }

  putBackShelved(pile: Pile): void {
    this.returned.add(pile);
  }

  /** A held item may still be sent, in this step or a later one. */
  hold(ticket: Ticket): void {
    this.set(ticket, HOLD);
    ticket.isResolved = false;
    ticket.isHeld = true;
  }

  putBack(ticket: Ticket): void {
    this.set(ticket, PUT_BACK);
  }

  defer(ticket: Ticket, delay: number): void {
    this.set(ticket, Math.max(0, Math.ceil(delay)));
  }

  mark(): void {
    this.marked = this.tickets.length;
  }

  undo(): void {
    for (const ticket of this.tickets.splice(this.marked)) ticket.isResolved = false;
    this.fates.length = this.marked;
  }

  undoAll(): void {
    this.piles.clear();
    this.returned.clear();
    this.marked = 0;
    this.undo();
  }

  apply(): void {
    const deferred = new Map<Queue, Map<number, Item[]>>();
    const [now, { tickets, fates }] = [steadyNow(), this];
    for (let index = 0; index < tickets.length; index++) {
      const [ticket, fate] = [tickets[index] as Ticket, fates[index] as number];
      const queue = ticket.segment?.queue;
      if (!queue) continue;
      if (fate === FINISH) {
        queue.finish(ticket);
        this.finished++;
      } else if (fate === HOLD) queue.hold(ticket);
      else if (fate >= 0) {
        const byDelay = deferred.get(queue) ?? new Map<number, Item[]>();
        const item = originalOf(ticket) as Item;
        if (!byDelay.get(fate)?.push(item)) deferred.set(queue, byDelay.set(fate, [item]));
        queue.finish(ticket);
      }
    }
    for (const part of [...this.piles].flatMap(({ shelved }) => shelved)) {
      part.segment.queue?.finishShelved(part);
      this.finished += part.indexes.length;
    }
    // The last goes back first, so that they keep their order.
    for (let index = fates.lastIndexOf(PUT_BACK); index >= 0; index--) {
      if (fates[index] === PUT_BACK) tickets[index]?.segment?.queue?.release(tickets[index] as Ticket);
    }
    for (const part of [...this.returned].flatMap(({ shelved }) => shelved).reverse())
      part.segment.queue?.releaseShelved(part);
    for (const [queue, byDelay] of deferred) {
      for (const [delay, items] of byDelay) this.store.append(queue, items, now + delay);
    }
  }

  private set(ticket: Ticket, fate: number): void {
    ticket.isResolved = true;
    if (!ticket.segment) return;
    this.tickets.push(ticket);
    this.fates.push(fate);
  }
}
