// The instants at which a schedule is due.
import { Cron } from 'croner';
import { formatDuration } from '../../common/duration.ts';
import type { Schedule } from '../../definition/serving.ts';
import { instantOf } from '../../language/expression/index.ts';
import { offsetAt } from '../../language/expression/time-zone.ts';
import { nextInCalendar } from './calendar.ts';

const LONGEST_CLOCK_CHANGE = 3 * 3_600_000;

interface WallClockRule {
  next(after: number): number | undefined;
  /** It names its hours, so it is due once on a day when such an hour is skipped or comes twice. */
  namesHours: boolean;
}

export class Slots {
  readonly start: number | undefined;
  readonly end: number | undefined;
  private readonly rule: WallClockRule | undefined;

  constructor(
    private readonly schedule: Schedule,
    private readonly timeZone: string,
  ) {
    const { cron, calendar, start, end } = schedule;
    this.start = this.instant(start);
    // A date alone means the whole of that day.
    this.end = this.instant(end && !end.includes(':') ? `${end} 23:59:59` : end);
    if (cron) {
      const parsed = new Cron(cron, { utcOffset: 0 });
      const namesHours = cron !== '@hourly' && !cron.trim().split(/\s+/).at(-4)?.startsWith('*');
      this.rule = { next: (after) => parsed.nextRun(new Date(after))?.getTime(), namesHours };
    } else if (calendar) {
      const anchor = this.start === undefined ? 0 : this.start + this.offset(this.start);
      this.rule = { next: (after) => nextInCalendar(calendar, anchor, after), namesHours: !calendar.every };
    }
  }

  /** The first slot later than `time`. */
  after(time: number): number | undefined {
    const { every, once } = this.schedule;
    const from = Math.max(time, (this.start ?? Number.NEGATIVE_INFINITY) - 1);
    const anchor = this.start ?? 0;
    const slot = every
      ? anchor + (Math.floor((from - anchor) / every) + 1) * every
      : this.rule
        ? this.onWallClock(this.rule, from)
        : this.instant(once);
    return slot !== undefined && slot > from && slot <= (this.end ?? slot) ? slot : undefined;
  }

  /** The last slot later than `from` and no later than `to`, found without visiting those between. */
  latest(from: number, to: number): number | undefined {
    const isDue = (time: number): boolean => (this.after(time) ?? Number.POSITIVE_INFINITY) <= to;
    return isDue(from) ? firstWhere((time) => !isDue(time), from, to) : undefined;
  }

  private onWallClock({ next, namesHours }: WallClockRule, time: number): number | undefined {
    let offset = this.offset(time);
    for (let from = time; ; ) {
      const wall = next(from + offset);
      if (wall === undefined) return undefined;
      const slot = wall - offset;
      if (this.offset(slot) === offset) {
        const setBack = this.offset(slot - LONGEST_CLOCK_CHANGE) - offset;
        if (!namesHours || setBack <= 0 || this.offset(slot - setBack) === offset) return slot;
        from = slot;
        continue;
      }
      const before = offset;
      const change = firstWhere((each) => this.offset(each) !== before, from, slot);
      offset = this.offset(change);
      if (namesHours && slot < change + offset - before) return change;
      from = change - 1;
    }
  }

  private offset(time: number): number {
    return Number(offsetAt(BigInt(time) * 1000n, this.timeZone) / 1000n);
  }

  private instant(written: string | undefined): number | undefined {
    return instantOf({ type: 'untyped', text: written ?? null }, this.timeZone) ?? undefined;
  }
}

/** Bisects for the first time after `from` at which `holds` does. It must hold at `to`. */
function firstWhere(holds: (time: number) => boolean, from: number, to: number): number {
  let [low, high] = [from, to];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle)) high = middle;
    else low = middle;
  }
  return high;
}

export function describeSchedule({ cron, every, calendar, once, continuous, enabled }: Schedule): string {
  const forms = [
    cron,
    every && `every ${formatDuration(every)}`,
    calendar && 'by calendar',
    once && `once, at ${once}`,
    continuous && 'continuously',
  ];
  return `${forms.find(Boolean) || 'when the server starts'}${enabled ? '' : ' (switched off)'}`;
}
