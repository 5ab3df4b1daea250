// Takes runs durably, holds them until it is their turn, and runs each here or in a child process.
import { setMaxListeners } from 'node:events';
import { Conflict, messageOf, Overloaded } from '../../common/failure.ts';
import type { Progress } from '../../connectors/connector.ts';
import { hooksOf, type TaskPlan, type WorkflowPlan } from '../../definition/plan.ts';
import { StoreUnwritable } from '../../store/group-commit.ts';
import type { RunSummary, Store } from '../../store/store.ts';
import type { RunFacts } from '../../workflow/state.ts';
import { components } from '../components.ts';
import { Departure, Refusal, type Request } from '../hosting.ts';
import { type Loaded, loadRecorded } from '../load.ts';
import { newRunId } from '../run-id.ts';
import { hostNewRun, type Resumption, recordRun, resumeRun } from '../runs.ts';
import type { Workspace } from '../workspace.ts';
import { hostInChild } from './children.ts';
import { type Dispatching, liveRuns } from './dispatching.ts';
import type { Notices } from './notices.ts';
import { Resumes } from './resumes.ts';

const MOST_WAITING = 100_000;
const MOST_IN_THIS_PROCESS = 10_000;
/** A run that breaks its host this often is left for a person. */
const MOST_FAILURES = 3;

type Place = 'processes' | 'here';

interface Held {
  id: string;
  loaded: Loaded;
  trigger: string | null;
  /** Absent for a run that this server has just taken. */
  resumption?: Resumption;
  unwatch?: () => void;
}

interface Lane {
  waiting: Set<Held>;
  running: number;
  /** Runs that are being recorded. */
  arriving: number;
}

function movesData(task: TaskPlan): boolean {
  const inner = [...hooksOf(task), ...(task.graph?.tasks ?? [])];
  return components.tasks.find(({ kind }) => kind === task.kind)?.movesData === true || inner.some(movesData);
}

export class Dispatcher implements Dispatching {
  /** Of each running run, by task. */
  private readonly progress = new Map<string, Map<string, Progress>>();
  private readonly lanes = new Map<string, Lane>();
  /** By key: a repeat that comes while the first is being recorded is not a second run to refuse. */
  private readonly arriving = new Map<string, Promise<string>>();
  private readonly running = new Set<Promise<void>>();
  private readonly leave = { soon: new AbortController(), now: new AbortController() };
  private readonly free: Record<Place, number>;
  private readonly heavy = new WeakMap<WorkflowPlan, boolean>();
  private readonly failures = new Map<string, number>();
  private readonly resumes: Resumes;

  constructor(
    private readonly workspace: Workspace,
    private readonly store: Store,
    maxProcesses: number,
    private readonly notices: Notices,
    private readonly log: (line: string) => void,
  ) {
    this.free = { processes: maxProcesses, here: MOST_IN_THIS_PROCESS };
    this.resumes = new Resumes(store);
    setMaxListeners(0, this.leave.soon.signal, this.leave.now.signal);
  }

  get holder(): string {
    return this.store.owner;
  }

  async progressOf(run: string): Promise<Map<string, Progress>> {
    return this.progress.get(run) ?? new Map();
  }

  async counts(): Promise<{ running: number; waiting: number }> {
    const waiting = [...this.lanes.values()].reduce((sum, lane) => sum + lane.waiting.size, 0);
    return { running: this.running.size, waiting };
  }

  async isBusyWith(workflow: string): Promise<boolean> {
    const { waiting, running, arriving } = this.lane(workflow);
    return (
      waiting.size + running + arriving > 0 ||
      (await liveRuns(this.store, workflow, 'NOTSTARTED', 'STARTED')).length > 0
    );
  }

  async hasWaiting({ name, overlap }: WorkflowPlan, trigger: string): Promise<boolean> {
    if ([...this.lane(name).waiting].some((held) => held.trigger === trigger)) return true;
    if (overlap !== 'queue') return false;
    // The one that has left its lane may be waiting behind another process's run.
    const runs = await liveRuns(this.store, name, 'NOTSTARTED', 'STARTED');
    return (
      runs.some((run) => run.status === 'NOTSTARTED' && run.trigger === trigger) &&
      runs.some(({ status }) => status === 'STARTED')
    );
  }

  accept(loaded: Loaded, trigger: string, key?: string): Promise<string> {
    if (key === undefined) return this.take(loaded, trigger);
    const taken = this.arriving.get(key) ?? this.take(loaded, trigger, key).finally(() => this.arriving.delete(key));
    this.arriving.set(key, taken);
    return taken;
  }

  private async take(loaded: Loaded, trigger: string, key?: string): Promise<string> {
    const { name, overlap } = loaded.plan;
    const lane = this.lane(name);
    if (this.leave.soon.signal.aborted)
      throw new Overloaded('The server is shutting down.', 'Try again shortly.').of('shutting_down');
    if (lane.waiting.size >= MOST_WAITING)
      throw new Overloaded(`${MOST_WAITING} runs of "${name}" are waiting.`, 'Try again later.');
    const isBusy = overlap === 'refuse' && this.isBusyWith(name);
    const id = newRunId();
    lane.arriving++;
    try {
      if (await isBusy) {
        const [earlier] = key === undefined ? [] : await this.store.listRuns({ limit: 1, key });
        if (earlier) return earlier.id;
        throw new Conflict(
          `"${name}" is already running, and has "overlap: refuse".`,
          'Wait for that run, or stop it.',
        );
      }
      const recorded = await recordRun(this.workspace, loaded, { id, trigger, key });
      if (recorded === id) this.hold({ id, loaded, trigger });
      return recorded;
    } finally {
      lane.arriving--;
    }
  }

  async resume(run: RunSummary, resumption: Resumption): Promise<void> {
    const { id, trigger, status } = run;
    if (status === 'SUCCEEDED') throw new Conflict(`The run ${id} has succeeded, so there is nothing to resume.`);
    if (!(await this.store.claimRun(id))) throw new Conflict(`The run ${id} is still running.`);
    try {
      // Another server may have taken it up and ended it since it was read.
      if (resumption.unattended && (await this.store.listRuns({ limit: 1, id }))[0]?.changed !== run.changed)
        throw new Conflict(`The run ${id} has gone on elsewhere.`);
      const { definition, facts } = await this.store.readStart<RunFacts>(id);
      const loaded = loadRecorded(this.workspace, definition, facts, resumption.corrected === true);
      if (!resumption.unattended) await this.resumes.add(run, resumption);
      this.hold({ id, loaded, trigger, resumption });
    } catch (error) {
      await this.store.releaseRun(id);
      throw error;
    }
  }

  /** Takes up the runs that a server started or resumed and whose process has died: begun ones first, by age. */
  async adoptInterrupted(): Promise<void> {
    const resumed = await this.resumes.orphans();
    const interrupted = async (status: string): Promise<[RunSummary, Resumption][]> => {
      const runs = await this.store.listRuns({ limit: Number.MAX_SAFE_INTEGER, status, notHeldBy: this.store.owner });
      const orphaned = runs.filter((run) => run.interrupted && run.trigger && !resumed.has(run.id));
      return orphaned.reverse().map((run) => [run, { unattended: true }]);
    };
    await this.adopt(await interrupted('STARTED'));
    await this.adopt([...resumed.values()]);
    await this.adopt(await interrupted('NOTSTARTED'));
  }

  /** Lets working tasks end and starts no others, until `deadline`. What is left is taken up by the next server. */
  async drain(deadline: AbortSignal): Promise<void> {
    this.leave.soon.abort();
    deadline.addEventListener('abort', () => this.leave.now.abort());
    await Promise.all(this.running);
    for (const { waiting } of this.lanes.values()) for (const held of waiting) held.unwatch?.();
  }

  private async adopt(orphans: [RunSummary, Resumption][]): Promise<void> {
    const adoptions = orphans
      .filter(([{ id }]) => (this.failures.get(id) ?? 0) < MOST_FAILURES)
      .map(([run, resumption]) =>
        this.resume(run, resumption).catch((error: unknown) => this.afterFailure(run.id, run.workflow, error)),
      );
    await Promise.all(adoptions);
  }

  private lane(workflow: string): Lane {
    const lane = this.lanes.get(workflow) ?? { waiting: new Set(), running: 0, arriving: 0 };
    this.lanes.set(workflow, lane);
    return lane;
  }

  private hold(held: Held): void {
    const lane = this.lane(held.loaded.plan.name);
    lane.waiting.add(held);
    this.advance(lane);
    if (!lane.waiting.has(held)) return;
    held.unwatch = this.store.watchRequests<Request>(held.id, (request) => {
      if (request.type === 'halt') this.launch(lane, { ...held, resumption: { halt: request } }, held, 'here');
    });
  }

  private advance(lane: Lane): void {
    for (const held of lane.waiting) {
      const { plan } = held.loaded;
      const isHeavy = this.heavy.get(plan) ?? movesData(plan.root);
      this.heavy.set(plan, isHeavy);
      const place = isHeavy ? 'processes' : 'here';
      const mustWait = this.free[place] <= 0 || (plan.overlap !== 'allow' && lane.running > 0);
      if (mustWait || this.leave.soon.signal.aborted) return;
      this.launch(lane, held, held, place);
    }
  }

  private launch(lane: Lane, run: Held, waiter: Held, place: Place): void {
    lane.waiting.delete(waiter);
    waiter.unwatch?.();
    lane.running++;
    this.free[place]--;
    const ended = this.run(run, place)
      .catch((error: unknown) => this.afterFailure(run.id, run.loaded.plan.name, error))
      .finally(() => {
        lane.running--;
        this.progress.delete(run.id);
        this.running.delete(ended);
        for (const each of this.free[place]++ <= 0 ? this.lanes.values() : [lane]) this.advance(each);
      });
    this.running.add(ended);
  }

  private async run({ id, loaded, resumption }: Held, place: Place): Promise<void> {
    const { workspace } = this;
    const progress = (path: string, latest: Progress): void =>
      void this.progress.set(id, (this.progress.get(id) ?? new Map()).set(path, latest));
    const interruptions = { leaveSoon: this.leave.soon.signal, leaveNow: this.leave.now.signal };
    // Before the run is let go, so that a crash after the stop has been answered cannot bring it back.
    if (resumption?.halt) await this.resumes.forget(id);
    const handedOver = { ...resumption, from: this.store.owner };
    if (place === 'processes') await hostInChild(workspace, id, handedOver, interruptions, progress);
    else if (resumption) await resumeRun(workspace, id, handedOver, { observer: { progress }, interruptions });
    else await hostNewRun(workspace, loaded, id, { observer: { progress }, interruptions });
  }

  private async afterFailure(id: string, workflow: string, error: unknown): Promise<void> {
    if (error instanceof Departure || error instanceof Conflict) return;
    // A resume that was stopped before its turn has changed nothing, and would look as if it still waited.
    if (error instanceof Refusal) return this.resumes.forget(id).catch(() => undefined);
    const failures = (this.failures.get(id) ?? 0) + (error instanceof StoreUnwritable ? 0 : 1);
    this.failures.set(id, failures);
    this.log(`The run ${id} cannot go on${failures < MOST_FAILURES ? ' for now' : ''}: ${messageOf(error)}`);
    await this.store.releaseRun(id).catch(() => undefined);
    if (failures !== MOST_FAILURES) return;
    const cause = this.workspace.secrets.mask(`It cannot go on: ${messageOf(error)}`);
    this.notices.send({ event: 'failure', workflow, run: id, status: 'FAILED', error: cause }).catch(() => undefined);
  }
}
