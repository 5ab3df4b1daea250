import { formatDuration } from '../common/duration.ts';
import type { TaskPlan, WorkflowPlan } from '../definition/plan.ts';
import type { Value } from '../language/value.ts';
import { variableParter } from './annexes.ts';
import { endUnraisedWait, raiseFromOutside } from './events.ts';
import { halt } from './halt.ts';
import { controlKinds } from './kinds/list.ts';
import { attempt, begin, bodyEnded, launch, proceed } from './lifecycle.ts';
import { mirrorStates } from './mirror.ts';
import type { Node } from './node.ts';
import { setOutput } from './outputs.ts';
import { prepareResume } from './recovery.ts';
import { type Ports, Run } from './run.ts';
import { Scope } from './scope.ts';
import { select } from './selection.ts';
import { poolGranted } from './slots.ts';
import { restoreSnapshot, type Snapshot, takeSnapshot } from './snapshot.ts';
import {
  type Command,
  hasEnded,
  type RunEvent,
  type RunFacts,
  type TaskState,
  type VariableState,
  type WorkResult,
} from './state.ts';
import { assign, startRootVariables } from './variables.ts';

export interface Transition {
  /** The states to store. They must be durable before any command is carried out. */
  changed: TaskState[];
  commands: Command[];
  /** If it took all the steps that it was allowed, it must `goOn` before the next event. */
  steps: number;
}

/**
 * A workflow's semantics: (state, event) → (state, commands), with no I/O and no clock.
 * It takes over the states that it is given and changes them in place, so a step costs only what it touches.
 * A machine built from stored states goes on with a `resume` event.
 */
export class Machine {
  private readonly run: Run;
  /** Gives changed states as a host must store them. */
  readonly toStore = variableParter();

  constructor(plan: WorkflowPlan, facts: RunFacts, states: TaskState[], ports: Ports) {
    this.run = new Run(plan, facts, states, ports, new Map(controlKinds.map((kind) => [kind.kind, kind])));
    if (facts.selection) select(this.run.root, facts.selection);
  }

  step(event: RunEvent, mostSteps?: number): Transition {
    this.run.now = event.at;
    this.apply(event);
    return this.goOn(mostSteps);
  }

  /** Takes the steps that an event has led to. */
  goOn(mostSteps = Number.POSITIVE_INFINITY): Transition {
    const { run } = this;
    let steps = 0;
    while (steps < mostSteps && (run.takeStep() || (run.onTheHost === 0 && !run.isDraining && endUnraisedWait(run))))
      steps++;
    const transition = { changed: [...run.changed], commands: run.commands, steps };
    run.changed.clear();
    run.commands = [];
    return transition;
  }

  /** The workflow's variables as a run that started now would have them. The machine cannot start afterwards. */
  previewVariables(at: number, saved: Record<string, Value>): VariableState[] {
    const { root } = this.run;
    this.run.now = at;
    root.state.saved = saved;
    startRootVariables(root);
    return root.state.variables ?? [];
  }

  /** The paths of the tasks that a selection leaves out. */
  get skipped(): Set<string> {
    const left = [...this.run.nodes.values()].filter((node) => [...node.lineage()].some(({ skipped }) => skipped));
    return new Set(left.map(({ path }) => path));
  }

  get states(): TaskState[] {
    return [...this.run.states.values()];
  }

  /** All that another machine needs to go on in its place. Rounds that are over are left out. */
  snapshot(): { states: TaskState[]; snapshot: Snapshot } {
    return takeSnapshot(this.run);
  }

  /** In place of a `resume`: goes on from a snapshot, with its work and alarms still out. */
  restore(snapshot: Snapshot): void {
    restoreSnapshot(this.run, snapshot);
  }

  /** Takes in what another machine has decided. This one is then only read. */
  mirror(states: TaskState[], at: number): void {
    this.run.now = at;
    mirrorStates(this.run, states);
  }

  /** The label that a task's worker must have: its own, or the nearest above it. */
  labelOf(path: string): string | undefined {
    return [...(this.run.nodes.get(path)?.lineage() ?? [])].find(({ plan }) => plan.runsOn)?.plan.runsOn;
  }

  /** There is none for a task in a round that is over. */
  stateOf(path: string): TaskState | undefined {
    return this.run.nodes.get(path)?.state;
  }

  /** What a host needs to carry out a `work` command. */
  task(path: string): { plan: TaskPlan; state: TaskState; scope: Scope } {
    const node = this.run.nodes.get(path);
    if (!node) throw new Error(`The run has no task "${path}".`);
    return { plan: node.plan, state: node.state, scope: new Scope(node) };
  }

  private apply(event: RunEvent): void {
    const { root } = this.run;
    if ('path' in event) {
      const node = this.run.nodes.get(event.path);
      if (node) applyToTask(node, event);
      return;
    }
    if (event.type === 'raise') {
      raiseFromOutside(this.run, event.event);
      return;
    }
    if (event.type === 'clockSet') {
      for (const node of this.run.nodes.values()) if (node.live) keepDurations(node, event.by);
      return;
    }
    if (event.type === 'drain') {
      this.run.isDraining = true;
      return;
    }
    if (event.type === 'resume') this.run.isUnattended = !event.retry;
    if (event.type === 'start') root.edit().saved = event.saved;
    else if (!root.live) prepareResume(root, event.type === 'resume' && event.retry);
    if (event.type === 'halt') halt(root, { status: event.status, error: event.reason, by: 'operator' });
    if (!root.live && !hasEnded(root.state)) launch(root);
  }
}

function applyToTask(node: Node, event: Extract<RunEvent, { path: string }>): void {
  if (event.type === 'granted') poolGranted(node);
  else if (event.type === 'alarm') ring(node);
  else if (event.type === 'haltTask') {
    // As when a control task ends it, its "on_error" and failure hooks apply.
    const error = `It was ${event.status.toLowerCase()} on request.`;
    if (node.live) halt(node, { status: event.status, error, by: 'control' });
  } else if (node.waiting !== 'work') return;
  else if (event.type === 'checkpoint') node.edit().checkpoint = event.checkpoint;
  else if (event.type === 'failed') {
    Object.assign(node.edit(), { working: undefined, rows: event.rows });
    bodyEnded(
      node,
      node.state.halt ?? {
        status: 'FAILED',
        error: event.error,
        errorCode: event.errorCode,
        errorKind: event.errorKind,
      },
    );
  } else if (event.type === 'succeeded') workSucceeded(node, event.result);
  else if (event.type === 'lost') workLost(node, event.handedBack === true);
}

/** Its state stays `working`, so that whatever takes it up knows to end its orphans. */
function workLost(node: Node, handedBack: boolean): void {
  if (node.state.halt) bodyEnded(node, node.state.halt);
  else if (handedBack) proceed(node);
  else begin(node, true);
}

/** Work that finished although it was cancelled has succeeded too, and must never be repeated. */
function workSucceeded(node: Node, { outputs = [], returned = [], ...rows }: WorkResult): void {
  Object.assign(node.edit(), { working: undefined, rows: Object.keys(rows).length > 0 ? rows : undefined });
  for (const [name, value] of outputs) setOutput(node, name, value);
  attempt(node, () => {
    assign(
      node,
      returned.map(([name, value]) => [name, () => value]),
    );
    bodyEnded(node, { status: 'SUCCEEDED' });
  });
}

/** Time-outs, pauses between tries and timers for a duration move with the clock. A timer until a time does not. */
function keepDurations(node: Node, by: number): void {
  const { plan, state } = node;
  if (node.deadline !== undefined) node.deadline += by;
  const isTimer = plan.kind === 'timer' && state.phase !== 'backoff';
  if (
    node.waiting === 'alarm' &&
    state.wakeAt !== undefined &&
    !(isTimer && (plan.options as { until?: unknown }).until)
  ) {
    node.edit().wakeAt = state.wakeAt + by;
    if (isTimer) state.checkpoint = { ...(state.checkpoint as object), until: state.wakeAt };
  }
  node.run.wait(node, node.waiting);
}

function ring(node: Node): void {
  const { run, deadline, plan, state } = node;
  node.alarm = undefined;
  if (node.waiting === 'alarm' && run.now >= (state.wakeAt ?? 0) && (state.wakeAt ?? 0) <= (deadline ?? Infinity)) {
    if (state.phase === 'body') bodyEnded(node, { status: 'SUCCEEDED' });
    else proceed(node);
  } else if (deadline !== undefined && run.now >= deadline) {
    const error = `It timed out after ${formatDuration(plan.timeout ?? 0)}. Raise "timeout" if it needs longer.`;
    halt(node, { status: 'FAILED', error, by: 'timeout' });
  } else run.wait(node, node.waiting);
}
