// Starts workflows when their schedules are due. A slot is its run's key, so none can start twice, however
// many servers find it due.
import { Failure } from '../../common/failure.ts';
import type { WorkflowPlan } from '../../definition/plan.ts';
import type { Schedule } from '../../definition/serving.ts';
import { updateNote } from '../../store/notes.ts';
import type { Store } from '../../store/store.ts';
import { Slots } from './slots.ts';
import type { Starter } from './starter.ts';

/** A slot that is found later than this was missed. */
const LATENESS = 60_000;
/** A clock that goes back further was wrong before, and its schedules would stand still until it caught up. */
const LONGEST_SETBACK = 3 * 3_600_000;
const NOTES = 'schedule ';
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
  /** Since when some server has been keeping time. */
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

  async use(plans: WorkflowPlan[], now: number, hasCompany: boolean): Promise<void> {
    const isFirst = this.startedAt === undefined && !hasCompany;
    this.startedAt ??= hasCompany ? 0 : now;
    const kept = await this.store.readNotes<Position | null>(NOTES);
    // Side by side, so that their notes share a sync.
    const entries = await Promise.all(plans.map((plan) => this.entryOf(plan, kept[noteOf(plan)], now)));
    this.entries = new Map(entries.flatMap((entry) => (entry ? [[entry.plan.name, entry]] : [])));
    for (const entry of isFirst ? this.entries.values() : []) {
      if (!entry.schedule.on_start || !this.mayStart(entry)) continue;
      await this.start(entry, now, `start ${entry.plan.name} ${now}`);
      await this.moveOn(entry, entry.position.reached);
    }
  }

  async tick(now: number): Promise<void> {
    // After a fault too it waits for all, or the next tick would serve one a second time at once.
    const served = await Promise.allSettled(Array.from(this.entries.values(), (entry) => this.serve(entry, now)));
    for (const each of served) if (each.status === 'rejected') throw each.reason;
  }

  private async entryOf(
    plan: WorkflowPlan,
    kept: Position | null | undefined,
    now: number,
  ): Promise<Entry | undefined> {
    const { schedule, timeZone } = plan;
    if (!schedule?.enabled) {
      // The time that it spends switched off is not missed.
      if (kept) await this.store.writeNote(noteOf(plan), null);
      return undefined;
    }
    const { cron, every, calendar, once, continuous, start } = schedule;
    const timing = JSON.stringify([cron, every, calendar, once, continuous, start, timeZone]);
    const current = (noted: Position | undefined): Position =>
      noted?.timing === timing ? noted : { timing, reached: now, started: 0 };
    const position = kept?.timing === timing ? kept : await updateNote(this.store, noteOf(plan), current);
    const entry: Entry = { plan, schedule, slots: new Slots(schedule, timeZone), position, next: undefined };
    standAt(entry, position);
    return entry;
  }

  private async serve(entry: Entry, now: number): Promise<void> {
    if (entry.position.reached > now + LONGEST_SETBACK) await this.goBack(entry, now);
    const { plan, schedule, position } = entry;
    const isDue = (): boolean => entry.next !== undefined && entry.next <= now;
    if (schedule.continuous ? now < position.reached + REST_OF_CONTINUOUS : !isDue()) return;
    const [stored] = await Promise.all([this.store.readNote<Position>(noteOf(plan)), this.starter.refresh()]);
    if (stored?.timing === position.timing) standAt(entry, stored);
    if (schedule.continuous) return this.startAgain(entry, now);
    if (!isDue()) return;
    for (const slot of this.dueSlots(entry, now)) {
      if (!this.mayStart(entry)) break;
      const key = `schedule ${plan.name} ${slot}`;
      const isCrowded = schedule.missed !== 'all' && (await this.starter.hasWaiting(plan, 'schedule'));
      // The run that waits may be this very slot's, from another server.
      if (isCrowded && (await this.store.countRuns({ limit: 1, key })) === 0) {
        this.starter.log(`"${plan.name}" skips ${new Date(slot).toISOString()}: an earlier slot is still waiting.`);
      } else await this.start(entry, slot, key);
    }
    await this.moveOn(entry, now);
  }

  /** A continuous schedule has no slots, so each run's key names the run before it. */
  private async startAgain(entry: Entry, now: number): Promise<void> {
    const { plan, slots, position } = entry;
    if (now < (slots.start ?? now) || now > (slots.end ?? now) || !this.mayStart(entry)) return;
    const [last] = await this.store.listRuns({ limit: 1, workflow: plan.name });
    const endedAt = last?.endedAt ?? 0;
    const isResting =
      now < Math.max(position.reached, endedAt > now + LONGEST_SETBACK ? 0 : endedAt) + REST_OF_CONTINUOUS;
    if (isResting || last?.live || (await this.starter.isBusyWith(plan.name))) return;
    await this.start(entry, now, `continuous ${plan.name} ${last?.id}`);
    await this.moveOn(entry, now);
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

  private async start({ plan, position }: Entry, slot: number, key: string): Promise<void> {
    try {
      await this.starter.startUnasked(plan.name, { scheduledFor: new Date(slot).toISOString() }, 'schedule', key);
      position.started++;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      throw new Failure(`"${plan.name}" could not be started, and will be tried again. ${error.problem}`, error.fix);
    }
  }

  private async goBack(entry: Entry, now: number): Promise<void> {
    const from = new Date(entry.position.reached).toISOString();
    this.starter.log(`The clock has gone back from ${from}. The schedule of "${entry.plan.name}" goes on from now.`);
    const position = { ...entry.position, reached: now };
    await this.store.writeNote(noteOf(entry.plan), position);
    standAt(entry, position);
  }

  private async moveOn(entry: Entry, reached: number): Promise<void> {
    const { timing, started } = entry.position;
    const position = await updateNote<Position>(this.store, noteOf(entry.plan), (kept) =>
      kept?.timing === timing
        ? { timing, reached: Math.max(reached, kept.reached), started: Math.max(started, kept.started) }
        : { timing, reached, started },
    );
    standAt(entry, position);
  }
}

function noteOf({ name }: WorkflowPlan): string {
  return NOTES + name;
}

function standAt(entry: Entry, position: Position): void {
  const isOver = position.started >= (entry.schedule.times ?? Number.POSITIVE_INFINITY);
  entry.position = position;
  entry.next = isOver ? undefined : entry.slots.after(position.reached);
}
