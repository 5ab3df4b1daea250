import type { Context } from '@temporalio/activity';
import { sdk } from './sdk.ts';

const HEARTBEAT = 500;

let contexts: typeof Context | undefined;

/** Within an activity: tells Temporal that it is alive until `work` has ended. */
export async function withHeartbeat<Result>(work: (context: Context) => Promise<Result>): Promise<Result> {
  contexts ??= sdk('activity').Context;
  const context = contexts.current();
  const beating = setInterval(() => context.heartbeat(), HEARTBEAT);
  try {
    return await work(context);
  } finally {
    clearInterval(beating);
  }
}
