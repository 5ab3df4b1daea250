import { setTimeout as sleep } from 'node:timers/promises';

/** Does `work` again and again until `signal` fires. A fault is reported, and never ends it. */
export async function keepDoing(
  work: () => unknown,
  rest: (hasFailed: boolean) => number,
  signal: AbortSignal,
  onFault: (error: unknown) => void,
): Promise<void> {
  while (!signal.aborted) {
    let hasFailed = false;
    try {
      await work();
    } catch (error) {
      hasFailed = true;
      onFault(error);
    }
    await sleep(rest(hasFailed), undefined, { signal }).catch(() => undefined);
  }
}
