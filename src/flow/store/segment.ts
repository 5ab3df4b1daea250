import type { Item } from '../item.ts';
import type { FragmentCounts } from './codec.ts';
import type { Queue } from './queue.ts';

export const WAITING = 0;
export const TAKEN = 1;
export const HELD = 2;
export const DONE = 3;

/** A queue, or a processor's bins, keep what is beyond these on disk only. */
export const MOST_ITEMS_IN_MEMORY = 20_000;
export const MOST_BYTES_IN_MEMORY = 16 * 1024 * 1024;

const MOST_ITEMS = 1000;
const MOST_INLINE_BYTES = 4 * 1024 * 1024;

/** Items that joined a queue together, and are stored as one row. Those that leave before a commit are never written. */
export class Segment {
  /** Undefined while it is part of a step that has not ended. */
  queue: Queue | undefined;
  /** Its row, once it has one. */
  row: number | undefined;
  /** Undefined while they are only on disk. */
  items: (Item | undefined)[] | undefined;
  /** For each item, the file that has its content, if any has one. */
  files: (string | null)[] | undefined;
  counts: FragmentCounts | undefined;
  /** How many are not done, how many of those wait, and the size of the former. */
  left: number;
  waiting: number;
  bytes = 0;
  /** How many are held by a processor that keeps only their places. */
  shelved = 0;
  /** No item before this one waits. */
  cursor = 0;
  notBefore = 0;
  /** Whether a run without --watch waits for `notBefore`. */
  isAwaited = true;
  /** No item entered the flow before this. */
  oldest = 0;

  constructor(readonly marks: Uint8Array) {
    this.left = marks.reduce((left, mark) => (mark === DONE ? left : left + 1), 0);
    this.waiting = this.left;
  }
}

export function inlineSize({ content }: Item): number {
  return typeof content.source === 'string' ? 0 : content.size;
}

export function segmentsOf(items: Item[]): Segment[] {
  const segments: Segment[] = [];
  for (let start = 0, end = 0; start < items.length; start = end) {
    let [inline, bytes] = [0, 0];
    let hasFiles = false;
    for (; end < items.length && end - start < MOST_ITEMS && inline < MOST_INLINE_BYTES; end++) {
      const { source, size } = (items[end] as Item).content;
      bytes += size;
      if (typeof source === 'string') hasFiles = true;
      else inline += size;
    }
    const segment = new Segment(new Uint8Array(end - start));
    const part = items.slice(start, end);
    segment.items = part;
    segment.bytes = bytes;
    if (hasFiles)
      segment.files = part.map(({ content }) => (typeof content.source === 'string' ? content.source : null));
    segments.push(segment);
  }
  return segments;
}
