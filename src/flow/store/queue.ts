import type { Item } from '../item.ts';
import { DONE, HELD, inlineSize, type Segment, TAKEN, WAITING } from './segment.ts';
import { type Ticket, ticketOf } from './ticket.ts';

const MOST_TAKEN_BYTES = 16 * 1024 * 1024;

export type Order = (first: Item, second: Item) => number;

/** What a queue needs of its store. */
export interface Shelf {
  load(segment: Segment): (Item | undefined)[];
  changed(segment: Segment): void;
  releaseFile(path: string): void;
}

/** The items on one route. Taking one changes nothing on disk: after a crash, all that are not done wait again. */
export class Queue {
  readonly segments = new Set<Segment>();
  /** Those that are not done, and their size. */
  count = 0;
  bytes = 0;
  /** The part of them that a processor holds, which exerts no back pressure. */
  held = 0;
  heldBytes = 0;
  /** With an order, all that is ready stays in memory. */
  order: Order | undefined;
  /** Soonest first. */
  readonly delayed: Segment[] = [];
  private ready: Segment[] = [];
  /** Under an order, the next item last. */
  private sorted: { item: Item; segment: Segment; index: number }[] = [];

  constructor(
    readonly key: string,
    private readonly shelf: Shelf,
  ) {}

  add(segment: Segment): void {
    segment.queue = this;
    this.segments.add(segment);
    this.count += segment.left;
    this.bytes += segment.bytes;
    if (segment.notBefore === 0) this.ready.push(segment);
    else {
      const before = this.delayed.findLastIndex(({ notBefore }) => notBefore <= segment.notBefore);
      this.delayed.splice(before + 1, 0, segment);
    }
  }

  hasReady(now: number): boolean {
    while ((this.delayed[0]?.notBefore ?? Infinity) <= now) this.ready.push(this.delayed.shift() as Segment);
    while (this.ready[0]?.waiting === 0) this.ready.shift();
    return this.ready.length > 0 || this.sorted.length > 0;
  }

  /** Adds to `taken` until it has `most`. */
  take(most: number, taken: Item[]): void {
    if (this.order) this.takeInOrder(this.order, most, taken);
    let bytes = 0;
    while (taken.length < most && bytes < MOST_TAKEN_BYTES && this.ready[0]) {
      const segment = this.ready[0];
      for (; segment.waiting > 0 && taken.length < most; segment.cursor++) {
        if (segment.marks[segment.cursor] !== WAITING) continue;
        const item = this.claim(segment, segment.cursor);
        taken.push(item);
        bytes += inlineSize(item);
      }
      if (segment.waiting === 0) this.ready.shift();
    }
  }

  /** Takes the waiting items of one segment that pass a test, whether or not they are due. */
  takeFrom(segment: Segment, test: (item: Item) => boolean): Item[] {
    return this.shelf
      .load(segment)
      .flatMap((item, index) =>
        item && segment.marks[index] === WAITING && test(item) ? this.claim(segment, index) : [],
      );
  }

  hold({ segment, index }: Ticket): void {
    if (!segment || segment.marks[index] === HELD) return;
    this.mark(segment, index, HELD);
    this.shelf.changed(segment);
  }

  /** Lets a taken item wait again, at the head. */
  release(ticket: Ticket): void {
    const { segment, index } = ticket;
    if (!segment) return;
    ticket.segment = undefined;
    this.mark(segment, index, WAITING);
    segment.cursor = Math.min(segment.cursor, index);
    if (segment.waiting++ === 0 || (this.order && !this.ready.includes(segment))) this.ready.unshift(segment);
  }

  /** Lets all that a processor holds wait again. */
  releaseHeld(): void {
    for (const segment of this.held > 0 ? [...this.segments].reverse() : []) {
      for (const [index, item] of segment.items?.entries() ?? []) {
        if (item && segment.marks[index] === HELD) this.release(ticketOf(item));
      }
    }
  }

  finish(ticket: Ticket): void {
    const { segment, index } = ticket;
    if (!segment?.items) return;
    const { source, size } = (segment.items[index] as Item).content;
    ticket.segment = undefined;
    this.mark(segment, index, DONE);
    segment.items[index] = undefined;
    segment.bytes -= size;
    this.bytes -= size;
    this.count--;
    if (typeof source === 'string') this.shelf.releaseFile(source);
    if (--segment.left === 0) this.segments.delete(segment);
    this.shelf.changed(segment);
  }

  private mark(segment: Segment, index: number, mark: number): void {
    const change = Number(mark === HELD) - Number(segment.marks[index] === HELD);
    segment.marks[index] = mark;
    if (change === 0) return;
    this.held += change;
    this.heldBytes += change * (segment.items?.[index]?.size ?? 0);
  }

  private claim(segment: Segment, index: number): Item {
    const item = (segment.items ?? this.shelf.load(segment))[index] as Item;
    const ticket = ticketOf(item);
    ticket.segment = segment;
    ticket.index = index;
    ticket.isResolved = false;
    ticket.isHeld = false;
    segment.marks[index] = TAKEN;
    segment.waiting--;
    return item;
  }

  private takeInOrder(order: Order, most: number, taken: Item[]): void {
    if (this.ready.length > 0) {
      const fresh = new Set(this.ready.splice(0));
      const entries = [...fresh].flatMap((segment) =>
        this.shelf.load(segment).flatMap((item, index) => (item ? { item, segment, index } : [])),
      );
      this.sorted = entries.reverse().concat(this.sorted.filter(({ segment }) => !fresh.has(segment)));
      this.sorted.sort((a, b) => order(b.item, a.item));
    }
    while (taken.length < most) {
      const next = this.sorted.pop();
      if (!next) return;
      if (next.segment.marks[next.index] === WAITING) taken.push(this.claim(next.segment, next.index));
    }
  }
}
