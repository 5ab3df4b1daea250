// Decides what a resume or a retry repeats. Work that succeeded is never among it.
import { inLinkOrder } from '../definition/link-order.ts';
import { HOOK_STAGES } from '../definition/plan.ts';
import { recordEnd } from './lifecycle.ts';
import type { Node } from './node.ts';
import { restoreRounds } from './rounds.ts';
import { endedBadly, hasEnded, type Outcome, replaceState, type TaskState } from './state.ts';

export function prepareResume(root: Node, retry: boolean): void {
  const { run, state } = root;
  restoreInner(root);
  // Tasks that a corrected definition no longer has.
  for (const stale of run.states.values()) {
    if (stale.status !== 'STARTED' || run.nodes.has(stale.path)) continue;
    run.changed.add(Object.assign(stale, { status: 'STOPPED', endedAt: run.now, phase: undefined }));
  }
  if (retry && state.status !== 'SUCCEEDED') takeUp(root, hasEnded(state) ? 'ended' : 'crashed');
}

/** Hooks and rounds get their nodes when they first run. */
export function restoreInner(node: Node): void {
  if (node.plan.graph && !node.isGraph) restoreRounds(node);
  if (node.state.status === 'NOTSTARTED' && node.state.attempts.length === 0) return;
  for (const inner of [...HOOK_STAGES.flatMap((stage) => node.hooksAt(stage)), ...node.children]) restoreInner(inner);
}

type Occasion = 'crashed' | 'ended';

/** Readies a task that ended badly or was cut off. */
function takeUp(node: Node, occasion: Occasion): void {
  const { state } = node;
  const ending = state.halt ?? state.outcome;
  // A crash does not undo a control task's stop.
  if (state.status === 'STARTED' && ending?.by === 'control') return;
  if (state.status === 'STARTED' && !ending) {
    reconsiderInner(node, occasion);
    return;
  }
  if (state.status === 'STARTED') recordEnd(node, { status: 'STOPPED', error: 'It was interrupted.' });
  const { bodyDone, outputs, rows, condition, startedAt } = state;
  const kept = node.plan.graph
    ? { startedAt, outputs, bodyDone }
    : bodyDone
      ? { bodyDone, outputs, rows, condition }
      : {};
  const { checkpoint, variables, events, failedBy, externalEvents, saved, toSave, verdicts } = state;
  clear(node, { ...kept, checkpoint, variables, events, failedBy, externalEvents, saved, toSave });
  if (node.role === 'root') state.verdicts = verdicts;
  resetForAnotherTry(node, occasion);
}

function clear(node: Node, kept: Partial<TaskState> = {}): void {
  const state = node.edit();
  const { path, kind, attempts, working } = state;
  replaceState(state, { path, kind, status: 'NOTSTARTED', attempts, working, ...kept });
}

function clearWhole(node: Node): void {
  if (node.state.status === 'NOTSTARTED') return;
  clear(node);
  for (const inner of [...node.hooks.values(), ...node.children]) clearWhole(inner);
}

/** A task's `before` hooks run again with it. A graph keeps what succeeded, its hooks included. */
export function resetForAnotherTry(node: Node, occasion: Occasion = 'ended'): void {
  const repeatsBefore = !node.plan.graph && !node.state.bodyDone;
  for (const stage of ['failure', 'suspend', ...(repeatsBefore ? (['before'] as const) : [])] as const) {
    node.hooksAt(stage).forEach(clearWhole);
  }
  reconsiderInner(node, occasion);
}

function reconsiderInner(node: Node, occasion: Occasion): void {
  const isUnfinished = ({ state }: Node): boolean => state.status === 'STARTED' || endedBadly(state);
  for (const hook of node.hooks.values()) {
    if (isUnfinished(hook) && !(hook.plan.onError === 'continue' && hook.state.status === 'FAILED'))
      takeUp(hook, occasion);
  }
  if (node.state.bodyDone) return;
  if (!node.isGraph) {
    for (const round of node.children.filter(isUnfinished)) takeUp(round, occasion);
    return;
  }

  const reliedOn = new Set(node.children.flatMap(tasksItWentOnWithout));
  const repeated = new Set<string>();
  forgetFailedConditions(node);
  for (const { name } of inLinkOrder(node.plan.graph?.tasks ?? [])) {
    const task = node.child(name);
    if (!task) continue;
    const followsRepeat = task.links.some(({ from }) => repeated.has(from));
    const isTolerated = task.plan.onError === 'continue' && task.state.status === 'FAILED';
    const isSettled = isTolerated && (occasion === 'crashed' || reliedOn.has(name));
    if (isUnfinished(task) && !isSettled) {
      takeUp(task, occasion);
      repeated.add(name);
    } else if (followsRepeat) {
      repeated.add(name);
      if (task.state.verdicts) task.edit().verdicts = undefined;
      if (onlySteers(task)) forgetSteering(task);
    } else forgetFailedConditions(task);
  }
}

function onlySteers({ run, plan, state }: Node): boolean {
  return state.status === 'DISABLED' || run.controlKind(plan.kind)?.steers === true;
}

/** A tolerated failure is not repeated once later work has built on it: a failed DROP must not follow its CREATE. */
function tasksItWentOnWithout(task: Node): string[] {
  if (task.state.attempts.length === 0 && task.state.status !== 'DISABLED') return [];
  if (task.state.status !== 'DISABLED' && onlySteers(task)) return [];
  if (endedBadly(task.state) && !task.plan.graph) return [];
  return task.links.filter(({ when }) => typeof when === 'string').map(({ from }) => from);
}

function forgetSteering(task: Node): void {
  clearWhole(task);
  for (const above of task.lineage()) {
    const { failedBy } = above.state;
    if (failedBy?.includes(task.path)) above.edit().failedBy = failedBy.filter((path) => path !== task.path);
  }
}

function forgetFailedConditions(node: Node): void {
  const verdicts = Object.entries(node.state.verdicts ?? {});
  const sound = verdicts.filter(([, verdict]) => typeof verdict === 'boolean');
  if (sound.length < verdicts.length) node.edit().verdicts = Object.fromEntries(sound);
}

/** Ends the tasks within this one that a crash cut off and that will not be taken up. */
export function abandonInner(node: Node, { status }: Outcome): void {
  if (node.hooks.size === 0 && node.children.length === 0) return;
  for (const inner of [...node.hooks.values(), ...node.children]) {
    if (inner.state.status !== 'STARTED') continue;
    const cutOff: Outcome = {
      status: status === 'ABORTED' ? status : 'STOPPED',
      error: 'It was interrupted.',
      by: 'parent',
    };
    abandonInner(inner, cutOff);
    recordEnd(inner, inner.state.outcome ?? inner.state.halt ?? cutOff);
  }
}
