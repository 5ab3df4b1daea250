// Cuts a stream of changes into parts. Each is folded while the destination writes the one before it.
import type { ChangeBatch, ChangeEvent, LoggedRow } from '../../connectors/changes.ts';
import type { Fold } from './fold.ts';
import type { FollowedTable } from './followed-table.ts';

const MOST_EVENTS = 100_000;
const MOST_BYTES = 8 * 1024 * 1024;
/** A server that is waiting takes as few as this, so that it is at work while the rest is being decoded. */
const FEW_EVENTS = 5000;
/** How often an idle reader moves its position on, so that the source can discard its log. */
const IDLE_COMMIT_MS = 10_000;

export interface Part {
  folds: Fold[];
  events: number;
  /** Absent if a source transaction is too large to hold, and goes on in the next part. */
  position?: string;
  isLast: boolean;
}

const sizeOf = (row?: LoggedRow): number => (row ? row.end - row.start : 0);

/** Gives their size. Inside an async function, V8 would compile this loop anew for each part. */
function foldAll(events: ChangeEvent[], folds: Fold[]): number {
  let bytes = 0;
  for (const event of events) {
    folds[event.table]?.add(event);
    bytes += sizeOf(event.after) + sizeOf(event.before);
  }
  return bytes;
}

export class Parts {
  private readonly batches: AsyncIterator<ChangeBatch>;
  private coming: Promise<Part>;
  private isAwaited = false;

  constructor(
    private readonly tables: FollowedTable[],
    changes: AsyncIterable<ChangeBatch>,
    private readonly watches: boolean,
  ) {
    this.batches = changes[Symbol.asyncIterator]();
    this.coming = this.gather(false);
  }

  async take(): Promise<Part> {
    this.isAwaited = true;
    const part = await this.coming;
    this.isAwaited = false;
    this.coming = this.gather(part.position === undefined);
    this.coming.catch(() => {});
    return part;
  }

  private enoughEvents(): number {
    const { job, destination } = (this.tables[0] as FollowedTable).work;
    const { sql, takesOneWriter } = destination.database;
    return job.plan.commitEvery ?? (this.isAwaited && sql && !takesOneWriter ? FEW_EVENTS : MOST_EVENTS);
  }

  /** Folds changes until they are due, or with `endsSoon` until the source transaction that is under way ends. */
  private async gather(endsSoon: boolean): Promise<Part> {
    const part: Part = { folds: this.tables.map((table) => table.newFold()), events: 0, isLast: false };
    const started = performance.now();
    for (let bytes = 0; ; ) {
      const { done, value: batch } = await this.batches.next();
      if (done) return { ...part, isLast: true };
      bytes += foldAll(batch.events, part.folds);
      part.events += batch.events.length;
      part.position = batch.position;
      const isIdle = this.watches && batch.isIdle && (part.events > 0 || performance.now() - started > IDLE_COMMIT_MS);
      const isDue =
        batch.position === undefined
          ? part.events >= MOST_EVENTS
          : part.events >= this.enoughEvents() || isIdle || endsSoon;
      if (isDue || bytes >= MOST_BYTES) return part;
    }
  }
}
