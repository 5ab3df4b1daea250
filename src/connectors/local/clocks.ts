// The machine's clock can be set, forwards or back. Waits and rests must not follow it.
import { uptime } from 'node:os';

const SMALLEST_JUMP = 2000;

const realNow = Date.now;
let isSimulated = false;
let lead = Number.NEGATIVE_INFINITY;

/** As `performance.now()`, whose module takes a millisecond to load. */
const sinceStart = (): number => process.uptime() * 1000;

/** Gives the whole process a pipeline test's clock, until it is called with nothing. */
export function simulateTime(now = realNow): void {
  Date.now = now;
  isSimulated = now !== realNow;
}

export function timeIsSimulated(): boolean {
  return isSimulated;
}

/** `Date.now()`, except that it runs on when the clock is set back. For when something is next due. */
export function steadyNow(): number {
  if (isSimulated) return Date.now();
  const elapsed = sinceStart();
  const now = Date.now();
  lead = Math.max(lead, now - elapsed);
  return now > elapsed + lead - SMALLEST_JUMP ? now : Math.round(elapsed + lead);
}

/** Notices that the clock has been set. Time for which the machine slept has really passed, and is no jump. */
export class ClockJumps {
  private startedAt = Date.now() - sinceStart();
  private bootedAt = Date.now() - uptime() * 1000;

  /** By how many milliseconds since the last call. */
  take(now: number): number {
    const startedAt = now - sinceStart();
    if (Math.abs(startedAt - this.startedAt) < SMALLEST_JUMP) return 0;
    const bootedAt = now - uptime() * 1000;
    const jump = Math.round(bootedAt - this.bootedAt);
    Object.assign(this, { startedAt, bootedAt });
    return Math.abs(jump) < SMALLEST_JUMP ? 0 : jump;
  }
}
