// Runs a graph once for each item of a `for_each`.
import type { Value } from '../language/value.ts';
import { closeIfDone, noteFault, openInner } from './graph.ts';
import { launch } from './lifecycle.ts';
import type { Node } from './node.ts';
import type { Run } from './run.ts';
import { hasEnded } from './state.ts';

export function startRounds(owner: Node): void {
  openInner(owner);
  launchRounds(owner);
}

export function roundEnded(owner: Node, round: Node): void {
  noteFault(owner, round);
  launchRounds(owner);
}

function launchRounds(owner: Node): void {
  const { run, plan, state } = owner;
  const repeats = run.controlKind(plan.kind)?.repeats;
  const limit = repeats?.limit(plan.options) ?? run.plan.maxParallel;
  const count = repeats?.count(owner) ?? 0;
  while (!state.halt && owner.active < limit && owner.rounds < count) {
    const index = owner.rounds++;
    if (!isForgotten(owner, index)) launch(owner.round(index));
  }
  closeIfDone(owner);
}

const indexOf = ({ name }: Node): number => Number(name.slice(1, -1)) - 1;

function isForgotten(owner: Node, index: number): boolean {
  const { forgottenBelow, states } = owner.run;
  return index < (forgottenBelow.get(owner.path) ?? 0) && !states.has(owner.roundPath(index));
}

/** Gives a node to each round that has a state. */
export function restoreRounds(owner: Node): void {
  for (let index = 0; ; index++) {
    if (owner.run.states.has(owner.roundPath(index))) owner.round(index);
    else if (!isForgotten(owner, index)) return;
  }
}

/** Whether only a resume, which starts from the store, could read this round or run it again. */
function isSpent(round: Node, owner: Node): boolean {
  const above = [...owner.lineage()];
  if (round.live || above.some(({ role }) => role === 'hook')) return false;
  const isCounted = indexOf(round) < owner.rounds && hasEnded(round.state);
  return round.state.status === 'SUCCEEDED' || (isCounted && !above.some(({ plan }) => plan.retry));
}

/** What a machine that goes on from this one can do without, so that its size does not grow with the rounds behind it. */
export function spentRounds(run: Run): { isWithin(path: string): boolean; forgottenBelow: Map<string, number> } {
  const spent = new Set<string>();
  const forgottenBelow = new Map(run.forgottenBelow);
  for (const node of run.nodes.values()) {
    const { role, parent, path } = node;
    if (role !== 'round' || !parent || !isSpent(node, parent)) continue;
    spent.add(path);
    forgottenBelow.set(parent.path, Math.max(forgottenBelow.get(parent.path) ?? 0, indexOf(node) + 1));
  }
  const isWithin = (path: string): boolean =>
    Array.from(path.matchAll(/\]/g)).some(({ index }) => spent.has(path.slice(0, index + 1)));
  return { isWithin, forgottenBelow };
}

export function givenToRound(round: Node): Map<string, Value> {
  const [{ parent, run }, index] = [round, indexOf(round)];
  return (parent && run.controlKind(parent.plan.kind)?.repeats?.given(parent.plan.options, parent, index)) ?? new Map();
}
