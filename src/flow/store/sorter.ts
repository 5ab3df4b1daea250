// The order of a queue that has prioritizers. A long one is sorted on disk, in runs that are merged as it is read.
import type { Item } from '../item.ts';
import { MOST_BYTES_IN_MEMORY, MOST_ITEMS_IN_MEMORY, type Segment, WAITING } from './segment.ts';

/** This many runs of one level are merged into one of the next. */
const FAN_IN = 12;
const MOVED_AT_ONCE = 5000;

/** Compared part by part. The lowest leaves first, and equals leave as they came. */
export type Rank = (number | bigint | string)[];

export interface Place {
  segment: Segment;
  index: number;
}

interface Entry extends Place {
  rank: Rank;
}

interface Run {
  /** The next one last. */
  entries: Entry[];
  /** Those that follow, on disk and in order. */
  segments: Segment[];
  level: number;
}

/** What a sorter needs of its queue. */
export interface Mover {
  load(segment: Segment): (Item | undefined)[];
  /** Puts waiting items into new segments, in this order. */
  move(places: Place[]): Segment[];
  commit(): void;
}

function compare({ rank: first }: Entry, { rank: second }: Entry): number {
  for (let at = 0; at < first.length; at++) {
    const [a, b] = [first[at] as number, second[at] as number];
    if (a !== b) return a < b ? -1 : 1;
  }
  return 0;
}

const lastFirst = (a: Entry, b: Entry): number => compare(b, a);
const newRun = (level = 0): Run => ({ entries: [], segments: [], level });
const isFilled = ({ entries, segments }: Run): boolean => entries.length + segments.length > 0;

export class Sorter {
  /** What was taken and put back, the runs on disk from the oldest, and the latest items. */
  private readonly returned = newRun();
  private stored: Run[] = [];
  private readonly latest = newRun();
  private latestBytes = 0;

  constructor(
    private readonly rankOf: (item: Item) => Rank,
    private readonly mover: Mover,
  ) {}

  get isEmpty(): boolean {
    return !isFilled(this.returned) && !isFilled(this.latest) && !this.stored.some(isFilled);
  }

  /** Takes segments from the front of `fresh`. If it throws, as on a full disk, it can be called again. */
  admit(fresh: Segment[]): void {
    const { latest } = this;
    while (fresh.length > 0) {
      if (latest.entries.length === 0) this.latestBytes = 0;
      const entries: Entry[] = [];
      while (fresh.length > 0 && !this.isCrowded(entries.length)) {
        const segment = fresh.shift() as Segment;
        entries.push(...this.entriesOf(segment));
        if (!segment.files) this.latestBytes += segment.bytes;
      }
      latest.entries = entries.reverse().concat(latest.entries).sort(lastFirst);
      if (this.isCrowded(0)) this.spill();
    }
  }

  putBack(place: Place): void {
    const { entries } = this.returned;
    const entry = { ...place, rank: this.rankOf(this.mover.load(place.segment)[place.index] as Item) };
    entries.splice(entries.findLastIndex((other) => compare(other, entry) >= 0) + 1, 0, entry);
  }

  next(): Place | undefined {
    return this.nextOf([this.returned, ...this.stored, this.latest]);
  }

  private isCrowded(more: number): boolean {
    return this.latest.entries.length + more > MOST_ITEMS_IN_MEMORY || this.latestBytes > MOST_BYTES_IN_MEMORY;
  }

  private entriesOf(segment: Segment): Entry[] {
    if (segment.waiting === 0) return [];
    return this.mover
      .load(segment)
      .flatMap((item, index) =>
        item && segment.marks[index] === WAITING ? { segment, index, rank: this.rankOf(item) } : [],
      );
  }

  /** An item may have expired since it was entered. */
  private headOf(run: Run): Entry | undefined {
    for (;;) {
      const head = run.entries.at(-1);
      if (head && head.segment.marks[head.index] === WAITING) return head;
      if (head) run.entries.pop();
      else if (run.segments.length === 0) return undefined;
      else run.entries = this.entriesOf(run.segments.shift() as Segment).reverse();
    }
  }

  private nextOf(runs: Run[]): Entry | undefined {
    let [best, from]: [Entry?, Run?] = [];
    for (const run of runs) {
      const head = this.headOf(run);
      if (head && (!best || compare(head, best) < 0)) [best, from] = [head, run];
    }
    return from?.entries.pop();
  }

  private spill(): void {
    this.stored = this.stored.filter(isFilled);
    this.merge([this.latest], this.stored.length, 0);
    for (let level = 0; this.stored.at(-FAN_IN)?.level === level; level++)
      this.merge(this.stored.slice(-FAN_IN), this.stored.length - FAN_IN, level + 1);
  }

  /** The new run stands before its sources, so the order holds wherever this is cut off. */
  private merge(sources: Run[], at: number, level: number): void {
    const merged = newRun(level);
    this.stored.splice(at, 0, merged);
    while (sources.some(isFilled)) {
      const places: Place[] = [];
      for (let bytes = 0; places.length < MOVED_AT_ONCE && bytes < MOST_BYTES_IN_MEMORY; ) {
        const place = this.nextOf(sources);
        if (!place) break;
        places.push(place);
        if (!place.segment.files) bytes += place.segment.bytes / place.segment.left;
      }
      merged.segments.push(...this.mover.move(places));
      this.mover.commit();
    }
    this.stored = this.stored.filter(isFilled);
  }
}
