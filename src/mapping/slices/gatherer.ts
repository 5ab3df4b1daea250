// Keeps a source busy, and hands over what has come. The slower the steps, the larger the slices, and the more cores they use.
import { EventEmitter, once } from 'node:events';
import type { RowBatch } from '../../connectors/types.ts';

const LEAST_BYTES = 8 << 20;
const MOST_BYTES = 64 << 20;

export class Gatherer {
  /** It does not reject: `take` does. */
  readonly ended: Promise<void>;
  private readonly changes = new EventEmitter();
  private batches: RowBatch[] = [];
  private bytes = 0;
  private end: { error?: unknown } | undefined;

  constructor(source: AsyncIterable<RowBatch>) {
    this.ended = this.gather(source).then(
      () => this.stop({}),
      (error: unknown) => this.stop({ error }),
    );
  }

  async take(): Promise<{ batches: RowBatch[]; isLast: boolean }> {
    while (!this.end && this.bytes < LEAST_BYTES) await once(this.changes, 'change');
    if (this.end?.error) throw this.end.error;
    const { batches } = this;
    [this.batches, this.bytes] = [[], 0];
    this.changes.emit('change');
    return { batches, isLast: this.end !== undefined };
  }

  stop(end: { error?: unknown }): void {
    this.end ??= end;
    this.changes.emit('change');
  }

  private async gather(source: AsyncIterable<RowBatch>): Promise<void> {
    for await (const batch of source) {
      this.batches.push(batch);
      this.bytes += batch.bytes.length;
      if (this.bytes >= LEAST_BYTES) this.changes.emit('change');
      while (!this.end && this.bytes >= MOST_BYTES) await once(this.changes, 'change');
      if (this.end) return;
    }
  }
}
