import type { Rehearsal } from '../rehearsal.ts';

/** Timers count time awake, not the clock's. Looking again this often follows a sleep or a change of the clock. */
const LONGEST_SLEEP = 60_000;

/** It also rings when the time has passed and the clock does not show it. The machine then decides what is due. */
function setAlarm(at: number, ring: () => void): () => void {
  const awakeUntil = performance.now() + at - Date.now();
  const left = (): number => Math.min(at - Date.now(), Math.ceil(awakeUntil - performance.now()) + 1);
  const sleep = (): NodeJS.Timeout => setTimeout(check, Math.max(0, Math.min(left(), LONGEST_SLEEP)));
  function check(): void {
    if (left() > 0) timer = sleep();
    else ring();
  }
  let timer = sleep();
  return () => clearTimeout(timer);
}

export class Alarms {
  private readonly cancels = new Map<string, () => void>();

  constructor(
    private readonly ring: (path: string) => void,
    private readonly clock: Pick<Rehearsal, 'setAlarm'> = { setAlarm },
  ) {}

  set(path: string, at: number | undefined): void {
    this.cancels.get(path)?.();
    const ring = (): void => this.ring(path);
    if (at === undefined) this.cancels.delete(path);
    else this.cancels.set(path, this.clock.setAlarm(at, ring));
  }

  close(): void {
    for (const cancel of this.cancels.values()) cancel();
  }
}
