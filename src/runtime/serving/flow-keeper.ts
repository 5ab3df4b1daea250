// Keeps a project's flows running. Queues are durable, so any change is made by starting the flow again.
import { NotFound } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { hooksOf, type TaskPlan } from '../../definition/plan.ts';
import { updateNote } from '../../store/notes.ts';
import type { Store } from '../../store/store.ts';
import type { ItemCounts } from '../flow-questions.ts';
import type { Definitions, ServedFlow } from './definitions.ts';
import type { FlowLogLine, FlowOrder, FlowReport } from './flow-host.ts';

const NOTE = 'flows';

/** What operators have decided. */
interface Wish {
  running?: boolean;
  stopped: string[];
}

export interface FlowStatus extends ItemCounts {
  /** Counts since its process started. Absent while it is not running. */
  processors?: FlowReport['processors'];
  worker?: string;
  lines: FlowLogLine[];
  error?: string;
}

/** Where a server's flows run: in its own processes, or on a cluster. */
export interface FlowRunner {
  /** Runs these flows and no others. Each order is a `FlowOrder` as JSON. */
  tend(orders: Map<string, string>): Promise<void>;
  /** Resolves once the flow no longer runs under an earlier order. */
  untilChanged(name: string): Promise<void>;
  status(name: string, isWanted: boolean): Promise<FlowStatus>;
  close(deadline: AbortSignal): Promise<void>;
}

function flowsRunBy(task: TaskPlan): string[] {
  const inner = [...hooksOf(task), ...(task.graph?.tasks ?? [])].flatMap(flowsRunBy);
  return task.kind === 'flow' ? [(task.options as { name: string }).name, ...inner] : inner;
}

export class FlowKeeper {
  private wishes = new Map<string, Wish>();
  private orders = new Map<string, string>();

  constructor(
    private readonly store: Store,
    private readonly definitions: Definitions,
    private readonly runner: FlowRunner,
  ) {}

  async open(): Promise<void> {
    this.definitions.on('changed', () => this.decide());
    await this.refresh();
    this.decide();
  }

  /** Takes in what operators have decided, on any server. */
  async refresh(): Promise<void> {
    const wishes = (await this.store.readNote<[string, Wish][]>(NOTE)) ?? [];
    if (JSON.stringify(wishes) === JSON.stringify([...this.wishes])) return;
    this.wishes = new Map(wishes);
    this.definitions.emit('changed');
  }

  get(name: string): ServedFlow {
    const served = this.definitions.flows.get(name);
    if (!served) throw new NotFound(`There is no flow "${name}".`, suggest(name, this.definitions.flows.keys()));
    return served;
  }

  async status(name: string): Promise<ServedFlow & FlowStatus & { isWanted: boolean; stopped: string[] }> {
    const served = this.get(name);
    await this.refresh();
    const isWanted = this.orders.has(name);
    return {
      ...served,
      ...(await this.runner.status(name, isWanted)),
      isWanted,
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
    await this.refresh();
    await this.tend();
    await this.runner.untilChanged(name);
  }

  tend(): Promise<void> {
    return this.runner.tend(this.orders);
  }

  close(deadline: AbortSignal): Promise<void> {
    return this.runner.close(deadline);
  }

  /** A flow that a workflow runs is left to that workflow, as only one process can have it. */
  private decide(): void {
    const taken = new Set([...this.definitions.served.values()].flatMap(({ plan }) => flowsRunBy(plan.root)));
    const wanted = [...this.definitions.flows].filter(
      ([name, { plan }]) => this.wishes.get(name)?.running ?? plan.enabled ?? !taken.has(name),
    );
    const orderOf = (name: string, { files, plan }: ServedFlow): FlowOrder => ({
      files,
      label: plan.runsOn ?? plan.defaultRunsOn,
      stopped: this.wishes.get(name)?.stopped ?? [],
    });
    this.orders = new Map(wanted.map(([name, served]) => [name, JSON.stringify(orderOf(name, served))]));
  }
}
