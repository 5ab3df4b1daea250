import { Cron } from 'croner';
import { steadyNow } from '../../connectors/local/clocks.ts';
import type { ProcessorPlan } from '../definition/plan.ts';

const POLL_EVERY = 60_000;
/** Under --watch, a processor that holds items waits no longer than this for those before it to run dry. */
const LONGEST_GATHERING = 1000;

/** The times at which one processor is due. Schedules apply only under --watch. */
export class Clock {
  restUntil = 0;
  consumedAt = 0;
  pollAt = 0;
  idleAt = Infinity;
  /** Whether something has changed since `idle` was last called, and whether that call was the run's last. */
  wantsIdle = false;
  isDrained = false;
  /** Whether the flow gave it a schedule. */
  readonly isPaced: boolean;
  private readonly next: (now: number) => number;

  constructor(
    { schedule, declaration }: ProcessorPlan,
    private readonly isWatching: boolean,
    timezone: string,
  ) {
    const cron = isWatching && schedule?.cron !== undefined ? new Cron(schedule.cron, { timezone }) : undefined;
    const every = isWatching ? (schedule?.every ?? declaration.pollEvery ?? POLL_EVERY) : Infinity;
    let [slot, dueAt] = [0, 0];
    this.next = (now) => {
      if (!cron) return now + every;
      if (now < dueAt) return dueAt;
      // A slot does not come again when the clock is set back.
      slot = cron.nextRun(new Date(Math.max(Date.now(), slot)))?.getTime() ?? Infinity;
      dueAt = now + slot - Date.now();
      return dueAt;
    };
    this.isPaced = isWatching && schedule !== undefined && schedule.every !== 0;
    if (cron) this.restUntil = this.next(steadyNow());
  }

  wake(): void {
    if (this.isWatching && !this.isPaced) this.pollAt = 0;
    this.wantsIdle = true;
    this.isDrained = false;
    if (this.isWatching) this.idleIn(LONGEST_GATHERING);
  }

  polling(): void {
    this.pollAt = Infinity;
  }

  polled(againIn: number | undefined): void {
    const now = steadyNow();
    this.pollAt = Math.min(this.pollAt, this.next(now), now + (againIn ?? Infinity));
  }

  consumed(rest: number, againIn: number | undefined): void {
    const now = steadyNow();
    this.consumedAt = now;
    this.restUntil = Math.max(now + rest, this.isPaced ? this.next(now) : 0);
    this.wantsIdle = true;
    this.isDrained = false;
    this.idleIn(againIn);
    if (this.isWatching) this.idleIn(LONGEST_GATHERING);
  }

  idling(isLast: boolean): void {
    this.wantsIdle = false;
    this.isDrained = isLast;
    this.idleAt = Infinity;
  }

  idleIn(delay = Infinity): void {
    this.idleAt = Math.min(this.idleAt, steadyNow() + delay);
  }
}
