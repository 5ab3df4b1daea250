// What a connector supplies, so that every kind of load can be built on it.
import type { Load } from '../database.ts';
import type { ColumnRule } from './fit.ts';
import type { Layout } from './layout.ts';

/** A load that does one thing to all its rows, or fails. The rows of a `delete` are only its key. */
export interface Write extends Pick<Load, 'table' | 'rows' | 'declaredKey' | 'widens'> {
  mode: Exclude<Load['mode'], 'changes'>;
}

export interface Destination {
  layout: Layout;
  /** What can be checked without asking the database. */
  rules: ColumnRule[];
  /** Whether emptying the table would harm rows that refer to it. */
  isReferenced: boolean;
  /** Whether changes to different keys can get in each other's way. Only a writer that cannot undo need say. */
  orderMatters?: boolean;
}

export interface Writer {
  inspect(write: Write): Promise<Destination>;
  /**
   * Throws a `RowFailure` if the fault lies in a row. With `goesOn`, the transaction must survive that: either
   * through `undoable`, or because the failure comes before any row is written, and lists the rows at fault.
   */
  write(write: Write, goesOn: boolean): Promise<number>;
  /** If `work` fails, what it did is undone. */
  undoable?<T>(work: () => Promise<T>): Promise<T>;
}
