// What an attempt at a session leaves for the next, so that nothing it has committed is written again.
import type { Value } from '../../language/value.ts';
import type { Proof } from '../../replicate/receipts.ts';
import type { Counts } from '../tally.ts';

export type NamedValues = [name: string, value: Value][];

/** What one step changes in one table or file. */
export interface Part {
  step: string;
  /** The table or file, for messages. With the step, it names the part. */
  label: string;
  /** Whether it, and all that commits with it, can be done twice without harm. */
  isRepeatable?: boolean;
  /** Whether the session had read from there, so that steps may give other rows once it is committed. */
  wasRead?: boolean;
  isCommitted?: boolean;
  /** Present while its commit has been asked for and not answered. */
  proof?: Proof;
  counts?: Counts;
}

/** What building a step did, besides giving rows. */
export interface StepRecord {
  counts?: Counts;
  /** The variables that it set. */
  values?: NamedValues;
  /** Of the rows that it hands to more than one commit, by group. */
  digests?: Record<string, string>;
  /** The first of the numbers that it reserved, and how many. */
  numbers?: [first: string, count: number];
  /** Whether SQL that changes a database gave it rows, which only running that again could bring back. */
  gaveRows?: boolean;
}

export interface Ending {
  /** The parameters and variables as the session leaves them. */
  values: NamedValues;
  counts: Counts;
  rejectFile?: string;
}

export interface CommitNote {
  startedAt: number;
  parts: Part[];
  steps: Record<string, StepRecord>;
  rejectBytes: number;
  /** Whether it has run a user's SQL that commits by itself. */
  hadEffect?: boolean;
  /** Once every target has been written. */
  ending?: Ending;
}

export interface Attempts {
  earlier: CommitNote | undefined;
  /** Resolves once it is on disk. It rejects if another worker has taken the session over. */
  leave(note: CommitNote): Promise<void>;
}

/** Changes each value, which may hold a secret. */
export function withValues(note: CommitNote, change: (value: Value) => Value): CommitNote {
  const changed = (values: NamedValues): NamedValues => values.map(([name, value]) => [name, change(value)]);
  const steps = Object.entries(note.steps).map(([name, step]) => [
    name,
    { ...step, values: step.values && changed(step.values) },
  ]);
  const ending = note.ending && { ...note.ending, values: changed(note.ending.values) };
  return { ...note, steps: Object.fromEntries(steps), ending };
}
