import type { PendingError } from './relation.ts';

type Kind = PendingError['kind'];

/** Those that are zero are left out. */
export type Counts = Partial<Record<Kind | 'read' | 'filtered' | 'written', number>>;

const KINDS: Kind[] = ['source', 'step', 'target', 'intended'];

/** What has become of a session's rows so far. */
export class Tally {
  read = 0;
  filtered = 0;
  written = 0;
  /** Set once a row is in it. */
  rejectFile?: string;
  readonly rejectedBy: Record<Kind, number> = { source: 0, step: 0, target: 0, intended: 0 };

  get rejected(): number {
    return this.errors + this.rejectedBy.intended;
  }

  /** Rows that an update strategy rejects are not errors. */
  get errors(): number {
    return this.rejectedBy.source + this.rejectedBy.step + this.rejectedBy.target;
  }

  get counts(): Counts {
    return { read: this.read, filtered: this.filtered, written: this.written, ...this.rejectedBy };
  }

  add(counts: Counts = {}): void {
    for (const name of ['read', 'filtered', 'written'] as const) this[name] += counts[name] ?? 0;
    for (const kind of KINDS) this.rejectedBy[kind] += counts[kind] ?? 0;
  }

  clear(): void {
    Object.assign(this, new Tally());
  }

  /** What the work adds, if anything. */
  async during(work: () => Promise<void>): Promise<Counts | undefined> {
    const before: Record<string, number> = this.counts;
    await work();
    const added = Object.entries(this.counts).flatMap(([name, count]) =>
      count === before[name] ? [] : [[name, count - (before[name] ?? 0)]],
    );
    return added.length > 0 ? Object.fromEntries(added) : undefined;
  }
}
