/** Turns pushes from event handlers into an iterable, for one consumer. */
export class Channel<T> implements AsyncIterable<T> {
  private readonly items: T[] = [];
  private outcome?: { error?: unknown };
  private wake?: () => void;
  /** Whether the work given to `endWith` is still going. */
  isFed = false;

  /** @param onHunger Called when the consumer has taken everything, so that a paused producer can go on. */
  constructor(private readonly onHunger?: () => void) {}

  push(item: T): void {
    this.items.push(item);
    this.wake?.();
  }

  /** The consumer gets what was pushed before, then the error if there is one. */
  end(error?: unknown): void {
    this.outcome ??= { error };
    this.wake?.();
  }

  /** Ends as the work that feeds it does. The promise settles then too, and never rejects. */
  endWith(work: Promise<unknown>): Promise<void> {
    this.isFed = true;
    return work
      .catch((error: unknown) => this.end(error))
      .then(() => {
        this.isFed = false;
        this.end();
      });
  }

  get waiting(): number {
    return this.items.length;
  }

  async *[Symbol.asyncIterator](): AsyncIterator<T> {
    for (;;) {
      while (this.items.length > 0) yield this.items.shift() as T;
      if (this.outcome?.error) throw this.outcome.error;
      if (this.outcome) return;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        this.onHunger?.();
      });
    }
  }
}
