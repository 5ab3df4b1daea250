import type { PendingError } from './relation.ts';

/** What has become of a session's rows so far. */
export class Tally {
  read = 0;
  filtered = 0;
  written = 0;
  /** Set once a row is in it. */
  rejectFile?: string;
  readonly rejectedBy: Record<PendingError['kind'], number> = { source: 0, step: 0, target: 0, intended: 0 };

  get rejected(): number {
    return this.errors + this.rejectedBy.intended;
  }

  /** Rows that an update strategy rejects are not errors. */
  get errors(): number {
    return this.rejectedBy.source + this.rejectedBy.step + this.rejectedBy.target;
  }
}
