// Starts workflows when their schedules are due. A slot is its run's key, so none can start twice.
import { Failure } from '../../common/failure.ts';
import type { WorkflowPlan } from '../../definition/plan.ts';
import type { Schedule } from '../../definition/serving.ts';
import type { Store } from '../../store/store.ts';
import { Slots } from './slots.ts';
import type { Starter } from './starter.ts';

/** A slot that is found later than this was missed. */
const LATENESS = 60_000;
const MOST_MADE_UP = 1000;
const REST_OF_CONTINUOUS = 1000;

interface Position {
  /** A changed schedule starts from the time of the change. */
  timing: string;
  /** Every slot up to here has been dealt with. */
  reached: number;
  started: number;
}

interface Entry {
  plan: WorkflowPlan;
  schedule: Schedule;
  slots: Slots;
  position: Position;
  next: number | undefined;
}

export class Scheduler {
  private entries = new Map<string, Entry>();
  private startedAt: number | undefined;

  constructor(
    private readonly store: Store,
    private readonly starter: Starter,
  ) {}

  /** When the workflow is next due, if a clock decides that. */
  nextOf(workflow: string): number | undefined {
    return this.starter.isPaused(workflow) ? undefined : this.entries.get(workflow)?.next;
  }

  get nextDue(): number {
    return Math.min(...Array.from(this.entries.values(), ({ next }) => next ?? Number.POSITIVE_INFINITY));
  }

  async use(plans: WorkflowPlan[], now: number): Promise<void> {
    const isFirst = this.startedAt === undefined;
    this.startedAt ??= now;
    const entries = new Map<string, Entry>();
    for (const plan of plans) {
      const { name, schedule, timeZone } = plan;
      const kept = await this.store.readNote<Position | null>(`schedule ${name}`);
      if (!schedule?.enabled) {
        // The time that it spends switched off is not missed.
        if (kept) await this.store.writeNote(`schedule ${name}`, null);
        continue;
      }
      const { cron, every, calendar, once, continuous, start } = schedule;
      const timing = JSON.stringify([cron, every, calendar, once, continuous, start, timeZone]);
      const position = kept?.timing === timing ? kept : { timing, reached: now, started: 0 };
      const entry: Entry = { plan, schedule, slots: new Slots(schedule, timeZone), position, next: undefined };
      await this.moveOn(entry, position.reached, position !== kept);
      entries.set(name, entry);
      if (isFirst && schedule.on_start && this.mayStart(entry)) await this.start(entry, now, `start ${name} ${now}`);
    }
    this.entries = entries;
  }

  async tick(now: number): Promise<void> {
    await Promise.all(Array.from(this.entries.values(), (entry) => this.serve(entry, now)));
  }

  private async serve(entry: Entry, now: number): Promise<void> {
    const { plan, schedule, slots, position, next } = entry;
    if (schedule.continuous) {
      const isInTerm = now >= (slots.start ?? now) && now <= (slots.end ?? now);
      if (this.starter.isBusyWith(plan.name)) position.reached = now;
      if (!isInTerm || now < position.reached + REST_OF_CONTINUOUS || !this.mayStart(entry)) return;
      await this.start(entry, now);
      await this.moveOn(entry, now, schedule.times !== undefined);
    } else if (next !== undefined && next <= now) {
      for (const slot of this.dueSlots(entry, now)) {
        if (!this.mayStart(entry)) break;
        if (schedule.missed !== 'all' && (await this.starter.hasWaiting(plan, 'schedule'))) {
          this.starter.log(`"${plan.name}" skips ${new Date(slot).toISOString()}: an earlier slot is still waiting.`);
        } else await this.start(entry, slot, `schedule ${plan.name} ${slot}`);
      }
      await this.moveOn(entry, now, true);
    }
  }

  private dueSlots({ schedule, slots, position }: Entry, now: number): number[] {
    const latest = slots.latest(position.reached, now) ?? now;
    if (schedule.missed === 'latest') return [latest];
    if (schedule.missed === 'skip') return latest >= Math.max(now - LATENESS, this.startedAt ?? 0) ? [latest] : [];
    const due = [latest];
    for (let slot = latest; due.length < MOST_MADE_UP; ) {
      const earlier = slots.latest(position.reached, slot - 1);
      if (earlier === undefined) break;
      slot = earlier;
      due.push(slot);
    }
    return due.reverse();
  }

  private mayStart({ plan, schedule, position }: Entry): boolean {
    return !this.starter.isPaused(plan.name) && position.started < (schedule.times ?? Number.POSITIVE_INFINITY);
  }

  private async start({ plan, position }: Entry, slot: number, key?: string): Promise<void> {
    try {
      await this.starter.startUnasked(plan.name, { scheduledFor: new Date(slot).toISOString() }, 'schedule', key);
      position.started++;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      throw new Failure(`"${plan.name}" could not be started, and will be tried again. ${error.problem}`, error.fix);
    }
  }

  private async moveOn(entry: Entry, reached: number, save: boolean): Promise<void> {
    const { plan, schedule, slots, position } = entry;
    position.reached = reached;
    entry.next = position.started < (schedule.times ?? Number.POSITIVE_INFINITY) ? slots.after(reached) : undefined;
    if (save) await this.store.writeNote(`schedule ${plan.name}`, position);
  }
}
