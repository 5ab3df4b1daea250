// Sorts a fold's outcomes by the kind of write that each needs.

import { bytesOf, type LoggedRow } from '../../connectors/changes.ts';
import type { RowBatch } from '../../connectors/types.ts';
import type { Gathered } from '../rows/spool.ts';
import type { Fold, Outcome } from './fold.ts';

const ROWS_PER_BATCH = 2000;

interface SortedOutcomes {
  whole: Outcome[];
  added: Outcome[];
  /** Some of their values must be fetched from the source. */
  lacking: Outcome[];
  gone: Outcome[];
  /** By the columns that they leave as they were. */
  partial: Map<string, Outcome[]>;
}

/** Without `inserts`, new rows are among the `whole` ones. */
export function sortOutcomes(fold: Fold, inserts: boolean, isComputed: boolean, logsPartly = false): SortedOutcomes {
  const sorted: SortedOutcomes = { whole: [], added: [], lacking: [], gone: [], partial: new Map() };
  // V8 compiles a callback once, and a long loop again for each of its first calls.
  fold.outcomes.values.forEach((outcome) => {
    const { isWritten, isDeleted, unchanged, isMoved } = outcome;
    if (isDeleted) sorted.gone.push(outcome);
    if (!isWritten) return;
    if (logsPartly || (unchanged && (isMoved || isComputed))) sorted.lacking.push(outcome);
    else if (!unchanged) (inserts && outcome.isNew ? sorted.added : sorted.whole).push(outcome);
    else if (!sorted.partial.get(unchanged.join())?.push(outcome)) sorted.partial.set(unchanged.join(), [outcome]);
  });
  return sorted;
}

/** Rows that lie side by side are copied as one. */
function batchOf(outcomes: Outcome[]): RowBatch {
  const runs: LoggedRow[] = [];
  let run: LoggedRow | undefined;
  for (const { row } of outcomes) {
    if (run?.bytes === row.bytes && run.end === row.start) run.end = row.end;
    else {
      run = { ...row };
      runs.push(run);
    }
  }
  return { bytes: Buffer.concat(runs.map(bytesOf)), rows: outcomes.length };
}

/** Each batch is joined only when it is read, while the destination is busy with the one before. */
export function joined(outcomes: Outcome[]): Gathered {
  async function* read() {
    for (let at = 0; at < outcomes.length; at += ROWS_PER_BATCH) yield batchOf(outcomes.slice(at, at + ROWS_PER_BATCH));
  }
  return { count: outcomes.length, read };
}
