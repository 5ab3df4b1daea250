// The one way in which a server starts a run, whoever or whatever asks.
import { asBadCall, BadCall, Conflict, type Failure } from '../../common/failure.ts';
import type { WorkflowPlan } from '../../definition/plan.ts';
import { instantOf } from '../../language/expression/index.ts';
import { updateNote } from '../../store/notes.ts';
import type { Store } from '../../store/store.ts';
import type { Asked, Definitions } from './definitions.ts';
import type { Dispatching } from './dispatching.ts';
import type { Notices } from './notices.ts';
import { Slots } from './slots.ts';

const PAUSED = 'paused workflows';
const REFUSALS = 'refusals';
const MOST_BACKFILLED = 10_000;

export class Starter {
  private paused = new Set<string>();
  /** Why a workflow's schedule or trigger last failed to start it. */
  refusals = new Map<string, string>();
  private readonly logged = new Map<string, string>();

  constructor(
    private readonly store: Store,
    private readonly definitions: Definitions,
    private readonly dispatcher: Dispatching,
    private readonly notices: Notices,
    readonly log: (line: string) => void,
  ) {}

  /** Takes in what other servers have done. */
  async refresh(): Promise<void> {
    const [paused = [], refusals] = await Promise.all([
      this.store.readNote<string[]>(PAUSED),
      this.store.readNote<[string, string][]>(REFUSALS),
    ]);
    this.refusals = new Map(refusals);
    if (paused.join('\n') === [...this.paused].join('\n')) return;
    this.paused = new Set(paused);
    this.definitions.emit('changed');
  }

  /** A paused workflow is started only by a person or an API call. */
  isPaused = (workflow: string): boolean => this.paused.has(workflow);
  isBusyWith = (workflow: string): Promise<boolean> => this.dispatcher.isBusyWith(workflow);
  hasWaiting = (plan: WorkflowPlan, trigger: string): Promise<boolean> => this.dispatcher.hasWaiting(plan, trigger);

  async setPaused(workflow: string, paused: boolean): Promise<void> {
    await updateNote<string[]>(this.store, PAUSED, (names = []) => [
      ...names.filter((name) => name !== workflow),
      ...(paused ? [workflow] : []),
    ]);
    await this.refresh();
  }

  async start(workflow: string, asked: Asked, trigger: string, key?: string): Promise<string> {
    return this.dispatcher.accept(this.definitions.load(workflow, asked), trigger, key);
  }

  /** Nobody waits for the answer, so a refusal becomes a notice. Says whether it started. */
  async startUnasked(workflow: string, asked: Asked, trigger: string, key?: string): Promise<boolean> {
    try {
      await this.start(workflow, asked, trigger, key);
      if (this.logged.delete(workflow) || this.refusals.has(workflow)) await this.noteRefusal(workflow, undefined);
      return true;
    } catch (error) {
      if (!(error instanceof BadCall)) throw error;
      await this.refuse(workflow, trigger, error);
      return false;
    }
  }

  async refuse(workflow: string, trigger: string, error: Failure): Promise<void> {
    if (this.logged.get(workflow) !== error.message)
      this.log(`"${workflow}" was not started by its ${trigger}: ${error.message}`);
    this.logged.set(workflow, error.message);
    const isNews = await this.noteRefusal(workflow, error.message);
    const notice = { event: 'failure', workflow, status: 'NOTSTARTED', error: error.message } as const;
    if (isNews && !(error instanceof Conflict)) this.notices.send(notice).catch(() => undefined);
  }

  /** Says whether no server had noted it before. */
  private async noteRefusal(workflow: string, message: string | undefined): Promise<boolean> {
    let isNews = false;
    const noted = await updateNote<[string, string][]>(this.store, REFUSALS, (before) => {
      const refusals = new Map(before);
      isNews = refusals.get(workflow) !== message;
      if (message === undefined) refusals.delete(workflow);
      else refusals.set(workflow, message);
      return [...refusals];
    });
    this.refusals = new Map(noted);
    return isNews;
  }

  /** Queues a run for each slot of the schedule from one time to another, both included. */
  async backfill(
    workflow: string,
    range: { from: string; to: string },
    asked: Asked,
    key?: string,
  ): Promise<{ id: string; scheduledFor: string }[]> {
    const { schedule, timeZone, overlap } = this.definitions.get(workflow).plan;
    if (!schedule)
      throw new BadCall(`"${workflow}" has no schedule to fill in.`, 'Give it one; it may have "enabled: false".');
    if (overlap === 'refuse')
      throw new BadCall(`"${workflow}" has "overlap: refuse", so its runs cannot queue.`, 'Use "overlap: queue".');
    const slots = asBadCall(() => new Slots({ ...schedule, end: range.to }, timeZone));
    const times: string[] = [];
    const from = asBadCall(() => instantOf({ type: 'untyped', text: range.from }, timeZone)) ?? 0;
    if (from > (slots.end ?? from)) throw new BadCall('The range ends before it begins.', 'Swap "from" and "to".');
    for (let slot = slots.after(from - 1); slot !== undefined; slot = slots.after(slot)) {
      if (times.push(new Date(slot).toISOString()) > MOST_BACKFILLED) {
        throw new BadCall(`That range holds more than ${MOST_BACKFILLED} slots.`, 'Fill it in a part at a time.');
      }
    }
    const start = async (scheduledFor: string): Promise<{ id: string; scheduledFor: string }> => {
      const id = await this.start(workflow, { ...asked, scheduledFor }, 'backfill', key && `${key} ${scheduledFor}`);
      return { id, scheduledFor };
    };
    return Promise.all(times.map(start));
  }
}
