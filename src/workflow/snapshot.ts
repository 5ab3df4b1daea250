// What a live run knows besides its states, so that another machine can go on exactly where it stands.
import { linkUp } from './graph.ts';
import type { Node } from './node.ts';
import { restoreInner } from './recovery.ts';
import { isRetired, retireSpentRounds } from './rounds.ts';
import type { Run } from './run.ts';
import type { TaskState } from './state.ts';

const OF_A_NODE = [
  'live',
  'waiting',
  'deadline',
  'alarm',
  'holdsSlot',
  'holdsPool',
  'fate',
  'held',
  'broken',
  'active',
  'faults',
  'moreFaults',
  'suspended',
  'rounds',
] as const;
const OF_THE_RUN = ['onTheHost', 'freeSlots', 'suspended', 'isUnattended'] as const;

export interface Snapshot {
  run: Pick<Run, (typeof OF_THE_RUN)[number]>;
  nodes: [path: string, Pick<Node, (typeof OF_A_NODE)[number]>][];
  forgottenBelow: [path: string, index: number][];
  slotQueue: string[];
  eventWaits: [event: string, paths: string[]][];
}

function pick<Whole, Key extends keyof Whole>(whole: Whole, keys: readonly Key[]): Pick<Whole, Key> {
  return Object.fromEntries(keys.map((key) => [key, whole[key]])) as Pick<Whole, Key>;
}

const pathsOf = (nodes: Set<Node>): string[] => Array.from(nodes, ({ path }) => path);

export function takeSnapshot(run: Run): { states: TaskState[]; snapshot: Snapshot } {
  retireSpentRounds(run);
  const touched = [...run.nodes.values()].filter(
    ({ live, fate, held, broken, faults }) => live || fate !== 'open' || held + broken + faults.length > 0,
  );
  const snapshot: Snapshot = {
    run: pick(run, OF_THE_RUN),
    nodes: touched.map((node) => [node.path, pick(node, OF_A_NODE)]),
    forgottenBelow: [...run.forgottenBelow].filter(([path]) => !isRetired(run, path)),
    slotQueue: pathsOf(run.slotQueue),
    eventWaits: Array.from(run.eventWaits, ([event, waits]) => [event, pathsOf(waits)]),
  };
  return { states: [...run.states.values()].filter(({ path }) => !isRetired(run, path)), snapshot };
}

export function restoreSnapshot(run: Run, snapshot: Snapshot): void {
  const nodesAt = (paths: string[]): Node[] => paths.flatMap((path) => run.nodes.get(path) ?? []);
  run.forgottenBelow = new Map(snapshot.forgottenBelow);
  restoreInner(run.root);
  for (const node of run.nodes.values()) if (node.isGraph) linkUp(node);
  Object.assign(run, snapshot.run);
  for (const [path, marks] of snapshot.nodes) Object.assign(run.nodes.get(path) ?? {}, marks);
  for (const node of nodesAt(snapshot.slotQueue)) run.slotQueue.add(node);
  for (const [event, paths] of snapshot.eventWaits) run.eventWaits.set(event, new Set(nodesAt(paths)));
}
