// The workflows that Temporal runs. Nothing that this imports may do I/O or keep a run's state in a module.
import { makeContinueAsNewFunc, workflowInfo } from '@temporalio/workflow';
import { type Hold, type Order, TEMPORAL_PATIENCE } from '../protocol.ts';
import { local, orderWork } from './calls.ts';
import { TemporalHost } from './host.ts';

export { flow, flowQuestion } from '../flows/sandboxed.ts';

/** The time that a worker is given to build a large run's machine, for each of its states. */
const PATIENCE_A_STATE = 0.25;

/** An execution that fails, as when a new release cannot replay it, is tried again from the stored states. */
export async function run(hold: Hold, carried?: string): Promise<void> {
  const { runId, attempt } = workflowInfo();
  const { opened } =
    (await local.open(hold, { id: runId, attempt, carried: attempt === 1 ? carried : undefined })) ?? {};
  const left = opened && (await new TemporalHost(hold, opened.content, opened.secrets).drive());
  if (!left) return;
  const workflowTaskTimeout = Math.max(TEMPORAL_PATIENCE, Math.ceil(left.states.length * PATIENCE_A_STATE));
  await makeContinueAsNewFunc<typeof run>({ workflowTaskTimeout })(hold, await local.carry(hold, left));
}

/** Takes a part of a task to a worker. The task reads the result from the store. */
export async function part(order: Order, queue: string): Promise<void> {
  await orderWork(order, queue, false);
}
