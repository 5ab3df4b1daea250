// Gathers items into bins, for the processors that merge many into one.
import type { Item } from './item.ts';
import type { Step } from './processor.ts';
import { Pile } from './store/pile.ts';
import { inlineSize, MOST_BYTES_IN_MEMORY, MOST_ITEMS_IN_MEMORY } from './store/segment.ts';

export interface BinRules {
  /** Bins by `fragment.identifier`, each complete at its `fragment.count`. The limits on entries and size do not apply. */
  defragments: boolean;
  keyOf(item: Item): string;
  /** How many entries an item is. Default 1. */
  entriesOf?(item: Item): number;
  /** Items of several shapes make a bin `isMixed`. */
  shapeOf?(item: Item): string;
  leastEntries: number;
  mostEntries: number;
  leastSize: number;
  mostSize: number;
  mostAge: number;
  mostBins: number;
}

/** For bins that only gather the fragments of one item. */
export function fragmentRules(mostAge = Infinity): BinRules {
  const limits = { leastEntries: 0, mostEntries: Infinity, leastSize: 0, mostSize: Infinity, mostBins: Infinity };
  return { ...limits, defragments: true, keyOf: () => '', mostAge };
}

export interface Bin {
  key: string;
  items: Pile;
  shape: string | undefined;
  isMixed: boolean;
  entries: number;
  size: number;
  openedAt: number;
  /** NiFi's `merge.reason`, once it has left. */
  reason: string;
  /** When defragmenting: the count that its fragments gave, and what is wrong with them. */
  count?: number;
  /** The fragments' indexes, which are listed only if they do not count up from the first. */
  firstIndex?: number;
  indexes?: number[];
  fault?: string;
}

const wholeNumber = (text: string | undefined): number => (/^\d+$/.test(text ?? '') ? Number(text) : Number.NaN);

export class Bins {
  /** Oldest first. */
  private readonly open = new Map<string, Bin>();
  private leaving: Bin[] = [];
  /** The open bins that have items in memory, and how much that is. */
  private readonly unshelved = new Set<Bin>();
  private liveItems = 0;
  private liveBytes = 0;

  constructor(private readonly rules: BinRules) {}

  /** Holds the items, and gives the bins that are ready to be merged. Those that cannot be have been failed. */
  add(items: Item[], step: Step): Bin[] {
    if (this.liveItems > MOST_ITEMS_IN_MEMORY || this.liveBytes > MOST_BYTES_IN_MEMORY) {
      for (const bin of this.unshelved) {
        this.forget(bin);
        bin.items.shelve();
      }
    }
    const now = step.now();
    for (const item of items) {
      step.hold(item);
      if (this.rules.defragments) this.addFragment(item, now, step);
      else this.pack(item, now);
    }
    return this.left(now, step);
  }

  /** Nothing more is on its way. At the end of a run, a bin that would leave by its age does not wait for it. */
  idle(step: Step, isLast: boolean): Bin[] {
    const { defragments, leastEntries, leastSize, mostAge } = this.rules;
    for (const bin of defragments ? [] : this.open.values()) {
      if (bin.entries >= leastEntries && bin.size >= leastSize) this.close(bin, 'MIN_THRESHOLD_REACHED');
      else if (isLast && mostAge < Infinity) this.close(bin, 'TIMEOUT');
    }
    return this.left(step.now(), step);
  }

  private pack(item: Item, now: number): void {
    const { keyOf, entriesOf, mostEntries, mostSize } = this.rules;
    const key = keyOf(item);
    const full = this.open.get(key);
    if (full && full.size + item.size > mostSize) this.close(full, 'MAX_BYTES_THRESHOLD_REACHED');
    const bin = this.put(item, key, now);
    bin.entries += entriesOf?.(item) ?? 1;
    if (bin.entries >= mostEntries) this.close(bin, 'MAX_ENTRIES_THRESHOLD_REACHED');
    else if (bin.size >= mostSize) this.close(bin, 'MAX_BYTES_THRESHOLD_REACHED');
  }

  private addFragment(item: Item, now: number, step: Step): void {
    const [key, written] = [item.get('fragment.identifier'), item.get('fragment.count')];
    if (key === undefined) {
      step.fail(item, 'It has no "fragment.identifier".');
      return;
    }
    const bin = this.put(item, key, now);
    const index = wholeNumber(item.get('fragment.index'));
    const count = written === undefined ? bin.count : wholeNumber(written);
    if (Number.isNaN(index)) bin.fault ??= 'A fragment has no whole number as its "fragment.index".';
    else if (Number.isNaN(count)) bin.fault ??= `"${written}" is not a "fragment.count".`;
    else if (count !== (bin.count ?? count)) bin.fault ??= `The fragments give two counts: ${bin.count} and ${count}.`;
    const first = bin.firstIndex ?? index;
    const before = bin.items.length - 1;
    bin.firstIndex = first;
    if (index !== first + before) bin.indexes ??= Array.from({ length: before }, (_, at) => first + at);
    bin.indexes?.push(index);
    if (count) bin.count = Math.max(count, bin.count ?? 0);
    if (bin.items.length >= (bin.count ?? Infinity)) this.close(bin, 'MAX_ENTRIES_THRESHOLD_REACHED');
  }

  private put(item: Item, key: string, now: number): Bin {
    const shape = this.rules.shapeOf?.(item);
    let bin = this.open.get(key);
    if (!bin) {
      const [oldest] = this.open.size >= this.rules.mostBins ? this.open.values() : [];
      if (oldest) this.close(oldest, 'BIN_MANAGER_FULL');
      bin = { key, items: new Pile(), shape, isMixed: false, entries: 0, size: 0, openedAt: now, reason: '' };
      this.open.set(key, bin);
    }
    if (bin.items.live.length === 0) this.unshelved.add(bin);
    bin.items.add(item);
    bin.isMixed ||= shape !== bin.shape;
    this.liveItems++;
    this.liveBytes += inlineSize(item);
    bin.size += item.size;
    return bin;
  }

  private forget(bin: Bin): void {
    this.unshelved.delete(bin);
    this.liveItems -= bin.items.live.length;
    for (const item of bin.items.live) this.liveBytes -= inlineSize(item);
  }

  private close(bin: Bin, reason: string): void {
    this.forget(bin);
    bin.reason = reason;
    this.open.delete(bin.key);
    this.leaving.push(bin);
  }

  private left(now: number, step: Step): Bin[] {
    for (const bin of this.open.values()) {
      const wait = bin.openedAt + this.rules.mostAge - now;
      if (wait > 0) {
        step.again(wait);
        break;
      }
      this.close(bin, 'TIMEOUT');
    }
    const { leaving } = this;
    this.leaving = [];
    return this.rules.defragments ? leaving.filter((bin) => isWhole(bin, step)) : leaving;
  }
}

/** Puts a bin's fragments in order, or fails them all. */
function isWhole({ items, count, indexes, fault: found }: Bin, step: Step): boolean {
  let fault = found;
  if (indexes && !fault) {
    const indexAt = (position = -1): number => indexes[position] as number;
    const order = Uint32Array.from(indexes.keys()).sort((a, b) => indexAt(a) - indexAt(b));
    const twin = order.find((position, turn) => indexAt(position) === indexAt(order[turn - 1]));
    if (twin === undefined) items.arrange(order);
    else fault = `Two fragments have the index ${indexAt(twin)}.`;
  }
  if (items.length !== count) fault ??= `${items.length} of ${count ?? 'the'} fragments came.`;
  if (fault !== undefined) for (const item of step.unpile(items)) step.fail(item, fault);
  return fault === undefined;
}
