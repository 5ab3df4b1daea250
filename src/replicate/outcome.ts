// What a replication reports: of each table in its log, and of them all in its result.
import { formatDuration } from '../common/duration.ts';
import type { WorkContext } from '../connectors/connector.ts';
import type { Value } from '../language/value.ts';
import { reportLosses } from './losses.ts';
import { newTally, numberText as number, type Tally, type Work } from './work.ts';

export interface Outcome {
  rowsRead: number;
  rowsWritten: number;
  outputs?: [string, Value][];
}

export function summary({ job, tally }: Pick<Work, 'job' | 'tally'>, milliseconds: number): string {
  const { rowsRead, rowsWritten, rowsDeleted, differences } = tally;
  const time = formatDuration(milliseconds);
  if (differences) {
    const found = Object.entries(differences).map(([kind, count]) => `${number(count)} ${kind}`);
    return `${number(rowsRead)} checked in ${time}: ${found.join(', ')}${rowsWritten > 0 ? '; repaired' : ''}`;
  }
  const written = rowsWritten - rowsDeleted;
  const superseded = /^(full|merge)$/.test(job.plan.mode) && rowsRead > written;
  return (
    `${number(written)} ${written === 1 ? 'row' : 'rows'} in ${time}` +
    (rowsDeleted > 0 ? `, and ${number(rowsDeleted)} deleted` : '') +
    (superseded
      ? ` (${number(rowsRead - written)} more gave way to a later row with the same key, or were dropped by a trigger)`
      : '')
  );
}

const DIFFERENCES = ['missing', 'different', 'extra'] as const;

export function sumOf(tallies: Tally[]): Tally {
  const sum = newTally();
  for (const tally of tallies) {
    for (const count of ['rowsRead', 'rowsWritten', 'rowsDeleted'] as const) sum[count] += tally[count];
    sum.losses.push(...tally.losses);
    if (!tally.differences) continue;
    sum.differences ??= { missing: 0, different: 0, extra: 0 };
    for (const kind of DIFFERENCES) sum.differences[kind] += tally.differences[kind];
  }
  return sum;
}

export function outcomeOf(tallies: Tally[], context: WorkContext): Outcome {
  const { rowsRead, rowsWritten, losses, differences } = sumOf(tallies);
  const { outputs = [] } = reportLosses(losses, context);
  for (const [kind, count] of Object.entries(differences ?? {}))
    outputs.push([`rows_${kind}`, { type: 'bigint', text: String(count) }]);
  return outputs.length > 0 ? { rowsRead, rowsWritten, outputs } : { rowsRead, rowsWritten };
}
