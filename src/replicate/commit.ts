// Carries out a table's steps in its destination, and counts their rows.
import type { Transaction } from '../connectors/database.ts';
import type { Step } from './destination.ts';
import type { Work } from './work.ts';

/** The last thing that a transaction does. */
export type Finish = (transaction: Transaction) => Promise<void>;

/** Steps that only delete or update, and have no rows, are left out. */
export async function runSteps({ destination, tally }: Work, transaction: Transaction, steps: Step[]): Promise<void> {
  for (const step of steps) {
    if (step.rows.estimatedCount === 0 && (step.mode === 'delete' || step.mode === 'update')) continue;
    const count = await transaction.load(destination.load(step));
    if (step.isAside) continue;
    tally.rowsWritten += count;
    if (step.mode === 'delete' || step.isDeletion) tally.rowsDeleted += count;
  }
}

/** One transaction. `finish` is given it after the steps. */
export function commit(work: Work, steps: Step[], finish?: Finish): Promise<void> {
  const [only] = steps;
  return work.destination.database.transaction(
    async (transaction) => {
      await runSteps(work, transaction, steps);
      await finish?.(transaction);
      await work.context.spread?.confirm?.();
    },
    only && steps.length === 1 && !finish ? work.destination.load(only) : undefined,
  );
}
