import { ActivityCancellationType, proxyLocalActivities, proxySinks, scheduleActivity } from '@temporalio/workflow';
import { type Answer, type LocalActivities, type Order, type StoreSinks, TEMPORAL_PATIENCE } from '../protocol.ts';

/** Local activities are tried until the store answers. */
export const UNTIL_STORED = { startToCloseTimeout: 120_000, retry: { initialInterval: 200, maximumInterval: 2000 } };

export const local: LocalActivities = proxyLocalActivities<LocalActivities>(UNTIL_STORED);

export const sinks: StoreSinks = proxySinks<StoreSinks>();

/** Temporal's own retries never repeat work: they find out what became of it. Time-outs are the machine's. */
export function orderWork(order: Order, taskQueue: string, allowEagerDispatch: boolean): Promise<Answer> {
  return scheduleActivity('work', [order], {
    // A replay that takes another path then fails, and is not taken for the same run.
    activityId: order.key.slice(0, 250),
    taskQueue,
    allowEagerDispatch,
    startToCloseTimeout: '3650 days',
    heartbeatTimeout: TEMPORAL_PATIENCE,
    retry: { initialInterval: 100, maximumInterval: 2000 },
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
}
