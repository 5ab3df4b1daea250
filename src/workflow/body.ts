import type { Step } from './control-kind.ts';
import { awaitEvent } from './events.ts';
import { startGraph } from './graph.ts';
import { attempt, bodyEnded } from './lifecycle.ts';
import type { Node } from './node.ts';
import { givenToRound, startRounds } from './rounds.ts';
import { startVariables } from './variables.ts';

/** Starts what the task is for, between its `before` and its `success` hooks. */
export function beginBody(node: Node): void {
  const { run, plan } = node;
  attempt(node, () => {
    const step = run.controlKind(plan.kind)?.begin(plan.options, node) ?? defaultStep(node);
    switch (step.type) {
      case 'done':
        return bodyEnded(node, { status: 'SUCCEEDED' });
      case 'sleep':
        if (step.until <= run.now) return bodyEnded(node, { status: 'SUCCEEDED' });
        node.edit().wakeAt = step.until;
        return run.wait(node, 'alarm');
      case 'event':
        return awaitEvent(node, step);
      case 'work':
        return startWork(node);
      case 'graph':
        if (node.role !== 'root') startVariables(node, step.given);
        return startGraph(node);
      case 'rounds':
        return startRounds(node);
    }
  });
}

function defaultStep(node: Node): Step {
  return node.isGraph ? { type: 'graph', given: () => givenToRound(node) } : { type: 'work' };
}

function startWork(node: Node): void {
  const { run } = node;
  const state = node.edit();
  const followsCrash = state.working === true;
  state.working = true;
  run.wait(node, 'work');
  run.commands.push({ type: 'work', path: node.path, attempt: state.attempts.length, followsCrash });
}
