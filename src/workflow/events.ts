// Events between branches. Names ignore letter case.
import type { GraphPlan } from '../definition/plan.ts';
import { bodyEnded } from './lifecycle.ts';
import type { Node } from './node.ts';
import type { Run } from './run.ts';
import { hasEnded } from './state.ts';

/** An event belongs to the nearest graph that both raises and awaits it, so instances of a worklet keep theirs apart. */
function homeOf(node: Node, event: string): Node {
  for (const above of node.graph.lineage()) {
    if (above.isGraph && raisersIn(above).has(event) && awaitedIn(above).has(event)) return above;
  }
  return node.run.root;
}

const indexes = new WeakMap<GraphPlan, { raisers: Map<string, string[]>; awaited: Set<string> }>();

function indexOf({
  plan: { graph = { tasks: [], variables: [] } },
}: Node): NonNullable<ReturnType<typeof indexes.get>> {
  let index = indexes.get(graph);
  if (!index) {
    index = { raisers: new Map(), awaited: new Set(graph.tasks.flatMap(({ awaits }) => awaits)) };
    for (const { name, raises } of graph.tasks) {
      for (const event of raises) index.raisers.set(event, [...(index.raisers.get(event) ?? []), name]);
    }
    indexes.set(graph, index);
  }
  return index;
}

const raisersIn = (graph: Node): Map<string, string[]> => indexOf(graph).raisers;
const awaitedIn = (graph: Node): Set<string> => indexOf(graph).awaited;

function mayRaiseWithin(graph: Node, event: string): boolean {
  return (raisersIn(graph).get(event) ?? []).some((name) => {
    const task = graph.child(name);
    if (!task || task.skipped || task.fate === 'dead' || hasEnded(task.state)) return false;
    const onlyItsTasksCan = task.isGraph && task.waiting === 'inner' && task.state.phase === 'body' && !task.plan.retry;
    return !onlyItsTasksCan || Object.keys(task.plan.hooks).length > 0 || mayRaiseWithin(task, event);
  });
}

/** An event may be named "constructor", which every object has. */
const countKey = (event: string): string => `#${event}`;

export function awaitEvent(
  node: Node,
  { name, external, past }: { name: string; external: boolean; past: boolean },
): void {
  const { run } = node;
  const event = name.toLowerCase();
  const home = homeOf(node, event);
  // Counting raises, and not only noting them, lets a wait that ignores the past survive a crash.
  const fromOutside = run.root.state.externalEvents?.filter((each) => each === event).length ?? 0;
  const count = (home.state.events?.[countKey(event)] ?? 0) + fromOutside;
  if (!past) node.edit().checkpoint ??= count;
  if (count > (past ? 0 : Number(node.state.checkpoint))) {
    bodyEnded(node, { status: 'SUCCEEDED' });
    return;
  }
  run.eventWaits.set(event, (run.eventWaits.get(event) ?? new Set()).add(node));
  run.wait(node, external ? 'external' : 'event');
  if (!external && !mayRaiseWithin(home, event)) giveUp(node, event);
}

export function forgetWait(node: Node): void {
  if (node.waiting !== 'event' && node.waiting !== 'external') return;
  for (const event of node.plan.awaits) {
    const waits = node.run.eventWaits.get(event);
    if (waits?.delete(node) && waits.size === 0) node.run.eventWaits.delete(event);
  }
}

export function raise(node: Node, name: string): void {
  const event = name.toLowerCase();
  const home = homeOf(node, event);
  const counts = home.edit().events ?? {};
  counts[countKey(event)] = (counts[countKey(event)] ?? 0) + 1;
  home.state.events = counts;
  wake(node.run, event, (wait) => homeOf(wait, event) === home);
}

export function raiseFromOutside(run: Run, name: string): void {
  const event = name.toLowerCase();
  run.root.edit().externalEvents = [...(run.root.state.externalEvents ?? []), event];
  run.root.log(`The event "${name}" was raised from outside.`);
  wake(run, event, () => true);
}

function wake(run: Run, event: string, hears: (wait: Node) => boolean): void {
  for (const wait of [...(run.eventWaits.get(event) ?? [])]) {
    if (run.eventWaits.get(event)?.has(wait) && hears(wait)) bodyEnded(wait, { status: 'SUCCEEDED' });
  }
}

/** Ends the waits that only this task, which has ended or will never run, could have served. */
export function recheckWaits({ run, plan }: Node): void {
  for (const event of plan.raises) {
    run.later(() => {
      for (const wait of [...(run.eventWaits.get(event) ?? [])]) {
        if (wait.waiting === 'event' && !mayRaiseWithin(homeOf(wait, event), event)) giveUp(wait, event);
      }
    });
  }
}

/** When nothing else can happen, the waits that are left wait on each other. Ending one may free the rest. */
export function endUnraisedWait(run: Run): boolean {
  for (const [event, waits] of run.eventWaits) {
    const first = [...waits].reduce((a, b) => (a.path < b.path ? a : b));
    giveUp(first, event);
    return true;
  }
  return false;
}

function giveUp(wait: Node, event: string): void {
  const error = `No task that raises "${event}" can run any more.`;
  bodyEnded(wait, { status: wait.run.suspended ? 'SUSPENDED' : 'STOPPED', error, by: 'unraised' });
}
