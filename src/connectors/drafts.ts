// A draft is a table beside a load's destination. It is filled over many commits, and published in one.
import { createHash } from 'node:crypto';
import type { Load, Rows, TableName } from './database.ts';

/** How the names of a load's own tables begin. They are never listed. */
export const OWN_TABLES = 'millrace$';

/** Ends the name of the table that says what a draft holds. */
export const LEDGER = '_ledger';

export function draftOf({ schema, name }: TableName): TableName {
  return { schema, name: OWN_TABLES + createHash('sha256').update(name).digest('hex').slice(0, 16) };
}

export type DraftStep =
  /** Puts some of the load's rows in the draft, which it makes if need be. The table is not touched. */
  | { adds: Rows }
  /** Carries the load out with the draft's rows, of which there are this many. The draft is gone afterwards. */
  | { publishes: number };

export interface DraftPlan {
  /** Differs when a draft for the load would be made in another way. */
  layout: string;
  /** Whether the load takes no longer for it. Otherwise publishing writes every row once more. */
  isFree: boolean;
}

export interface Drafts {
  /** Keeps other loads from the table while `work` runs. A connection that is lost meanwhile is not opened again. */
  holding<T>(table: TableName, work: () => Promise<T>): Promise<T>;
  /** Undefined if the load cannot have a draft. */
  plan(load: Load): Promise<DraftPlan | undefined>;
  /** The names in the schema that begin with `OWN_TABLES`. */
  list(schema: string | undefined): Promise<string[]>;
  drop(tables: TableName[]): Promise<void>;
}
