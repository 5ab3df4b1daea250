// What both hosts decide alike around the machine. It runs in Temporal's sandbox too.
import { Failure } from '../common/failure.ts';
import type { WorkflowPlan } from '../definition/plan.ts';
import type { Value } from '../language/value.ts';
import type { Commit } from '../store/store.ts';
import { hasEnded, type RunEvent, type TaskState, type Untimed } from '../workflow/state.ts';

/** What one process asks of a run in another. */
export type Request =
  | { type: 'halt'; status: 'STOPPED' | 'ABORTED' }
  | { type: 'haltTask'; path: string; status: 'STOPPED' | 'ABORTED' }
  | { type: 'raise'; event: string };

export function eventOf(request: Request): Untimed<RunEvent> {
  if (request.type !== 'halt') return request;
  return { ...request, reason: `The run was ${request.status.toLowerCase()} on request.` };
}

export function firstEvent(root: TaskState, saved: Record<string, Value>, retry: boolean): Untimed<RunEvent> {
  return root.attempts.length === 0 && !hasEnded(root) ? { type: 'start', saved } : { type: 'resume', retry };
}

export function summaryOf({ status, startedAt, endedAt, outcome }: TaskState): Commit['summary'] {
  return { status, startedAt, endedAt, error: outcome?.error };
}

/** Something that only a few may have at once, across all runs. */
export interface Resource {
  resource: string;
  size: number;
}

export function poolOf({ pools }: WorkflowPlan, pool: string): Resource {
  return { resource: `pool:${pool}`, size: (Object.hasOwn(pools, pool) ? pools[pool] : undefined) ?? 1 };
}

export function turnOf({ name }: WorkflowPlan): Resource {
  return { resource: `workflow:${name}`, size: 1 };
}

export const waitingFor = (run: string | undefined): string => `Waiting for the run ${run} to end.`;

/** The run did not begin, and nothing about it was changed. */
export class Refusal extends Failure {}

/** The host was asked to leave. The run stands as a crash would leave it, or goes on in the cluster. */
export class Departure extends Error {}

export function alreadyRunning({ name }: WorkflowPlan, run: string | undefined): Refusal {
  return new Refusal(
    `"${name}" is already running as ${run}, and has "overlap: refuse".`,
    'Wait for that run, or stop it.',
  );
}
