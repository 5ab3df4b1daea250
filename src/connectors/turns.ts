const queues = new Map<string, Promise<unknown>>();

/** Settles as `promise` does, or rejects as soon as the signal fires. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Runs `work` once all earlier work of this process on the same thing has ended. The wait can be cancelled. */
export function takeTurn<T>(thing: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const earlier = queues.get(thing) ?? Promise.resolve();
  const result = unlessAborted(earlier, signal).then(work);
  const ended = Promise.allSettled([earlier, result]).then(() => {
    if (queues.get(thing) === ended) queues.delete(thing);
  });
  queues.set(thing, ended);
  return result;
}

const INTERRUPT_EVERY_MS = 100;

/**
 * Calls `interrupt` while the signal has fired and `work` still runs. It is repeated because a database
 * forgets an interrupt that arrives before its statement has started.
 */
export async function interruptible<T>(signal: AbortSignal, interrupt: () => void, work: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  let timer: NodeJS.Timeout | undefined;
  const start = () => {
    interrupt();
    timer = setInterval(interrupt, INTERRUPT_EVERY_MS);
  };
  signal.addEventListener('abort', start, { once: true });
  try {
    return await work();
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    signal.removeEventListener('abort', start);
    clearInterval(timer);
  }
}
