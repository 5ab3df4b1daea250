/** Timers count time awake, not the clock's. Looking again this often follows a sleep or a change of the clock. */
const LONGEST_SLEEP = 60_000;

export class Alarms {
  private readonly timers = new Map<string, NodeJS.Timeout>();

  constructor(private readonly ring: (path: string) => void) {}

  set(path: string, at: number | undefined): void {
    clearTimeout(this.timers.get(path));
    this.timers.delete(path);
    if (at === undefined) return;
    const check = (): void => (Date.now() < at ? this.set(path, at) : this.ring(path));
    this.timers.set(path, setTimeout(check, Math.max(0, Math.min(at - Date.now(), LONGEST_SLEEP))));
  }

  close(): void {
    for (const timer of this.timers.values()) clearTimeout(timer);
  }
}
