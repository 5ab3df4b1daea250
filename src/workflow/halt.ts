import { forgetWait } from './events.ts';
import { proceed, report } from './lifecycle.ts';
import type { Node } from './node.ts';
import { leaveQueue } from './slots.ts';
import { hasEnded, type Outcome } from './state.ts';

/**
 * Tells a task and all within it to end. Failure hooks that are under way run on,
 * unless the halt is an abort or comes from an operator.
 */
export function halt(
  node: Node,
  outcome: Outcome,
  sparesHooks = outcome.status !== 'ABORTED' && outcome.by !== 'operator',
): void {
  const { run, state, waiting } = node;
  const kill = outcome.status === 'ABORTED';
  if (hasEnded(state) || (state.outcome && sparesHooks)) return;
  if (state.status === 'NOTSTARTED' && node.role !== 'root') {
    if (leaveQueue(node)) run.later(() => report(node));
    return;
  }
  // The first reason stands, except that an abort outranks a stop.
  const outranks = state.halt?.status === 'STOPPED' && kill;
  if (!state.halt || outranks) node.edit().halt = outcome;
  node.deadline = undefined;

  if (waiting === 'work') {
    run.wait(node, 'work');
    run.commands.push({ type: 'cancel', path: node.path, kill });
  } else if (waiting === 'inner') {
    run.wait(node, 'inner');
    const error = outcome.by === 'parent' ? outcome.error : `It was cancelled. ${causeOf(node, outcome)}`;
    for (const inner of [...node.hooks.values(), ...node.children].filter(({ live }) => live)) {
      halt(inner, { status: kill ? 'ABORTED' : 'STOPPED', error, by: 'parent' }, sparesHooks);
    }
  } else if (waiting !== undefined) {
    leaveQueue(node);
    forgetWait(node);
    run.wait(node, undefined);
    run.later(() => proceed(node));
  }
}

function causeOf(node: Node, { by, error }: Outcome): string {
  if (by === 'timeout') return `${node.role === 'root' ? 'The run' : `"${node.path}"`} timed out.`;
  return by === 'failure' ? 'A task with "on_error: stop" failed.' : (error ?? '');
}
