// The links between the tasks of one graph, and how the graph ends.
import { Failure } from '../common/failure.ts';
import { type Link, START } from '../definition/plan.ts';
import { recheckWaits } from './events.ts';
import { attempt, bodyEnded, describeFault, launch } from './lifecycle.ts';
import type { Node } from './node.ts';
import { abandonInner } from './recovery.ts';
import { Scope } from './scope.ts';
import { endedBadly, hasEnded, type Outcome } from './state.ts';

/** Tasks that have ended already are launched like the others, and only report. That rebuilds the links' counts. */
export function startGraph(graph: Node): void {
  openInner(graph);
  graph.setters.clear();
  const tasks = linkUp(graph);
  for (const target of tasks) {
    if (target.links.length === 0) launchTask(target);
    for (const link of target.links) if (link.from === START) follow(graph, link, target);
  }
  closeIfDone(graph);
}

/** Gives the tasks that take part, with none of their links decided. */
export function linkUp(graph: Node): Node[] {
  const tasks = graph.children.filter(({ skipped }) => !skipped);
  for (const task of tasks) Object.assign(task, { fate: 'open', held: 0, broken: 0 }).followers.length = 0;
  for (const target of tasks) {
    for (const link of target.links) graph.child(link.from)?.followers.push({ link, target });
  }
  return tasks;
}

export function openInner(parent: Node): void {
  Object.assign(parent, { faults: [], moreFaults: 0, suspended: false, rounds: 0 });
  parent.run.wait(parent, 'inner');
}

function launchTask(task: Node): void {
  task.fate = 'launched';
  launch(task);
}

export function taskEnded(graph: Node, task: Node): void {
  noteFault(graph, task);
  if (hasEnded(task.state) && !graph.state.halt && !suspends(task)) {
    for (const { link, target } of task.followers) follow(task, link, target);
  }
  closeIfDone(graph);
}

function suspends({ run, state, plan, role }: Node): boolean {
  if (state.status === 'SUSPENDED') return true;
  const canSuspend = role === 'task' && !run.controlKind(plan.kind)?.steers && plan.onError === 'fail';
  return run.plan.suspendOnError && state.status === 'FAILED' && canSuspend;
}

export function noteFault(parent: Node, task: Node): void {
  const { state, plan } = task;
  if (!endedBadly(state) || !state.outcome) return;
  if (suspends(task)) {
    parent.suspended = true;
    parent.run.suspended = true;
  }
  const isTolerated = state.outcome.by === 'unraised' || (plan.onError === 'continue' && !suspends(task));
  if (!isTolerated) parent.addFault(describeFault(task, state.outcome));
}

/** `source` is the graph itself for a link from its start. */
function follow(source: Node, link: Link, target: Node): void {
  if (target.fate !== 'open') return;
  if (!holds(source, link, target)) breakLink(target);
  else if (target.plan.join === 'any') {
    if (target.state.status === 'NOTSTARTED') target.edit().via = link.from;
    launchTask(target);
  } else if (++target.held === target.links.length) launchTask(target);
}

function breakLink(target: Node): void {
  if (target.fate !== 'open' || (target.plan.join === 'any' && ++target.broken < target.links.length)) return;
  target.fate = 'dead';
  target.run.later(() => {
    for (const follower of target.followers) breakLink(follower.target);
    recheckWaits(target);
  });
}

function holds(source: Node, { from, when }: Link, target: Node): boolean {
  const { state, plan, run } = source;
  if (when === 'always' || (when === 'succeeded' && from === START)) return true;
  if (when === 'succeeded')
    return !endedBadly(state) || (plan.onError === 'continue' && state.outcome?.by !== 'unraised');

  // A condition is evaluated once, and not again when a crash makes the machine retrace its steps.
  const key = `${target.path} ${when.text}`;
  let verdict = state.verdicts?.[key];
  if (verdict === undefined) {
    try {
      verdict = new Scope(source, from === START ? 'start' : 'after').holds(when);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      verdict = run.masked(`The condition on the link from "${from}" to "${target.path}" failed: ${error.message}`);
    }
    source.edit().verdicts ??= {};
    Object.assign(state.verdicts ?? {}, { [key]: verdict });
  }
  if (typeof verdict === 'string') target.parent?.addFault(verdict);
  return verdict === true;
}

export function closeIfDone(parent: Node): void {
  if (parent.active > 0) return;
  const { run, plan } = parent;
  const outcome = outcomeOf(parent);
  abandonInner(parent, outcome);
  attempt(parent, () => {
    if (outcome.status === 'SUCCEEDED') run.controlKind(plan.kind)?.finish?.(plan.options, parent);
    bodyEnded(parent, outcome);
  });
}

function outcomeOf(parent: Node): Outcome {
  const { state, faults } = parent;
  if (state.halt) return state.halt;
  if (!parent.suspended) {
    const whole = parent.path ? `"${parent.path}"` : 'the workflow';
    for (const path of state.failedBy ?? []) parent.addFault(`The control task "${path}" failed ${whole}.`);
    for (const task of parent.children) {
      const neverRan = task.state.status === 'NOTSTARTED' && !task.skipped && !task.plan.disabled;
      if (task.plan.mustRun && neverRan) parent.addFault(`"${task.path}" has "must_run", and never ran.`);
    }
  }
  if (faults.length === 0) return { status: 'SUCCEEDED' };
  const more = parent.moreFaults > 0 ? [`And ${parent.moreFaults} more.`] : [];
  return { status: parent.suspended ? 'SUSPENDED' : 'FAILED', error: [...faults, ...more].join('\n') };
}
