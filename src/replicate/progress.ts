// How far a replication has come.
import type { WorkContext } from '../connectors/connector.ts';
import type { Rows } from '../connectors/database.ts';
import type { RowBatch } from '../connectors/types.ts';
import type { Job } from './jobs.ts';
import type { Work } from './work.ts';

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

/** Reading them shows progress, and adds the latest reading to the rows that the table has read. */
export function tallied(work: Work, rows: Rows, before = 0): Rows {
  return counted(rows, (count) => {
    work.tally.rowsRead = before + count;
    showProgress(work, before + count, rows.estimatedCount);
  });
}

interface Reached {
  rows: number;
  fraction?: number;
}

/** The sum over a task's tables. */
export class Progress {
  private readonly shown = new Map<Job, Reached>();
  private readonly sum = { rows: 0, fraction: 0 };

  constructor(
    private readonly context: WorkContext,
    private readonly jobCount: number,
  ) {}

  show(job: Job, label: string | undefined, now: Reached): void {
    const { sum, jobCount } = this;
    const before = this.shown.get(job);
    sum.rows += now.rows - (before?.rows ?? 0);
    sum.fraction += (now.fraction ?? 0) - (before?.fraction ?? 0);
    this.shown.set(job, now);
    const isKnown = now.fraction !== undefined || jobCount > 1;
    this.context.progress({ label, rows: sum.rows, fraction: isKnown ? sum.fraction / jobCount : undefined });
  }
}
