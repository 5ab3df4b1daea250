import { messageOf } from '../../common/failure.ts';
import { steadyNow } from '../../connectors/local/clocks.ts';
import { isDiskFull } from '../store/database.ts';
import type { FlowStore } from '../store/flow-store.ts';

/** The most work, by time and by size, that a crash makes the flow do again. */
const LONGEST_UNWRITTEN = 250;
const MOST_UNWRITTEN_BYTES = 64 * 1024 * 1024;
const FULL_DISK_RETRY = 500;

/** Commits for all who wait, as one group. While the disk is full, the flow is paused. */
export class Committer {
  isPaused = false;
  private waiting: { resolve(): void; reject(error: unknown): void }[] = [];
  private last = 0;

  constructor(
    private readonly store: FlowStore,
    private readonly wake: () => void,
    private readonly log: (line: string) => void,
  ) {}

  /** Resolves when all that has been applied so far is on disk. */
  durable(): Promise<void> {
    if (!this.store.hasChanges) return Promise.resolve();
    this.wake();
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  get dueAt(): number {
    if (this.isPaused) return this.last + FULL_DISK_RETRY;
    if (this.waiting.length > 0 || this.store.unwrittenBytes > MOST_UNWRITTEN_BYTES) return 0;
    return this.store.hasChanges ? this.last + LONGEST_UNWRITTEN : Infinity;
  }

  commit(): void {
    try {
      this.store.commit();
      if (this.isPaused) this.log('There is room on the disk again.');
      this.isPaused = false;
      for (const { resolve } of this.waiting.splice(0)) resolve();
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      if (!this.isPaused) this.log(`Paused until there is room on the disk: ${messageOf(error)}`);
      this.isPaused = true;
    }
    this.last = steadyNow();
  }

  giveUp(error: unknown): void {
    for (const { reject } of this.waiting.splice(0)) reject(error);
  }
}
