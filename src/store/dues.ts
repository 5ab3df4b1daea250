const RETRY_EVERY = 1000;

/**
 * Writes that let go of something. One that fails, as on a full disk, is made later: a process that lives on would
 * otherwise hold its run or its turn for ever.
 */
export class Dues {
  private readonly owed = new Map<string, () => Promise<unknown>>();
  private timer: NodeJS.Timeout | undefined;

  /** It still rejects if this try fails. `what` names the thing, which is let go of only once. */
  async pay(what: string, write: () => Promise<unknown>): Promise<void> {
    this.owed.delete(what);
    try {
      await write();
    } catch (error) {
      this.owed.set(what, write);
      this.timer ??= setTimeout(() => this.retry(), RETRY_EVERY).unref();
      throw error;
    }
  }

  close(): void {
    this.owed.clear();
    clearTimeout(this.timer);
  }

  private retry(): void {
    this.timer = undefined;
    for (const [what, write] of [...this.owed]) this.pay(what, write).catch(() => undefined);
  }
}
