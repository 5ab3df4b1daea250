// One table's load in progress.
import { createHash } from 'node:crypto';
import type { WorkContext } from '../connectors/connector.ts';
import { type Rows, sourceLabel } from '../connectors/database.ts';
import type { KeyRanges } from '../connectors/key-ranges.ts';
import type { Scratch } from '../connectors/scratch.ts';
import { mainTable } from '../language/replicate/select.ts';
import type { Destination } from './destination.ts';
import type { Job } from './jobs.ts';
import type { Tally } from './outcome.ts';
import type { SourceTables } from './source-tables.ts';

export interface Sharing {
  /** How many tables are loaded at once. */
  workers: number;
  /** How many readers the user allows in all. */
  parallel?: number;
  /** Whether other machines can reach both ends. */
  maySpread: boolean;
}

export interface Work {
  job: Job;
  tables: SourceTables;
  destination: Destination;
  scratch: Scratch;
  context: WorkContext;
  tally: Tally;
  sharing?: Sharing;
  /** Set once the table is read in key ranges: here between these bounds, or on other machines. */
  division?: { ranges: KeyRanges; bounds: string[]; isSpread: boolean };
  /** Kept, since the destination cannot be asked while a transaction is open. */
  storedAtStart?: { rows?: Rows };
}

const LARGE_TABLE_ROWS = 100_000;

export const isLarge = ({ estimatedCount = 0 }: Pick<Rows, 'estimatedCount'>): boolean =>
  estimatedCount >= LARGE_TABLE_ROWS;

export const hashOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24);

/** The source's table, or the first of a SELECT. */
export function sourceName({ source }: Pick<Job, 'source'>): string {
  return typeof source === 'string' ? (mainTable(source)?.name ?? 'a SELECT') : sourceLabel(source);
}
