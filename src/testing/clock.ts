// Simulated time. It stands still while anything works, and leaps to the next alarm when all that is left waits.
import { setImmediate, setTimeout } from 'node:timers/promises';

/** Between a task's end and the next one's start, a run commits its journal. That takes a few turns of the event loop. */
const QUIET_TURNS = 30;
/** Runs that wait for each other's turn find out by looking, at least this often in real time. */
const LONGEST_POLL = 600;

interface Alarm {
  at: number;
  ring(): void;
}

export class Clock {
  /** Whether runs may be waiting for each other. */
  hasRivals = (): boolean => false;
  private readonly alarms = new Set<Alarm>();
  private readonly watchers = new Set<() => void>();
  private working = 0;
  private changes = 0;
  private wake: (() => void) | undefined;

  constructor(public now: number) {}

  setAlarm = (at: number, ring: () => void): (() => void) => {
    const alarm = { at, ring };
    this.alarms.add(alarm);
    this.stir();
    return () => void this.alarms.delete(alarm);
  };

  /** Time stands still until it has ended. */
  work<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.counted(1, work);
  }

  /** Within `work`: lets time pass meanwhile. */
  rest<Result>(wait: () => Promise<Result>): Promise<Result> {
    return this.counted(-1, wait);
  }

  /** Rejects when the signal fires. */
  until(at: number, signal: AbortSignal): Promise<void> {
    return this.wait(signal, (done) => this.setAlarm(at, done));
  }

  /** The same, until a condition holds. It is tried before any time passes. */
  when(holds: () => boolean, signal: AbortSignal): Promise<void> {
    return this.wait(signal, (done) => {
      const watcher = (): void => void (holds() && done());
      this.watchers.add(watcher);
      return () => void this.watchers.delete(watcher);
    });
  }

  /** Something has happened, and more may follow from it. */
  stir(): void {
    this.changes++;
    this.wake?.();
  }

  /** Keeps time until the signal fires. It ends sooner if all waits for what nothing will bring. */
  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.stir());
    while (!signal.aborted) {
      if (this.working > 0) {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
        continue;
      }
      const { changes } = this;
      for (let turn = 0; turn < QUIET_TURNS && changes === this.changes; turn++) await setImmediate();
      if (changes === this.changes) for (const watcher of this.watchers) watcher();
      if (changes === this.changes && (this.alarms.size === 0 || this.hasRivals())) await setTimeout(LONGEST_POLL);
      if (changes !== this.changes) continue;
      if (this.alarms.size === 0) return;
      this.leap();
    }
  }

  private leap(): void {
    const next = [...this.alarms].reduce((first, alarm) => (alarm.at < first.at ? alarm : first));
    this.now = Math.max(this.now, next.at);
    this.alarms.delete(next);
    next.ring();
  }

  private async counted<Result>(by: number, work: () => Promise<Result>): Promise<Result> {
    this.working += by;
    this.stir();
    try {
      return await work();
    } finally {
      this.working -= by;
      this.stir();
    }
  }

  private wait(signal: AbortSignal, start: (done: () => void) => () => void): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const end = (): void => {
        cancel();
        signal.removeEventListener('abort', end);
        this.stir();
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      const cancel = start(end);
      signal.addEventListener('abort', end);
    });
  }
}
