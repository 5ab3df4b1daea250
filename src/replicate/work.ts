// One table's load in progress.
import { createHash } from 'node:crypto';
import { Failure } from '../common/failure.ts';
import type { WorkContext } from '../connectors/connector.ts';
import { type LossyChange, type Rows, sourceLabel, type Transaction } from '../connectors/database.ts';
import type { KeyRanges } from '../connectors/key-ranges.ts';
import type { Scratch } from '../connectors/scratch.ts';
import type { RowBatch } from '../connectors/types.ts';
import { mainTable } from '../language/replicate/select.ts';
import { type Checkpoint, Checkpoints } from './checkpoints.ts';
import { type Destination, type Step, storedColumn } from './destination.ts';
import type { Job } from './jobs.ts';
import { columnNamed } from './shape.ts';
import type { SourceTables } from './source-tables.ts';

export interface Tally {
  rowsRead: number;
  rowsWritten: number;
  rowsDeleted: number;
  losses: LossyChange[];
  /** What CHECKCACHE found. */
  differences?: { missing: number; different: number; extra: number };
}

export const newTally = (): Tally => ({ rowsRead: 0, rowsWritten: 0, rowsDeleted: 0, losses: [] });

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

export const numberText = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

export const hashOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24);

/** The source's table, or the first of a SELECT. */
export function sourceName({ source }: Pick<Job, 'source'>): string {
  return typeof source === 'string' ? (mainTable(source)?.name ?? 'a SELECT') : sourceLabel(source);
}

export function checkpointsOf({ destination: { database, listing, table } }: Pick<Work, 'destination'>): Checkpoints {
  return new Checkpoints(database, listing, table.schema);
}

/** The last thing that a transaction does. */
export type Finish = (transaction: Transaction) => Promise<void>;

export interface Claim {
  found?: Checkpoint;
  /** The end of a transaction: it fails if another attempt has taken the table over. Absent for a file. */
  saving?(checkpoint: Checkpoint): Finish;
}

/** Takes the table over from any earlier attempt, and gives where that stopped. */
export async function claimTable({ job: { id }, destination }: Work): Promise<Claim> {
  if (!destination.database.sql) return {};
  const checkpoints = checkpointsOf({ destination });
  await checkpoints.claim([id]);
  const found = (await checkpoints.read([id])).get(id);
  // That attempt may have made the table since the tables were listed.
  if (found) destination.listing.noteLoad(destination.table);
  return { found, saving: (checkpoint) => (transaction) => checkpoints.save(transaction, [[id, checkpoint]]) };
}

/** What every checkpoint of the table starts from. */
export function checkpointBase({ job }: Work, mode: string, settings: unknown): Checkpoint {
  return { table: job.destination.name, source: sourceName(job), mode, settings: hashOf(settings) };
}

/** The key that the user chose, else the source's, else the destination's. It may be empty. */
export function keyOf({ job }: Work, rows: Rows, stored: Rows | undefined): string[] {
  if (job.plan.key) return job.plan.key.map((name) => columnNamed(rows, name).name);
  if (rows.key.length > 0 || !stored) return rows.key;
  const own = rows.columns.filter(({ name }) => stored.key.includes(storedColumn(stored, name)?.name ?? ''));
  return own.length === stored.key.length ? own.map(({ name }) => name) : [];
}

export function needsKey(label: string, why: string): Failure {
  return new Failure(
    `"${label}" has no primary key, and ${why} needs one.`,
    'Name the columns that identify a row, with "key" or --key.',
  );
}

export const isUniqueBy = (rows: Rows, key: string[]): boolean =>
  rows.key.length > 0 && rows.key.every((name) => key.includes(name));

/** Tells `onCount` how far the latest reading has come. */
export function counted(rows: Rows, onCount: (count: number) => void): Rows {
  async function* counting(batches: AsyncIterable<RowBatch>): AsyncIterable<RowBatch> {
    let count = 0;
    onCount(count);
    for await (const batch of batches) {
      count += batch.rows;
      onCount(count);
      yield batch;
    }
  }
  const { postgresBinary, sqliteKinds } = rows.shortcuts ?? {};
  return {
    ...rows,
    read: () => counting(rows.read()),
    shortcuts: {
      ...rows.shortcuts,
      postgresBinary: postgresBinary && ((asText) => counting(postgresBinary(asText))),
      sqliteKinds: sqliteKinds && (() => counting(sqliteKinds())),
    },
  };
}

export function showProgress({ context, destination }: Work, rows: number, of?: number): void {
  context.progress({ label: destination.label, rows, fraction: of ? Math.min(rows / of, 1) : undefined });
}

/** Steps that only delete or update, and have no rows, are left out. */
export async function runSteps({ destination, tally }: Work, transaction: Transaction, steps: Step[]): Promise<void> {
  for (const step of steps) {
    if (step.rows.estimatedCount === 0 && (step.mode === 'delete' || step.mode === 'update')) continue;
    const count = await transaction.load(destination.load(step));
    if (step.isAside) continue;
    tally.rowsWritten += count;
    if (step.mode === 'delete' || step.isDeletion) tally.rowsDeleted += count;
  }
}

/** One transaction. `finish` is given it after the steps. */
export function commit(work: Work, steps: Step[], finish?: Finish): Promise<void> {
  const [only] = steps;
  return work.destination.database.transaction(
    async (transaction) => {
      await runSteps(work, transaction, steps);
      await finish?.(transaction);
      await work.context.spread?.confirm?.();
    },
    only && steps.length === 1 && !finish ? work.destination.load(only) : undefined,
  );
}
