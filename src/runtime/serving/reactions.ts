// Follows the history, whichever process writes it, and acts on runs that end or are late. Every server does so: a
// run's key lets it start once, and a notice is sent by the server whose change to the shared position stands.
import { EventEmitter } from 'node:events';
import { formatDuration } from '../../common/duration.ts';
import { updateNote } from '../../store/notes.ts';
import type { RunSummary, Store } from '../../store/store.ts';
import type { Definitions } from './definitions.ts';
import type { Notice, Notices } from './notices.ts';
import type { Servers } from './servers.ts';
import type { Starter } from './starter.ts';

const PAGE = 2000;
const SAVE_EVERY = 5000;
const NOTE = 'reactions';
const BAD_ENDS = new Set(['FAILED', 'SUSPENDED']);

type Letter = Notice & { sender?: string };

interface Position {
  /** The latest change that has been acted on. */
  changed: number;
  /** The unfinished runs whose lateness has been told. */
  late: string[];
  /** Notices stay here until they have been sent, so a crash cannot lose one. */
  outbox: Letter[];
}

export class Reactions extends EventEmitter<{ runs: [RunSummary[]] }> {
  /** The latest change that this server has seen. */
  private seen = 0;
  private savedAt = 0;
  private readonly sending = new Set<Promise<unknown>>();

  constructor(
    private readonly store: Store,
    private readonly definitions: Definitions,
    private readonly starter: Starter,
    private readonly notices: Notices,
    private readonly servers: Servers,
  ) {
    super();
    this.setMaxListeners(0);
  }

  async open(): Promise<void> {
    const first = async (): Promise<Position> => ({ changed: await this.latestChange(), late: [], outbox: [] });
    this.seen = (await updateNote<Position>(this.store, NOTE, (position) => position ?? first())).changed;
    await this.takeOverNotices();
  }

  async close(): Promise<void> {
    await Promise.all(this.sending);
    await this.advance([], this.seen);
  }

  async follow(): Promise<void> {
    for (let more = true; more; ) {
      const runs = await this.store.changedRuns(this.seen, PAGE);
      const latest = runs.at(-1)?.changed;
      if (latest === undefined) return;
      const ended = runs.filter(
        (run) => run.endedAt !== null && (BAD_ENDS.has(run.status) || this.followersOf(run).length > 0),
      );
      if (ended.length > 0) {
        const [position] = await Promise.all([this.store.readNote<Position>(NOTE), this.starter.refresh()]);
        await Promise.all(
          ended.filter(({ changed }) => changed > (position?.changed ?? 0)).map((run) => this.actOn(run)),
        );
      }
      if (ended.length > 0 || Date.now() > this.savedAt + SAVE_EVERY) await this.advance(ended, latest);
      this.seen = latest;
      this.emit('runs', runs);
      more = runs.length === PAGE;
    }
  }

  async checkDeadlines(now: number): Promise<void> {
    await this.tell(async (position) => {
      const notices = await this.lateRuns(now);
      const told = new Set(position.late);
      const late = new Set(notices.map(({ run = '' }) => run));
      // By another server's clock or files, a run may be late that is not late here.
      for (const id of position.late.filter((each) => !late.has(each))) {
        if ((await this.store.listRuns({ limit: 1, id }))[0]?.endedAt === null) late.add(id);
      }
      position.late = [...late].sort();
      return notices.filter(({ run = '' }) => !told.has(run));
    });
  }

  /** Sends what a server that has gone left unsent. */
  takeOverNotices(): Promise<void> {
    return this.tell(async (position) => {
      const { outbox } = position;
      const living = outbox.length > 0 ? await this.servers.living() : [];
      const isLeft = ({ sender = '' }: Letter): boolean => !living.includes(sender);
      position.outbox = outbox.filter((letter) => !isLeft(letter));
      return outbox.filter(isLeft);
    });
  }

  /** By the store's clock, which may not be this machine's. */
  private async latestChange(): Promise<number> {
    let page = await this.store.listRuns({ limit: 1 });
    let latest = 0;
    for (; page.length > 0; page = await this.store.changedRuns(latest, PAGE)) latest = page.at(-1)?.changed ?? latest;
    return latest;
  }

  private async lateRuns(now: number): Promise<Notice[]> {
    const notices: Notice[] = [];
    for (const [workflow, { plan }] of this.definitions.served) {
      if (plan.deadline === undefined) continue;
      const filter = { limit: PAGE, workflow, until: now - plan.deadline };
      const error = `It should have ended within ${formatDuration(plan.deadline)}.`;
      const lists = ['NOTSTARTED', 'STARTED'].map((status) => this.store.listRuns({ ...filter, status }));
      const runs = new Map((await Promise.all(lists)).flat().map(({ id, status }) => [id, status]));
      for (const [run, status] of runs) notices.push({ event: 'late', workflow, run, status, error });
    }
    return notices;
  }

  private followersOf({ workflow, status }: RunSummary): string[] {
    const follows = [...this.definitions.served].filter(([, { plan }]) =>
      plan.triggers?.workflow?.some(
        (upstream) => upstream.name === workflow && upstream.status.some((each) => each === status),
      ),
    );
    return follows.map(([name]) => name);
  }

  private async actOn(run: RunSummary): Promise<void> {
    const { id, workflow, status, trigger, endedAt } = run;
    for (const name of this.followersOf(run).filter((each) => !this.starter.isPaused(each))) {
      const passed: [string, { type: 'string'; text: string }][] = [['upstream_run', { type: 'string', text: id }]];
      await this.starter.startUnasked(name, { passed }, 'workflow', `after ${name} ${id} ${endedAt}`);
    }
    const pauses = this.definitions.served.get(workflow)?.plan.schedule?.pause_on_failure;
    if (BAD_ENDS.has(status) && trigger === 'schedule' && pauses) await this.starter.setPaused(workflow, true);
  }

  private advance(ended: RunSummary[], latest: number): Promise<void> {
    this.savedAt = Date.now();
    return this.tell((position) => {
      const fresh = ended.filter(({ changed }) => changed > position.changed);
      position.changed = Math.max(position.changed, latest);
      return fresh
        .filter(({ status, workflow }) => BAD_ENDS.has(status) && this.definitions.served.get(workflow)?.plan.notify)
        .map(({ id, workflow, status, error }) => ({ event: 'failure', workflow, run: id, status, error }));
    });
  }

  /** `change` alters the position, and gives the notices that go with that. They are sent once it is stored. */
  private async tell(change: (position: Position) => Notice[] | Promise<Notice[]>): Promise<void> {
    let letters: Letter[] = [];
    await updateNote<Position>(this.store, NOTE, async (position = { changed: this.seen, late: [], outbox: [] }) => {
      letters = (await change(position)).map((notice) => ({ ...notice, sender: this.store.owner }));
      return { ...position, outbox: [...position.outbox, ...letters] };
    });
    if (letters.length > 0) this.deliver(letters);
  }

  /** Those that are sent while the outbox is being written leave it together, in the next write. */
  private deliver(letters: Letter[]): void {
    const sent = new Set<string>();
    let written: Promise<unknown> = Promise.resolve();
    const strike = async (): Promise<void> => {
      const struck = new Set(sent);
      if (struck.size === 0) return;
      await this.tell((position) => {
        position.outbox = position.outbox.filter((letter) => !struck.has(JSON.stringify(letter)));
        return [];
      });
      for (const text of struck) sent.delete(text);
    };
    const each = letters.map(async (letter) => {
      const { sender: _, ...notice } = letter;
      await this.notices.send(notice);
      sent.add(JSON.stringify(letter));
      written = written.then(strike, strike);
      await written;
    });
    const all: Promise<unknown> = Promise.allSettled(each).then(() => this.sending.delete(all));
    this.sending.add(all);
  }
}
