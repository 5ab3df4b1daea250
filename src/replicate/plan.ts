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

export interface TablePlan {
  source: PlannedSource;
  /** Left out, it is the name of the source table. Text may be `schema.name`. */
  destination?: string | { schema?: string; name: string };
  mode: 'replace' | 'merge';
  columns?: readonly ColumnChoice[];
  /** Without `table`, of whichever table is read. */
  excluded?: readonly { table?: string; column: string }[];
  /** A condition in DuckDB's SQL. */
  where?: string;
  key?: readonly string[];
  types?: readonly { name: string; type: LogicalType }[];
}

export interface ReplicationPlan {
  tables: TablePlan[];
  toSchema?: string;
  prefix?: string;
}

export const MODES = ['full', 'incremental', 'append', 'history', 'cdc'] as const;

export const UNSUPPORTED_MODE_FIX = 'Use mode "full", or a REPLICATE statement to merge by key.';

/** A name or a pattern, as a list of tables takes it. */
export function sourceNamed(text: string): PlannedSource {
  return /[*?]/.test(text) ? { kind: 'pattern', pattern: text } : { kind: 'table', name: text };
}
