// What a replication reports: of each table in its log, and of them all in its result.
import { grouped } from '../common/count.ts';
import { formatDuration } from '../common/duration.ts';
import type { WorkContext } from '../connectors/connector.ts';
import type { LossyChange } from '../connectors/database.ts';
import type { Value } from '../language/value.ts';
import { reportLosses } from './losses.ts';
import type { Work } from './work.ts';

export interface Tally {
  rowsRead: number;
  rowsWritten: number;
  rowsDeleted: number;
  losses: LossyChange[];
  /** What CHECKCACHE found. */
  differences?: { missing: number; different: number; extra: number };
}

export const newTally = (): Tally => ({ rowsRead: 0, rowsWritten: 0, rowsDeleted: 0, losses: [] });

export interface Outcome {
  rowsRead: number;
  rowsWritten: number;
  outputs?: [string, Value][];
}

export function summary({ job, tally }: Pick<Work, 'job' | 'tally'>, milliseconds: number): string {
  const { rowsRead, rowsWritten, rowsDeleted, differences } = tally;
  const time = formatDuration(milliseconds);
  if (differences) {
    const found = Object.entries(differences).map(([kind, count]) => `${grouped(count)} ${kind}`);
    return `${grouped(rowsRead)} checked in ${time}: ${found.join(', ')}${rowsWritten > 0 ? '; repaired' : ''}`;
  }
  const written = rowsWritten - rowsDeleted;
  const superseded = /^(full|merge)$/.test(job.plan.mode) && rowsRead > written;
  return (
    `${grouped(written)} ${written === 1 ? 'row' : 'rows'} in ${time}` +
    (rowsDeleted > 0 ? `, and ${grouped(rowsDeleted)} deleted` : '') +
    (superseded
      ? ` (${grouped(rowsRead - written)} more gave way to a later row with the same key, or were dropped by a trigger)`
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
