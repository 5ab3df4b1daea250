// Items that a processor holds. Once they are shelved only their places are in memory, and they are read as needed.
import { Content } from '../content.ts';
import type { Item } from '../item.ts';
import type { Queue, Shelved } from './queue.ts';
import { inlineSize, MOST_BYTES_IN_MEMORY, MOST_ITEMS_IN_MEMORY, type Segment } from './segment.ts';
import { ticketOf } from './ticket.ts';

const queueOf = ({ segment }: Shelved): Queue => segment.queue as Queue;

/** Its content would keep that of its whole segment in memory. */
function apart(item: Item): Item {
  return inlineSize(item) === 0 ? item : item.with(undefined, Content.of(Buffer.from(item.content.bytes())));
}

export class Pile implements Iterable<Item> {
  length = 0;
  /** The earliest items, and then the latest. */
  readonly shelved: Shelved[] = [];
  live: Item[] = [];
  private shelvedBytes = 0;
  /** For each turn, which item it is of those added. */
  private order: Uint32Array | undefined;

  get first(): Item {
    const [first] = this;
    return first as Item;
  }

  add(item: Item): void {
    this.live.push(item);
    this.length++;
  }

  /** Its items must have been held by steps that have ended. */
  shelve(): void {
    const { live } = this;
    for (let start = 0, end = 0; start < live.length; start = end) {
      const segment = ticketOf(live[start] as Item).segment as Segment;
      while (end < live.length && ticketOf(live[end] as Item).segment === segment) end++;
      const part = (segment.queue as Queue).shelve(segment, live.slice(start, end));
      this.shelved.push(part);
      if (!segment.files) this.shelvedBytes += part.bytes;
    }
    this.live = [];
  }

  /** Gives all its items, each of which may now be sent, or go to another pile. It is then of no more use. */
  unshelve(): Item[] {
    return this.shelved.flatMap((part) => queueOf(part).unshelve(part)).concat(this.live);
  }

  arrange(order: Uint32Array): void {
    if (this.shelved.length > 0) this.order = order;
    else this.live = Array.from(order, (position) => this.live[position] as Item);
  }

  [Symbol.iterator](): Iterator<Item> {
    if (this.shelved.length === 0) return this.live.values();
    return this.order ? this.inOrder(this.order) : this.asAdded();
  }

  *asAdded(): Generator<Item> {
    for (const part of this.shelved) {
      const items = queueOf(part).borrow(part.segment);
      for (const index of part.indexes) yield items[index] as Item;
    }
    yield* this.live;
  }

  /** A window at a time, for which each segment is read once. */
  private *inOrder(order: Uint32Array): Generator<Item> {
    const fitting = Math.ceil((MOST_BYTES_IN_MEMORY * this.length) / (this.shelvedBytes + 1));
    const size = Math.min(MOST_ITEMS_IN_MEMORY, fitting);
    for (let from = 0; from < order.length; from += size) {
      const window = order.subarray(from, from + size);
      const found = new Map<number, Item>();
      let [at, start] = [0, 0];
      for (const position of window.toSorted()) {
        let part = this.shelved[at];
        for (; part && position >= start + part.indexes.length; part = this.shelved[++at]) start += part.indexes.length;
        const stored = part && queueOf(part).borrow(part.segment)[part.indexes[position - start] as number];
        found.set(position, stored ? apart(stored) : (this.live[position - start] as Item));
      }
      for (const position of window) yield found.get(position) as Item;
    }
  }
}
