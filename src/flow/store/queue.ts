import type { Item } from '../item.ts';
import { DONE, HELD, inlineSize, type Segment, segmentsOf, TAKEN, WAITING } from './segment.ts';
import { type Place, type Rank, Sorter } from './sorter.ts';
import { type Ticket, ticketOf } from './ticket.ts';

const MOST_TAKEN_BYTES = 16 * 1024 * 1024;

/** Held items of one segment, and their size. */
export interface Shelved {
  segment: Segment;
  indexes: Uint16Array;
  bytes: number;
}

/** What a queue needs of its store. */
export interface Shelf {
  load(segment: Segment): (Item | undefined)[];
  /** Loads it for a while. */
  borrow(segment: Segment): (Item | undefined)[];
  unload(segment: Segment): void;
  stage(segment: Segment): void;
  commit(): void;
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
  /** Soonest first. */
  readonly delayed: Segment[] = [];
  private ready: Segment[] = [];
  private sorter: Sorter | undefined;

  constructor(
    readonly key: string,
    private readonly shelf: Shelf,
  ) {}

  prioritize(rankOf: (item: Item) => Rank): void {
    const { shelf } = this;
    this.sorter = new Sorter(rankOf, {
      load: (segment) => shelf.load(segment),
      move: (places) => this.move(places),
      commit: () => shelf.commit(),
    });
  }

  add(segment: Segment): void {
    this.join(segment);
    if (segment.notBefore === 0) this.ready.push(segment);
    else {
      const before = this.delayed.findLastIndex(({ notBefore }) => notBefore <= segment.notBefore);
      this.delayed.splice(before + 1, 0, segment);
    }
  }

  hasReady(now: number): boolean {
    while ((this.delayed[0]?.notBefore ?? Infinity) <= now) this.ready.push(this.delayed.shift() as Segment);
    while (this.ready[0]?.waiting === 0) this.ready.shift();
    return this.ready.length > 0 || this.sorter?.isEmpty === false;
  }

  /** Comes before `take`, and may have to write. */
  sort(): void {
    this.sorter?.admit(this.ready);
  }

  /** Adds to `taken` until it has `most`. */
  take(most: number, taken: Item[]): void {
    let bytes = 0;
    while (this.sorter && taken.length < most && bytes < MOST_TAKEN_BYTES) {
      const next = this.sorter.next();
      if (!next) return;
      const item = this.claim(next.segment, next.index);
      taken.push(item);
      bytes += inlineSize(item);
    }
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

  /** Lets go of held items, but for their places. */
  shelve(segment: Segment, items: Item[]): Shelved {
    const indexes = Uint16Array.from(items, (item) => ticketOf(item).index);
    for (const item of items) ticketOf(item).segment = undefined;
    segment.shelved += items.length;
    this.shelf.unload(segment);
    return { segment, indexes, bytes: items.reduce((bytes, { size }) => bytes + size, 0) };
  }

  /** Gives them back as held items. */
  unshelve({ segment, indexes }: Shelved): Item[] {
    const items = this.shelf.load(segment);
    segment.shelved -= indexes.length;
    return Array.from(indexes, (index) => {
      const item = items[index] as Item;
      Object.assign(ticketOf(item), { segment, index, isResolved: false, isHeld: true });
      return item;
    });
  }

  borrow(segment: Segment): (Item | undefined)[] {
    return this.shelf.borrow(segment);
  }

  /** Lets a taken item wait again, at the head. */
  release(ticket: Ticket): void {
    const { segment, index } = ticket;
    if (!segment) return;
    ticket.segment = undefined;
    this.waitAgain(segment, index);
  }

  /** Lets all that a processor holds wait again. */
  releaseHeld(): void {
    for (const segment of this.held > 0 ? [...this.segments].reverse() : []) {
      for (let index = segment.marks.length - 1; index >= 0; index--)
        if (segment.marks[index] === HELD) this.waitAgain(segment, index);
      segment.shelved = 0;
    }
    this.heldBytes = 0;
  }

  releaseShelved({ segment, indexes, bytes }: Shelved): void {
    const heldBytes = this.heldBytes - bytes;
    for (const index of indexes.toReversed()) this.waitAgain(segment, index);
    segment.shelved -= indexes.length;
    this.heldBytes = heldBytes;
  }

  finishShelved({ segment, indexes, bytes }: Shelved): void {
    for (const index of indexes) {
      segment.marks[index] = DONE;
      if (segment.items) segment.items[index] = undefined;
      const file = segment.files?.[index];
      if (file) this.shelf.releaseFile(file);
    }
    segment.shelved -= indexes.length;
    this.held -= indexes.length;
    this.heldBytes -= bytes;
    this.shrink(segment, indexes.length, bytes);
  }

  finish(ticket: Ticket): void {
    const { segment, index } = ticket;
    if (!segment?.items) return;
    const { source, size } = (segment.items[index] as Item).content;
    ticket.segment = undefined;
    this.mark(segment, index, DONE);
    segment.items[index] = undefined;
    if (typeof source === 'string') this.shelf.releaseFile(source);
    this.shrink(segment, 1, size);
  }

  private join(segment: Segment): void {
    segment.queue = this;
    this.segments.add(segment);
    this.count += segment.left;
    this.bytes += segment.bytes;
  }

  private shrink(segment: Segment, count: number, bytes: number): void {
    segment.bytes -= bytes;
    segment.left -= count;
    this.bytes -= bytes;
    this.count -= count;
    if (segment.left === 0) this.segments.delete(segment);
    this.shelf.changed(segment);
  }

  private waitAgain(segment: Segment, index: number): void {
    this.mark(segment, index, WAITING);
    segment.cursor = Math.min(segment.cursor, index);
    segment.waiting++;
    if (this.sorter) this.sorter.putBack({ segment, index });
    else if (segment.waiting === 1) this.ready.unshift(segment);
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

  private move(places: Place[]): Segment[] {
    const items = places.map(({ segment, index }) => this.claim(segment, index));
    const segments = segmentsOf(items);
    for (const segment of segments) {
      this.shelf.stage(segment);
      this.join(segment);
    }
    for (const item of items) this.finish(ticketOf(item));
    return segments;
  }
}
