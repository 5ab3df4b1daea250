// Runs a graph once for each item of a `for_each`.
import type { Value } from '../language/value.ts';
import { closeIfDone, noteFault, openInner } from './graph.ts';
import { launch } from './lifecycle.ts';
import type { Node } from './node.ts';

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
  while (!state.halt && owner.active < limit && owner.rounds < count) launch(owner.round(owner.rounds++));
  closeIfDone(owner);
}

export function givenToRound({ parent, name, run }: Node): Map<string, Value> {
  const index = Number(name.slice(1, -1)) - 1;
  return (parent && run.controlKind(parent.plan.kind)?.repeats?.given(parent.plan.options, parent, index)) ?? new Map();
}
