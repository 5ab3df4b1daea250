// What to replicate. `tables`, REPLICATE and the copy command all compile to this.
import type { LogicalType } from '../connectors/types.ts';

export type PlannedSource =
  /** `name` is as the user wrote it, with or without a schema. */
  | { kind: 'table'; name: string }
  | { kind: 'pattern'; pattern: string; except?: string[] }
  | { kind: 'everything' }
  /** In DuckDB's SQL. */
  | { kind: 'select'; sql: string };

export interface ColumnChoice {
  name: string;
  as?: string;
}

export const MODES = ['full', 'incremental', 'append', 'history', 'cdc'] as const;
export const DELETES = ['hard', 'soft', 'skip'] as const;

export type Mode = (typeof MODES)[number];
export type Deletes = (typeof DELETES)[number];

/** Milliseconds for a cursor that is a time, and a count for one that is a number. */
export type Lookback = { milliseconds: number } | { count: number };

export const USUAL_INTERVAL = { count: 180, unit: 'days' } as const;

/** What CHECKCACHE compares, and whether it mends it. */
export interface Comparison {
  repairs: boolean;
  skipsModified: boolean;
  skipsDeleted: boolean;
  /** Expressions in DuckDB's SQL. */
  start?: string;
  end?: string;
}

export interface TablePlan {
  source: PlannedSource;
  /** Left out, it is the name of the source table. Text may be `schema.name`. */
  destination?: string | { schema?: string; name: string };
  /** `merge` is a REPLICATE's own: with a cursor it is incremental, or appends if there is no key. */
  mode: Mode | 'merge';
  cursor?: string;
  /** In place of `cursor`: the first of these that the table has, if any. With `table`, only for that table. */
  cursorChoices?: readonly { table?: string; column: string }[];
  lookback?: Lookback;
  /** The lowest and the highest cursor to load. */
  start?: string;
  end?: string;
  /** How far REPLICATE_NEXTINTERVAL() is from REPLICATE_LASTMODTIME(). */
  interval?: { count: number; unit: 'minutes' | 'hours' | 'days' | 'weeks' | 'months' | 'years' };
  deletes?: Deletes;
  /** With `cdc`: each change makes a version, as in the mode `history`. */
  history?: boolean;
  /** Starts again, and replaces the rows. */
  reloads?: boolean;
  comparison?: Comparison;
  columns?: readonly ColumnChoice[];
  /** Without `table`, of whichever table is read. */
  excluded?: readonly { table?: string; column: string }[];
  /** A condition in DuckDB's SQL. */
  where?: string;
  key?: readonly string[];
  types?: readonly { name: string; type: LogicalType }[];
  /** True widens tables that a user made too. False alters no table, and leaves new columns out. */
  altersSchema?: boolean;
  cutsText?: boolean;
  continuesOnError?: boolean;
  /** Milliseconds for which it may make no progress. */
  timeout?: number;
  commitEvery?: number;
  toSchema?: string;
  prefix?: string;
}

export interface ReplicationPlan {
  tables: TablePlan[];
  /** How many tables, or key ranges of one table, are read at once. */
  parallel?: number;
  /** Whether to go on following the change log once it is at its end. */
  watches?: boolean;
}

/** A name or a pattern, as a list of tables takes it. */
export function sourceNamed(text: string): PlannedSource {
  return /[*?]/.test(text) ? { kind: 'pattern', pattern: text } : { kind: 'table', name: text };
}
