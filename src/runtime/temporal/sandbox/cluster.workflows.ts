// The workflows that Temporal runs. Nothing that this imports may do I/O or keep a run's state in a module.
import { continueAsNew, workflowInfo } from '@temporalio/workflow';
import type { Hold, Order } from '../protocol.ts';
import { local, orderWork } from './calls.ts';
import { TemporalHost } from './host.ts';

export { flow, flowQuestion } from '../flows/sandboxed.ts';

/** An execution that fails, as when a new release cannot replay it, is tried again from the stored states. */
export async function run(hold: Hold, carried?: string): Promise<void> {
  const { runId, attempt } = workflowInfo();
  const { opened } =
    (await local.open(hold, { id: runId, attempt, carried: attempt === 1 ? carried : undefined })) ?? {};
  const left = opened && (await new TemporalHost(hold, opened.content, opened.secrets).drive());
  if (left) await continueAsNew<typeof run>(hold, await local.carry(hold, left));
}

/** Takes a part of a task to a worker. The task reads the result from the store. */
export async function part(order: Order, queue: string): Promise<void> {
  await orderWork(order, queue, false);
}
