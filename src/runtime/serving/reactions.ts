// Follows the history, whichever process writes it, and acts on runs that end or are late.
import { EventEmitter } from 'node:events';
import { formatDuration } from '../../common/duration.ts';
import type { RunSummary, Store } from '../../store/store.ts';
import type { Definitions } from './definitions.ts';
import type { Notice, Notices } from './notices.ts';
import type { Starter } from './starter.ts';

const PAGE = 2000;
const SAVE_EVERY = 5000;
const NOTE = 'reactions';
const BAD_ENDS = new Set(['FAILED', 'SUSPENDED']);

interface Position {
  /** The latest change that has been acted on. */
  changed: number;
  /** The unfinished runs whose lateness has been told. */
  late: string[];
  /** Notices stay here until they have been sent, so a crash cannot lose one. */
  outbox: Notice[];
}

export class Reactions extends EventEmitter<{ runs: [RunSummary[]] }> {
  private position: Position = { changed: Date.now() * 1000, late: [], outbox: [] };
  private savedAt = 0;
  private readonly sending = new Set<Promise<void>>();

  constructor(
    private readonly store: Store,
    private readonly definitions: Definitions,
    private readonly starter: Starter,
    private readonly notices: Notices,
  ) {
    super();
    this.setMaxListeners(0);
  }

  async open(): Promise<void> {
    this.position = (await this.store.readNote<Position>(NOTE)) ?? this.position;
    for (const notice of this.position.outbox) this.deliver(notice);
    await this.save();
  }

  async close(): Promise<void> {
    await Promise.all(this.sending);
    await this.save();
  }

  async follow(): Promise<void> {
    for (let more = true; more; ) {
      const runs = await this.store.changedRuns(this.position.changed, PAGE);
      if (runs.length === 0) return;
      this.emit('runs', runs);
      const ended = runs.filter(({ endedAt }) => endedAt !== null);
      const acted = await Promise.all(ended.map((run) => this.actOn(run)));
      this.position.changed = runs.at(-1)?.changed ?? 0;
      if (acted.includes(true) || Date.now() > this.savedAt + SAVE_EVERY) await this.save();
      more = runs.length === PAGE;
    }
  }

  async checkDeadlines(now: number): Promise<void> {
    const late: string[] = [];
    for (const [workflow, { plan }] of this.definitions.served) {
      if (plan.deadline === undefined) continue;
      const filter = { limit: PAGE, workflow, until: now - plan.deadline };
      const lists = ['NOTSTARTED', 'STARTED'].map((status) => this.store.listRuns({ ...filter, status }));
      for (const { id, status } of (await Promise.all(lists)).flat()) {
        late.push(id);
        const error = `It should have ended within ${formatDuration(plan.deadline)}.`;
        if (!this.position.late.includes(id)) this.tell({ event: 'late', workflow, run: id, status, error });
      }
    }
    if (late.join() === this.position.late.join()) return;
    this.position.late = late;
    await this.save();
  }

  /** Says whether it did anything. */
  private async actOn({ id, workflow, status, trigger, error, endedAt }: RunSummary): Promise<boolean> {
    const { served } = this.definitions;
    const own = served.get(workflow)?.plan;
    const followers = [...served.values()].filter(({ plan }) =>
      plan.triggers?.workflow?.some(
        (upstream) => upstream.name === workflow && upstream.status.some((each) => each === status),
      ),
    );
    for (const { plan } of followers.filter((each) => !this.starter.isPaused(each.plan.name))) {
      const passed: [string, { type: 'string'; text: string }][] = [['upstream_run', { type: 'string', text: id }]];
      await this.starter.startUnasked(plan.name, { passed }, 'workflow', `after ${plan.name} ${id} ${endedAt}`);
    }
    if (!BAD_ENDS.has(status)) return followers.length > 0;
    if (trigger === 'schedule' && own?.schedule?.pause_on_failure) await this.starter.setPaused(workflow, true);
    if (own?.notify) this.tell({ event: 'failure', workflow, run: id, status, error });
    return true;
  }

  private tell(notice: Notice): void {
    this.position.outbox.push(notice);
    this.deliver(notice);
  }

  private deliver(notice: Notice): void {
    const sent = this.notices
      .send(notice)
      .then(() => {
        this.position.outbox = this.position.outbox.filter((each) => each !== notice);
        return this.save();
      })
      .catch(() => undefined)
      .finally(() => this.sending.delete(sent));
    this.sending.add(sent);
  }

  private save(): Promise<void> {
    this.savedAt = Date.now();
    return this.store.writeNote(NOTE, this.position);
  }
}
