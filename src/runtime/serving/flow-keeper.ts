// Keeps a project's flows running. Queues are durable, so any change is made by starting the flow again.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { NotFound } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { hooksOf, type TaskPlan } from '../../definition/plan.ts';
import { updateNote } from '../../store/notes.ts';
import type { Store } from '../../store/store.ts';
import type { Workspace } from '../workspace.ts';
import { forkProgram } from './children.ts';
import type { Definitions, ServedFlow } from './definitions.ts';
import type { FlowLogLine, FlowOrder, FlowReport } from './flow-host.ts';

const NOTE = 'flows';
const MOST_LINES = 200;
const [FIRST_RETRY, LAST_RETRY] = [1000, 60_000];

/** What operators have decided. */
interface Wish {
  running?: boolean;
  stopped: string[];
}

export interface KeptFlow {
  /** Counts since its process started. Absent while it is not running. */
  processors?: FlowReport['processors'];
  lines: FlowLogLine[];
  error?: string;
}

interface Kept extends KeptFlow {
  child?: ChildProcess;
  ended?: Promise<void>;
  order?: string;
  failures: number;
  retryAt: number;
}

function flowsRunBy(task: TaskPlan): string[] {
  const inner = [...hooksOf(task), ...(task.graph?.tasks ?? [])].flatMap(flowsRunBy);
  return task.kind === 'flow' ? [(task.options as { name: string }).name, ...inner] : inner;
}

export class FlowKeeper {
  private wishes = new Map<string, Wish>();
  private readonly kept = new Map<string, Kept>();
  private isClosed = false;
  /** Of several servers, the oldest runs the flows. */
  private isOldest = true;
  private orders = new Map<string, string>();

  constructor(
    private readonly workspace: Workspace,
    private readonly store: Store,
    private readonly definitions: Definitions,
    private readonly log: (line: string) => void,
  ) {}

  async open(isOldest: boolean): Promise<void> {
    this.definitions.on('changed', () => this.decide());
    await this.refresh(isOldest);
    this.decide();
  }

  /** Takes in what operators have decided, on any server. */
  async refresh(isOldest: boolean): Promise<void> {
    const wishes = (await this.store.readNote<[string, Wish][]>(NOTE)) ?? [];
    if (isOldest === this.isOldest && JSON.stringify(wishes) === JSON.stringify([...this.wishes])) return;
    this.isOldest = isOldest;
    this.wishes = new Map(wishes);
    this.definitions.emit('changed');
  }

  get(name: string): ServedFlow & KeptFlow & { isWanted: boolean; stopped: string[] } {
    const served = this.definitions.flows.get(name);
    if (!served) throw new NotFound(`There is no flow "${name}".`, suggest(name, this.definitions.flows.keys()));
    const { processors, lines = [], error } = this.kept.get(name) ?? {};
    return {
      ...served,
      processors,
      lines,
      error,
      isWanted: this.orders.has(name),
      stopped: this.wishes.get(name)?.stopped ?? [],
    };
  }

  /** With no processor, the whole flow. */
  async setRunning(name: string, processor: string | undefined, running: boolean): Promise<void> {
    const { plan } = this.get(name);
    const names = plan.processors.map((each) => each.name);
    if (processor !== undefined && !names.includes(processor))
      throw new NotFound(`"${name}" has no processor "${processor}".`, suggest(processor, names));
    await updateNote<[string, Wish][]>(this.store, NOTE, (before) => {
      const wishes = new Map(before);
      const wish = wishes.get(name) ?? { stopped: [] };
      const others = wish.stopped.filter((each) => each !== processor);
      const change = processor === undefined ? { running } : { stopped: running ? others : [...others, processor] };
      return [...wishes.set(name, { ...wish, ...change })];
    });
    await this.refresh(this.isOldest);
    const { ended, order } = this.kept.get(name) ?? {};
    if (order === this.orders.get(name)) return;
    this.tend();
    await ended;
  }

  tend(): void {
    for (const [name, kept] of this.kept) {
      if (kept.order === this.orders.get(name)) continue;
      Object.assign(kept, { failures: 0, retryAt: 0, error: undefined });
      if (kept.child?.connected) kept.child.kill('SIGTERM');
    }
    for (const [name, order] of this.orders) {
      const kept = this.kept.get(name) ?? { lines: [], failures: 0, retryAt: 0 };
      this.kept.set(name, kept);
      if (!kept.child && Date.now() >= kept.retryAt) this.start(name, kept, order);
    }
  }

  async close(deadline: AbortSignal): Promise<void> {
    this.isClosed = true;
    this.decide();
    this.tend();
    deadline.addEventListener('abort', () => {
      for (const { child } of this.kept.values()) child?.kill('SIGKILL');
    });
    await Promise.all(Array.from(this.kept.values(), ({ ended }) => ended));
  }

  /** A flow that a workflow runs is left to that workflow, as only one process can have it. */
  private decide(): void {
    const taken = new Set([...this.definitions.served.values()].flatMap(({ plan }) => flowsRunBy(plan.root)));
    const wanted = [...this.definitions.flows].filter(
      ([name, { plan }]) => this.wishes.get(name)?.running ?? plan.enabled ?? !taken.has(name),
    );
    const orderOf = (name: string, { files }: ServedFlow): FlowOrder => ({
      files,
      stopped: this.wishes.get(name)?.stopped ?? [],
    });
    this.orders = new Map(
      (this.isClosed || !this.isOldest ? [] : wanted).map(([name, served]) => [
        name,
        JSON.stringify(orderOf(name, served)),
      ]),
    );
  }

  private start(name: string, kept: Kept, order: string): void {
    const child = forkProgram(this.workspace, ['host-flow'], ['ignore', 'ignore', 'ignore', 'ipc']);
    const startedAt = Date.now();
    let error: string | undefined;
    child.send(JSON.parse(order), () => undefined);
    child.on('message', (report: FlowReport) => {
      error = report.error;
      Object.assign(kept, {
        processors: report.processors,
        lines: [...kept.lines, ...report.lines].slice(-MOST_LINES),
      });
      if (report.processors) kept.error = undefined;
      for (const { processor, text } of report.lines)
        this.log(`[${name}${processor && `.${processor}`}] ${text.replace(/\p{Cc}/gu, ' ')}`);
    });
    const ended = once(child, 'close')
      .catch((fault: Error) => [fault.message])
      .then(([code, signal]) => {
        Object.assign(kept, { child: undefined, processors: undefined });
        if (this.orders.get(name) !== order) return;
        kept.failures = Date.now() - startedAt > LAST_RETRY ? 1 : kept.failures + 1;
        kept.retryAt = Date.now() + Math.min(FIRST_RETRY * 2 ** (kept.failures - 1), LAST_RETRY);
        kept.error = error ?? `Its process ended (${signal ?? code}).`;
        this.log(`The flow "${name}" has stopped, and will be started again: ${kept.error}`);
      });
    Object.assign(kept, { child, order, ended });
  }
}
