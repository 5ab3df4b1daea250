/** All of a run's alarms share one Temporal timer, so a task's time-out adds nothing to the history. */
export class Alarms {
  private timer: { at: number; handle: ReturnType<typeof setTimeout> } | undefined;
  /** No alarm is earlier, so until then none need be looked at. */
  private earliest = 0;

  constructor(
    readonly times: Map<string, number>,
    private readonly wake: () => void,
  ) {}

  set(path: string, at: number | undefined): void {
    if (at === undefined) this.times.delete(path);
    else this.times.set(path, at);
    this.earliest = Math.min(this.earliest, at ?? this.earliest);
  }

  /** Forgets those that are due, and gives them with the earliest first. */
  takeDue(now: number): string[] {
    if (now < this.earliest) return [];
    const due = [...this.times].filter(([, at]) => at <= now).sort(([, a], [, b]) => a - b);
    for (const [path] of due) this.times.delete(path);
    this.earliest = Number.POSITIVE_INFINITY;
    for (const at of this.times.values()) this.earliest = Math.min(this.earliest, at);
    return due.map(([path]) => path);
  }

  wind(now: number): void {
    const at = this.earliest;
    if (this.times.size === 0 || at >= (this.timer?.at ?? Number.POSITIVE_INFINITY)) return;
    if (this.timer) clearTimeout(this.timer.handle);
    const ring = (): void => {
      this.timer = undefined;
      this.wake();
    };
    this.timer = { at, handle: setTimeout(ring, Math.max(1, Math.min(at - now, LONGEST_TIMER))) };
  }
}

const LONGEST_TIMER = 365 * 86_400_000;
