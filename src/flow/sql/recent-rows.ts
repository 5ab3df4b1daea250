// Remembers the latest rows that were given, so that their stretch can be read again for rows that came late.
import { hash } from 'node:crypto';
import type { Cell } from '../../connectors/database.ts';
import { type Mark, markOf } from './selection.ts';

/** Whether a row may yet get one before it or beside it. Each standing says how many such rows are remembered. */
export const MOST_REMEMBERED = { closed: 0, recent: 10_000, open: 100_000 };

export interface Position {
  /** Every row up to here was given. */
  mark: Mark;
  /** The rows past the mark that were given too. */
  seen: string[];
  /** The same for rows with no value to compare. Absent if those are not wanted, or are too many. */
  nulls?: string[];
}

const spell = (cells: Cell[]): string => JSON.stringify(cells.map((cell) => cell?.text));

/** Follows rows that come in order. Each ends in the values of the cursors, and its number from `MOST_REMEMBERED`. */
export class RecentRows {
  private readonly given = new Map<string, number>();
  private readonly nulls: string[] = [];
  private kept: { mark: Mark; print: string; most: number }[] = [];
  private mark: Mark;
  /** The values of the last row. */
  greatest: Mark = [];

  /** @param areKey Whether the cursors tell a row, so that one whose other values change is not new. */
  constructor(
    private readonly before: Position,
    private readonly cursors: number,
    private readonly areKey: boolean,
  ) {
    for (const print of [...before.seen, ...(before.nulls ?? [])])
      this.given.set(print, (this.given.get(print) ?? 0) + 1);
    this.mark = before.mark;
  }

  isNew(row: Cell[]): boolean {
    const mark = markOf(row.slice(-this.cursors - 1, -1));
    const most = Number(row.at(-1)?.text);
    if (mark.length === 0 && !this.before.nulls) return false;
    if (mark.length > 0) this.greatest = mark;
    if (mark.length > 0 && most === 0) {
      this.mark = mark;
      if (this.given.size === 0) return true;
    }
    const print = hash('sha1', spell(row.slice(this.areKey ? -this.cursors - 1 : 0, -1)), 'base64').slice(0, 16);
    if (mark.length === 0 && this.nulls.length <= MOST_REMEMBERED.open) this.nulls.push(print);
    if (mark.length > 0 && most > 0 && this.kept.push({ mark, print, most }) > 2 * MOST_REMEMBERED.open) this.forget();
    const left = this.given.get(print) ?? 0;
    if (left > 1) this.given.set(print, left - 1);
    else this.given.delete(print);
    return left === 0;
  }

  position(): Position {
    this.forget();
    const nulls = this.nulls.length > MOST_REMEMBERED.open ? undefined : this.before.nulls && this.nulls;
    return { mark: this.mark, seen: this.kept.map(({ print }) => print), nulls };
  }

  /** Moves the mark over the oldest rows, where there are too many. */
  private forget(): void {
    const { kept } = this;
    const last = kept.findLastIndex(({ most }, index) => kept.length - index > most);
    this.mark = kept[last]?.mark ?? this.mark;
    this.kept = kept.slice(last + 1);
  }
}
