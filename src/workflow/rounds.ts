// Runs a graph once for each item of a `for_each`.
import type { Value } from '../language/value.ts';
import { closeIfDone, noteFault, openInner } from './graph.ts';
import { launch } from './lifecycle.ts';
import type { Node } from './node.ts';
import type { Run } from './run.ts';
import { hasEnded, isHookPath } from './state.ts';

export function startRounds(owner: Node): void {
  openInner(owner);
  launchRounds(owner);
}

export function roundEnded(owner: Node, round: Node): void {
  noteFault(owner, round);
  if (isSpent(round, owner)) retire(round, owner);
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
  const { forgottenBelow, states, retired } = owner.run;
  const path = owner.roundPath(index);
  return index < (forgottenBelow.get(owner.path) ?? 0) && (retired.has(path) || !states.has(path));
}

/** Gives a node to each round that has a state. */
export function restoreRounds(owner: Node): void {
  for (let index = 0; ; index++) {
    if (isForgotten(owner, index)) continue;
    if (!owner.run.states.has(owner.roundPath(index))) return;
    owner.round(index);
  }
}

/** Whether only a resume, which starts from the store, could read this round or run it again. */
function isSpent(round: Node, owner: Node): boolean {
  if (round.live || isHookPath(round.path)) return false;
  const isCounted = indexOf(round) < owner.rounds && hasEnded(round.state);
  return round.state.status === 'SUCCEEDED' || (isCounted && ![...owner.lineage()].some(({ plan }) => plan.retry));
}

/** Lets go of a round's nodes, which take several times the memory of its states. Gives their paths. */
export function retire(round: Node, owner: Node): string[] {
  const { run } = round;
  const within = [round];
  for (const node of within) {
    run.nodes.delete(node.path);
    for (const inner of [...node.hooks.values(), ...node.children]) within.push(inner);
  }
  run.retired.add(round.path);
  run.forgottenBelow.set(owner.path, Math.max(run.forgottenBelow.get(owner.path) ?? 0, indexOf(round) + 1));
  if (++owner.retired * 2 > owner.children.length)
    Object.assign(owner, { children: owner.children.filter(({ path }) => !run.retired.has(path)), retired: 0 });
  return within.map(({ path }) => path);
}

/** Those too that a resume has found ended. */
export function retireSpentRounds(run: Run): void {
  for (const node of run.nodes.values())
    if (node.role === 'round' && node.parent && isSpent(node, node.parent)) retire(node, node.parent);
}

export function isRetired({ retired }: Run, path: string): boolean {
  for (let end = path.indexOf(']'); end >= 0; end = path.indexOf(']', end + 1))
    if (retired.has(path.slice(0, end + 1))) return true;
  return false;
}

export function givenToRound(round: Node): Map<string, Value> {
  const [{ parent, run }, index] = [round, indexOf(round)];
  return (parent && run.controlKind(parent.plan.kind)?.repeats?.given(parent.plan.options, parent, index)) ?? new Map();
}
