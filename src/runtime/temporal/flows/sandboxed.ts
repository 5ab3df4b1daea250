// The workflows for flows. They run in Temporal's sandbox.
import { continueAsNew, proxyActivities, proxyLocalActivities, sleep } from '@temporalio/workflow';
import { SILENCE } from '../protocol.ts';
import { UNTIL_STORED } from '../sandbox/calls.ts';
import type { DiskActivities, FlowSteering, OrderReference } from './protocol.ts';

const ROUNDS = 100;
const PAUSE_AFTER_STRETCH = 100;

const { placeFlow } = proxyLocalActivities<FlowSteering>(UNTIL_STORED);

/** It is not tried again on that disk, whose worker may be gone. */
function onDisk(taskQueue: string, scheduleToStartTimeout: number): DiskActivities {
  const limits = { scheduleToStartTimeout, startToCloseTimeout: '3650 days', heartbeatTimeout: SILENCE } as const;
  return proxyActivities<DiskActivities>({ taskQueue, ...limits, retry: { maximumAttempts: 1 } });
}

/** Keeps a flow running, on one disk at a time, for as long as its order stands. */
export async function flow(reference: OrderReference): Promise<void> {
  for (let round = 0; round < ROUNDS; round++) {
    const step = await placeFlow(reference);
    if (!step) return;
    if ('queue' in step)
      await onDisk(step.queue, 2000)
        .runFlow(reference)
        .catch(() => undefined);
    await sleep('pause' in step ? step.pause : PAUSE_AFTER_STRETCH);
  }
  await continueAsNew<typeof flow>(reference);
}

export async function flowQuestion(queue: string, address: string): Promise<void> {
  await onDisk(queue, 15_000).answerAboutFlow(address);
}
