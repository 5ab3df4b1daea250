// One task's way from its launch, through attempts and hooks, to its end.
// Each step reads where the task is from its state, so the same code starts a task and recovers one.
import { formatDuration } from '../common/duration.ts';
import { Failure } from '../common/failure.ts';
import type { HookStage } from '../definition/plan.ts';
import { beginBody } from './body.ts';
import { forgetWait, recheckWaits } from './events.ts';
import { taskEnded } from './graph.ts';
import { halt } from './halt.ts';
import type { Node } from './node.ts';
import { abandonInner, resetForAnotherTry } from './recovery.ts';
import { roundEnded } from './rounds.ts';
import { releasePlace, requestPlace } from './slots.ts';
import { endedBadly, hadEffect, hasEnded, type Outcome } from './state.ts';
import { previousStatus } from './task-variables.ts';
import { keepPersistent, startRootVariables } from './variables.ts';

const INTERRUPTED = 'It was interrupted.';

export function launch(node: Node): void {
  node.live = true;
  if (node.parent) node.parent.active++;
  node.run.later(() => {
    const { state, parent } = node;
    if (hasEnded(state) || (state.status === 'NOTSTARTED' && parent?.state.halt)) report(node);
    else if (state.halt || state.phase === 'backoff') proceed(node);
    else if (node.plan.disabled) {
      node.edit().previous = previousStatus(node);
      end(node, { status: 'DISABLED' });
    } else requestPlace(node);
  });
}

/** A task that brings its host down must not go round for ever. */
const MOST_INTERRUPTIONS = 10;

const isRepeatable = ({ plan, state }: Node): boolean => plan.isRepeatable === true && !hadEffect(state.checkpoint);

function mayRepeat(node: Node): boolean {
  const { plan, state } = node;
  const cutOff = state.attempts.filter(({ error }) => error === INTERRUPTED).length + 1;
  const isSafe = isRepeatable(node) && cutOff <= MOST_INTERRUPTIONS;
  return isSafe || (state.failures ?? 0) + cutOff < (plan.retry?.attempts ?? 1);
}

/** Starts an attempt, or takes up the one that a crash cut off. */
export function begin(node: Node, isUnattended = node.run.isUnattended): void {
  const { run, plan } = node;
  const state = node.edit();
  if (!state.outcome && plan.timeout !== undefined) node.deadline = run.now + plan.timeout;
  if (state.working && state.phase === 'body' && isUnattended && !mayRepeat(node)) {
    state.failures = plan.retry?.attempts;
    const error = isRepeatable(node)
      ? `It was interrupted more than ${MOST_INTERRUPTIONS} times. See whether it runs its process out of memory.`
      : `${INTERRUPTED} It may have taken effect, so only "retry" or a resume repeats it.`;
    fail(node, { status: 'FAILED', error });
    return;
  }
  if (state.working) closeAttempt(node, { status: 'FAILED', error: INTERRUPTED });
  if (state.phase === undefined || (state.working && state.phase === 'body')) {
    state.attempts.push({ startedAt: run.now, status: 'STARTED' });
  }
  state.status = 'STARTED';
  state.kind = plan.kind;
  state.startedAt ??= run.now;
  state.phase ??= state.bodyDone ? 'success' : 'before';
  attempt(node, () => {
    if (node.role === 'root' && !state.outcome) startRootVariables(node);
    proceed(node);
  });
}

/** Runs a step that reads the user's definition and values, and fails the task if they are at fault. */
export function attempt(node: Node, step: () => void): void {
  try {
    step();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    fail(node, { status: 'FAILED', error: error.message, errorKind: error.kind });
  }
}

export function proceed(node: Node): void {
  const { run, state } = node;
  run.wait(node, undefined);
  if (state.halt && state.outcome) end(node, state.outcome);
  else if (state.halt) fail(node, state.halt);
  else if (state.phase === 'body') beginBody(node);
  else if (state.phase === 'backoff' && run.now < (state.wakeAt ?? 0)) run.wait(node, 'alarm');
  else if (state.phase === 'backoff' || state.phase === undefined) {
    node.edit().phase = undefined;
    requestPlace(node);
  } else runHooks(node, state.phase);
}

function runHooks(node: Node, stage: HookStage): void {
  const { outcome } = node.state;
  for (const hook of node.hooksAt(stage)) {
    if (!hasEnded(hook.state)) {
      node.run.wait(node, 'inner');
      launch(hook);
      return;
    }
    if (!outcome && endedBadly(hook.state) && hook.plan.onError !== 'continue') {
      const { error, errorCode, errorKind } = hook.state.outcome ?? {};
      fail(node, { status: 'FAILED', error: `Its ${stage} hook failed: ${error}`, errorCode, errorKind });
      return;
    }
  }
  if (stage === 'before') {
    node.edit().phase = 'body';
    beginBody(node);
  } else end(node, outcome ?? { status: 'SUCCEEDED' });
}

export function bodyEnded(node: Node, outcome: Outcome): void {
  forgetWait(node);
  if (outcome.status !== 'SUCCEEDED') {
    fail(node, outcome);
    return;
  }
  // A session's note is its parameter file, which its hooks read too.
  const checkpoint = node.plan.kind === 'session' && node.plan.hooks.success ? node.state.checkpoint : undefined;
  Object.assign(node.edit(), { bodyDone: true, phase: 'success', checkpoint, wakeAt: undefined });
  if (node.plan.hooks.success?.length) proceed(node);
  else end(node, outcome);
}

function fail(node: Node, given: Outcome): void {
  const { run, plan } = node;
  const state = node.edit();
  const outcome = { ...given, error: given.error && run.masked(given.error) };
  const calledOff = node.parent?.state.halt !== undefined;
  state.halt = undefined;
  node.deadline = undefined;
  abandonInner(node, outcome);
  if (!state.bodyDone && !plan.graph) state.outputs = undefined;
  closeAttempt(node, outcome);
  if (outcome.error && outcome.by !== 'parent' && node.role !== 'round') node.log(outcome.error);

  const failures = (state.failures ?? 0) + 1;
  if (plan.retry && failures < plan.retry.attempts && outcome.status === 'FAILED' && !state.bodyDone && !calledOff) {
    const { attempts, delay, backoff, max_delay = Number.MAX_SAFE_INTEGER } = plan.retry;
    const pause = delay === 0 ? 0 : Math.min(Math.round(delay * backoff ** (failures - 1)), max_delay);
    node.log(`Try ${failures + 1} of ${attempts} starts ${pause > 0 ? `in ${formatDuration(pause)}` : 'now'}.`);
    Object.assign(state, { failures, phase: 'backoff', wakeAt: run.now + pause });
    resetForAnotherTry(node);
    releasePlace(node);
    run.wait(node, undefined);
    run.later(() => proceed(node));
    return;
  }

  const isOwnFault = outcome.by === undefined || ['timeout', 'control', 'failure'].includes(outcome.by);
  if (!isOwnFault || run.root.state.halt?.by === 'operator') {
    end(node, outcome);
    return;
  }
  Object.assign(state, { outcome, phase: outcome.status === 'SUSPENDED' ? 'suspend' : 'failure' });
  run.wait(node, undefined);
  if (plan.onError === 'stop' && outcome.status !== 'SUSPENDED') {
    halt(run.root, { status: 'FAILED', error: describeFault(node, outcome), by: 'failure' });
  }
  proceed(node);
}

export function describeFault(node: Node, { status, error }: Outcome): string {
  // A graph's own error already names the task within it.
  if (node.faults.length > 0 && error) return error;
  const ending = status === 'STOPPED' || status === 'ABORTED' ? `was ${status.toLowerCase()}` : 'failed';
  return `"${node.path}" ${ending}${error ? `: ${error}` : '.'}`;
}

function closeAttempt(node: Node, { status, error }: Outcome): void {
  const last = node.edit().attempts.at(-1);
  if (last?.status === 'STARTED') Object.assign(last, { endedAt: node.run.now, status, error });
}

export function recordEnd(node: Node, outcome: Outcome): void {
  closeAttempt(node, outcome);
  const ended = { status: outcome.status, endedAt: node.run.now, phase: undefined, halt: undefined, wakeAt: undefined };
  Object.assign(node.edit(), ended, { outcome: outcome.error === undefined ? undefined : outcome });
}

function end(node: Node, outcome: Outcome): void {
  abandonInner(node, outcome);
  recordEnd(node, outcome);
  if (outcome.status === 'SUCCEEDED' && node.isGraph) keepPersistent(node);
  report(node);
}

/** Tells the parent that a task has ended, or that it was withdrawn before it started. */
export function report(node: Node): void {
  const { run, parent, state } = node;
  node.live = false;
  node.deadline = undefined;
  run.wait(node, undefined);
  releasePlace(node);
  if (!parent) {
    run.commands.push({ type: 'finish', saved: state.status === 'SUCCEEDED' ? (state.toSave ?? {}) : {} });
    return;
  }
  parent.active--;
  if (node.role === 'task') taskEnded(parent, node);
  else if (node.role === 'round') roundEnded(parent, node);
  else {
    run.wait(parent, undefined);
    run.later(() => proceed(parent));
  }
  recheckWaits(node);
}
