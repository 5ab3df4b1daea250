// The items that `wait` holds. Of most, only a hash of the signal's key is in memory, and they are read as needed.
import type { Item } from './item.ts';
import { Pile } from './store/pile.ts';
import { inlineSize, MOST_BYTES_IN_MEMORY, MOST_ITEMS_IN_MEMORY } from './store/segment.ts';

const HASH_BITS = 22;
const MOST_NAMED = 100;
/** How many items one step looks at, so that the queues behind it keep their limits. */
const MOST_AT_ONCE = 1000;

/** An item, its signal's key, and when it expires. */
export type Waiter = [item: Item, key: string, until: number];

/** Those that came in one step. */
interface Group {
  pile: Pile;
  hashes: Uint32Array;
  soonest: number;
}

/** FNV-1a. */
function hashOf(key: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  return (hash ^ (hash >>> HASH_BITS)) & (2 ** HASH_BITS - 1);
}

/** Any number of keys in fixed memory. It may seem to have others too. */
class KeySet {
  /** Undefined once there are many. */
  named: Set<string> | undefined = new Set();
  private readonly bits = new Uint8Array(2 ** HASH_BITS / 8);

  add(key: string): void {
    const hash = hashOf(key);
    this.bits[hash >>> 3] = (this.bits[hash >>> 3] as number) | (1 << (hash & 7));
    if ((this.named?.add(key).size ?? 0) > MOST_NAMED) this.named = undefined;
  }

  readonly has = (hash: number): boolean => ((this.bits[hash >>> 3] as number) & (1 << (hash & 7))) !== 0;

  clear(): void {
    if (this.named?.size !== 0) this.bits.fill(0);
    this.named = new Set();
  }
}

export class WaitingRoom {
  /** Oldest first. */
  private groups: Group[] = [];
  /** A round goes through the groups for the keys that had changed when it began. */
  private changed = new KeySet();
  private sought = new KeySet();
  private cursor = 0;
  private readonly unshelved = new Map<Group, number>();
  private liveItems = 0;
  private liveBytes = 0;
  private soonest = Infinity;

  /** Comes at the start of a step. */
  tidy(): void {
    if (this.liveItems <= MOST_ITEMS_IN_MEMORY && this.liveBytes <= MOST_BYTES_IN_MEMORY) return;
    for (const group of this.unshelved.keys()) {
      this.forget(group);
      group.pile.shelve();
    }
  }

  add(waiters: Waiter[]): void {
    if (waiters.length > 0) this.groups.push(this.groupOf(waiters));
  }

  signalled(key: string): void {
    if (this.groups.length > 0) this.changed.add(key);
  }

  /** When `review` next has something to do. */
  get dueAt(): number {
    return this.cursor > 0 || this.changed.named?.size !== 0 ? 0 : this.soonest;
  }

  /** Gives `decide` some groups in which an item may have been signalled or have expired. It gives back who stays. */
  review(now: number, hasSignal: (key: string) => boolean, decide: (items: Item[]) => Waiter[]): void {
    if (this.cursor === 0) {
      [this.sought, this.changed] = [this.changed, this.sought];
      this.changed.clear();
      this.soonest = Infinity;
    }
    const { groups, sought } = this;
    // Of many that wait for one signal, the first may use it up.
    const isUsedUp = (): boolean => sought.named !== undefined && ![...sought.named].some(hasSignal);
    for (let looked = 0, seeks = !isUsedUp(); this.cursor < groups.length; this.cursor++) {
      if (looked >= MOST_AT_ONCE) return;
      const group = groups[this.cursor] as Group;
      if (group.soonest <= now || (seeks && group.hashes.some(sought.has))) {
        looked += group.hashes.length;
        this.forget(group);
        groups[this.cursor] = this.groupOf(decide(group.pile.unshelve()));
        seeks &&= !isUsedUp();
      } else this.soonest = Math.min(this.soonest, group.soonest);
    }
    this.groups = groups.filter(({ hashes }) => hashes.length > 0);
    this.cursor = 0;
  }

  private groupOf(waiters: Waiter[]): Group {
    const hashes = Uint32Array.from(waiters, ([, key]) => hashOf(key));
    const group = { pile: new Pile(), hashes, soonest: Infinity };
    let bytes = 0;
    for (const [item, , until] of waiters) {
      group.pile.add(item);
      group.soonest = Math.min(group.soonest, until);
      bytes += inlineSize(item);
    }
    if (waiters.length > 0) this.unshelved.set(group, bytes);
    this.liveItems += waiters.length;
    this.liveBytes += bytes;
    this.soonest = Math.min(this.soonest, group.soonest);
    return group;
  }

  private forget(group: Group): void {
    this.liveItems -= group.pile.live.length;
    this.liveBytes -= this.unshelved.get(group) ?? 0;
    this.unshelved.delete(group);
  }
}
