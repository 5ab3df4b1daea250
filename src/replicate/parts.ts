// A replication's work, as parts that other machines can carry out.
import type { WorkContext } from '../connectors/connector.ts';
import type { Job } from './jobs.ts';
import type { SourceTables } from './source-tables.ts';
import { hashOf, isLarge } from './work.ts';

/** It may wait for ranges of its own. */
export interface TablesPart {
  kind: 'tables';
  tag: string;
  jobs: string[];
}

/** It waits for no other part. */
export interface RangePart {
  kind: 'range';
  tag: string;
  job: string;
  ticket: string;
}

export type Part = TablesPart | RangePart;

/** Jobs that go to one worker together. */
export interface Bundle {
  jobs: Job[];
  after: Bundle[];
  plan: { continuesOnError?: boolean };
}

const MOST_BUNDLED_TABLES = 50;

/** Every worker plans the jobs for itself, and finds a part's by this. */
export const keyOfJob = ({ id, planned }: Job): string => `${id}.${planned}`;

/** A part's sessions are ended by whatever takes over from it, or from the work that it is a part of. */
export const tagOfPart = ({ tag }: WorkContext, identity: unknown): string => `${tag} ${hashOf(identity).slice(0, 7)}`;

/** Only a database knows it without reading the rows. */
async function sizeOf({ source }: Job, tables: SourceTables): Promise<number> {
  if (typeof source === 'string' || source.derived || !tables.database.sql) return Infinity;
  return (await tables.database.rowsOf(source)).estimatedCount ?? 0;
}

/** Small tables that follow each other share a bundle, as sending one away takes longer than loading it. */
export async function bundlesOf(jobs: Job[], tables: SourceTables): Promise<Bundle[]> {
  const homes = new Map<Job, Bundle>();
  let open: Bundle | undefined;
  let estimatedCount = 0;
  for (const job of jobs) {
    const size = await sizeOf(job, tables);
    estimatedCount += size;
    const { continuesOnError } = job.plan;
    const isFull = isLarge({ estimatedCount }) || open?.jobs.length === MOST_BUNDLED_TABLES;
    if (!open || isFull || open.plan.continuesOnError !== continuesOnError) {
      open = { jobs: [], after: [], plan: { continuesOnError } };
      estimatedCount = size;
    }
    open.jobs.push(job);
    open.after.push(...job.after.flatMap((earlier) => homes.get(earlier) ?? []).filter((home) => home !== open));
    homes.set(job, open);
  }
  return [...new Set(homes.values())];
}
