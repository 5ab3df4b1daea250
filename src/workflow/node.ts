import { type HookStage, type Link, START, type TaskPlan } from '../definition/plan.ts';
import { ByName } from '../language/lookup.ts';
import { annexOf, annexPath } from './annexes.ts';
import type { Run } from './run.ts';
import type { TaskState, VariableState } from './state.ts';

/** The first four end only through an event from the host. */
export type Waiting = 'work' | 'alarm' | 'pool' | 'external' | 'slot' | 'event' | 'inner';

const MOST_FAULTS_SHOWN = 5;

/** A task's plan and state, with bookkeeping that can be rebuilt from the states at any time. */
export class Node {
  readonly state: TaskState;
  children: Node[] = [];
  readonly hooks = new Map<TaskPlan, Node>();
  readonly followers: { link: Link; target: Node }[] = [];
  /** Its links, less those that a selection of tasks cut. */
  links: Link[];
  /** Left out by `--task` or `--from`. */
  skipped = false;

  /** Launched and not yet reported to its parent. */
  live = false;
  waiting: Waiting | undefined;
  deadline: number | undefined;
  alarm: number | undefined;
  holdsSlot = false;
  holdsPool = false;

  /** Whether its links have decided, and how many have held and broken so far. */
  fate: 'open' | 'launched' | 'dead' = 'open';
  held = 0;
  broken = 0;

  /** Of a parent: its live children, and why it cannot succeed. */
  active = 0;
  faults: string[] = [];
  /** Those past the first few are only counted. */
  moreFaults = 0;
  suspended = false;
  /** Of a `for_each`: how many rounds have been launched. */
  rounds = 0;
  /** Of a `for_each`: how many of its children have been retired. */
  retired = 0;
  /** For each name, the tasks whose output is in force after a given task. */
  readonly setters = new Map<string, Map<Node, Node[]>>();

  private childIndex: ByName<Node> | undefined;
  private variableIndex: ByName<VariableState> | undefined;

  constructor(
    readonly run: Run,
    readonly plan: TaskPlan,
    readonly role: 'root' | 'task' | 'hook' | 'round',
    readonly parent?: Node,
  ) {
    const separator = role === 'hook' ? ':' : role === 'task' && parent?.path ? '.' : '';
    this.state = run.register(this, `${parent?.path ?? ''}${separator}${plan.name}`);
    this.links = plan.after;
    if (this.isGraph) for (const task of plan.graph?.tasks ?? []) this.children.push(new Node(run, task, 'task', this));
  }

  get name(): string {
    return this.plan.name;
  }

  get path(): string {
    return this.state.path;
  }

  /** Whether its children are linked tasks. A `for_each` leaves its graph to its rounds. */
  get isGraph(): boolean {
    return this.plan.graph !== undefined && !this.run.controlKind(this.plan.kind)?.repeats;
  }

  /** The state, marked to be stored. */
  edit(): TaskState {
    this.run.changed.add(this.state);
    return this.state;
  }

  annex(name: string): unknown {
    return this.run.states.get(annexPath(this.path, name))?.checkpoint;
  }

  setAnnex(name: string, content: unknown): void {
    const annex = annexOf(this.path, name, content);
    this.run.states.set(annex.path, annex);
    this.run.changed.add(annex);
  }

  addFault(fault: string): void {
    if (this.faults.length < MOST_FAULTS_SHOWN) this.faults.push(fault);
    else this.moreFaults++;
  }

  child(name: string): Node | undefined {
    if (!this.isGraph) return undefined;
    this.childIndex ??= new ByName(this.children);
    return this.childIndex.get(name);
  }

  /** The tasks whose outputs it inherits. */
  sources(): Node[] {
    const names = this.state.via === undefined ? this.links.map(({ from }) => from) : [this.state.via];
    return names.flatMap((name) => (name === START ? [] : (this.parent?.child(name) ?? [])));
  }

  hooksAt(stage: HookStage): Node[] {
    return (this.plan.hooks[stage] ?? []).map((plan) => {
      const hook = this.hooks.get(plan) ?? new Node(this.run, plan, 'hook', this);
      this.hooks.set(plan, hook);
      return hook;
    });
  }

  roundPath(index: number): string {
    return `${this.path}[${index + 1}]`;
  }

  round(index: number): Node {
    const known = this.run.nodes.get(this.roundPath(index));
    if (known) return known;
    const { graph, raises, awaits } = this.plan;
    const plan: TaskPlan = {
      ...this.run.plan.root,
      name: `[${index + 1}]`,
      hooks: {},
      timeout: undefined,
      runsOn: undefined,
      graph,
      raises,
      awaits,
    };
    const round = new Node(this.run, plan, 'round', this);
    this.children.push(round);
    return round;
  }

  variable(name: string): VariableState | undefined {
    if (!this.state.variables) return undefined;
    this.variableIndex ??= new ByName(this.state.variables);
    return this.variableIndex.get(name);
  }

  setVariables(variables: VariableState[]): void {
    this.edit().variables = variables;
    this.variableIndex = undefined;
  }

  /** This node and those above it. */
  *lineage(): Generator<Node> {
    for (let node: Node | undefined = this; node; node = node.parent) yield node;
  }

  /** The graph that holds it; for the workflow and its hooks, the workflow. */
  get graph(): Node {
    return this.role === 'task' || !this.parent ? (this.parent ?? this) : this.parent.graph;
  }

  log(text: string): void {
    const attempt = Math.max(1, this.state.attempts.length);
    this.run.commands.push({ type: 'log', path: this.path, attempt, text: this.run.masked(text) });
  }
}
