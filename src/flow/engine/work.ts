// Gives items to a processor's worker, and turns what it throws into retries and failures.

import { messageOf } from '../../common/failure.ts';
import { steadyNow } from '../../connectors/local/clocks.ts';
import type { Item } from '../item.ts';
import { Postponed, type Worker } from '../processor.ts';
import { isDiskFull } from '../store/database.ts';
import { ticketOf } from '../store/ticket.ts';
import type { Transaction } from './transaction.ts';

/** A step that has to wait for things ends after this long, so that its results move on. */
const TIME_SLICE = 100;

export function failsNoItem(error: unknown, signal: AbortSignal): boolean {
  return error instanceof Postponed || isDiskFull(error) || signal.aborted;
}

/** Runs without a pause unless the worker returns a promise. The items that it does not reach stay unresolved. */
export function workOnEach(
  worker: Worker,
  items: Item[],
  step: Transaction,
  signal: AbortSignal,
): Promise<void> | undefined {
  const deadline = steadyNow() + TIME_SLICE;
  const failed = (item: Item, error: unknown): void => {
    if (failsNoItem(error, signal)) throw error;
    step.undo();
    step.fail(item, messageOf(error));
  };
  const ended = (item: Item): void => {
    if (!step.isRetrying) return;
    step.undo();
    step.retry(item);
  };
  const from = (first: number): Promise<void> | undefined => {
    for (let index = first; index < items.length; index++) {
      const item = items[index] as Item;
      if (step.rest !== undefined) return putBack(index);
      step.begin(item);
      try {
        const pending = worker.each?.(item, step);
        if (pending instanceof Promise) return after(pending, index);
      } catch (error) {
        failed(item, error);
      }
      ended(item);
    }
    return undefined;
  };
  const after = async (pending: Promise<void>, index: number): Promise<void> => {
    const item = items[index] as Item;
    await pending.catch((error: unknown) => failed(item, error));
    ended(item);
    return steadyNow() > deadline || signal.aborted ? putBack(index + 1) : from(index + 1);
  };
  const putBack = (first: number): undefined => {
    for (const item of items.slice(first)) step.fates.putBack(ticketOf(item));
  };
  return from(0);
}

/** An item that a processor forgets is not lost. */
export function failUnresolved(items: Item[], step: Transaction): void {
  step.current = undefined;
  const forgotten = items.filter((item) => !ticketOf(item).isResolved && !ticketOf(item).isHeld);
  for (const item of forgotten) step.fail(item, 'The processor neither sent it on nor dropped it.');
}
