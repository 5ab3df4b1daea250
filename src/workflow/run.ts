import type { WorkflowPlan } from '../definition/plan.ts';
import type { Value } from '../language/value.ts';
import { joinVariables } from './annexes.ts';
import type { ControlKind } from './control-kind.ts';
import { Node, type Waiting } from './node.ts';
import type { Command, RunFacts, TaskState } from './state.ts';

/** All that the machine asks of its surroundings, besides the time on each event. */
export interface Ports {
  /** Puts secrets' values in place of their references. Throws if one is not set. */
  reveal(value: Value): Value;
  /** The reverse, for whatever is about to be stored. */
  conceal(value: Value): Value;
  environment(name: string): string | undefined;
  random(): number;
}

const ON_THE_HOST: ReadonlySet<Waiting | undefined> = new Set(['work', 'alarm', 'pool', 'external']);

/** What the machine's parts share. */
export class Run {
  readonly root: Node;
  readonly nodes = new Map<string, Node>();
  readonly states: Map<string, TaskState>;
  readonly changed = new Set<TaskState>();
  commands: Command[] = [];
  now = 0;

  /** How many tasks wait for the host. At zero, nothing more will happen by itself. */
  onTheHost = 0;
  freeSlots: number;
  readonly slotQueue = new Set<Node>();
  readonly eventWaits = new Map<string, Set<Node>>();
  /** The spellings of all outputs so far, by their lower case: most reads need no search. */
  readonly outputNames = new Map<string, Set<string>>();
  /** By the path of a `for_each`. Its rounds below this index that have no state are over and done with. */
  forgottenBelow = new Map<string, number>();
  /** The paths of the rounds that have been retired: they have states, and no nodes. */
  readonly retired = new Set<string>();
  suspended = false;
  isDraining = false;
  /** Resumed with nobody to judge what may be repeated. */
  isUnattended = false;

  /** Steps are queued and not called, as a chain of tasks can be longer than the call stack is deep. */
  private agenda: (() => void)[] = [];
  /** Those that come before the agenda's, with the next one last. */
  private due: (() => void)[] = [];

  constructor(
    readonly plan: WorkflowPlan,
    readonly facts: RunFacts,
    states: TaskState[],
    readonly ports: Ports,
    private readonly kinds: ReadonlyMap<string, ControlKind>,
  ) {
    this.states = new Map(joinVariables(states).map((state) => [state.path, state]));
    for (const { name } of states.flatMap((state) => state.outputs ?? [])) this.noteOutput(name);
    this.freeSlots = plan.maxParallel;
    this.root = new Node(this, plan.root, 'root');
  }

  register(node: Node, path: string): TaskState {
    const state = this.states.get(path) ?? { path, kind: node.plan.kind, status: 'NOTSTARTED', attempts: [] };
    if (!this.states.has(path) && node.role !== 'hook') this.changed.add(state);
    this.states.set(path, state);
    this.nodes.set(path, node);
    return state;
  }

  noteOutput(name: string): void {
    const key = name.toLowerCase();
    this.outputNames.set(key, (this.outputNames.get(key) ?? new Set<string>()).add(name));
  }

  controlKind(kind: string): ControlKind | undefined {
    return this.kinds.get(kind);
  }

  later(step: () => void): void {
    this.agenda.push(step);
  }

  /** Says whether there was one. */
  takeStep(): boolean {
    if (this.due.length === 0) [this.due, this.agenda] = [this.agenda.reverse(), this.due];
    const step = this.due.pop();
    step?.();
    return step !== undefined;
  }

  wait(node: Node, waiting: Waiting | undefined): void {
    this.onTheHost += Number(ON_THE_HOST.has(waiting)) - Number(ON_THE_HOST.has(node.waiting));
    node.waiting = waiting;
    const alarms = [node.deadline, waiting === 'alarm' ? node.state.wakeAt : undefined].filter(
      (at) => at !== undefined,
    );
    const at = alarms.length > 0 ? Math.min(...alarms) : undefined;
    if (at !== node.alarm) this.commands.push({ type: 'alarm', path: node.path, at });
    node.alarm = at;
  }

  masked(text: string): string {
    return this.ports.conceal({ type: 'string', text }).text ?? '';
  }
}
