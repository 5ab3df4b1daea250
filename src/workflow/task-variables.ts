// What `$task.Status` and the other predefined task variables read.
import { datetimeValue, STATUS_CODES, TASK_VARIABLES } from '../language/expression/index.ts';
import type { TaskVariable } from '../language/lookup.ts';
import type { Value } from '../language/value.ts';
import type { Node } from './node.ts';
import { hasEnded, type Status, type TaskState } from './state.ts';

/** While its last hooks run, a task reads as it will end. */
export function statusOf({ status, outcome, phase }: TaskState): Status {
  return outcome?.status ?? (phase === 'success' ? 'SUCCEEDED' : status);
}

/** For a disabled task: the status of the last task before it that ran. */
export function previousStatus(node: Node): Status {
  const [last] = node.sources().sort((a, b) => (b.state.endedAt ?? 0) - (a.state.endedAt ?? 0));
  return last ? (last.state.previous ?? last.state.status) : 'SUCCEEDED';
}

/** In text a status is its word, and in an expression its number. */
export function readTaskVariable(state: TaskState, name: TaskVariable, { run }: Node, asText: boolean): Value {
  const type = TASK_VARIABLES[name];
  const of = (value: string | number | undefined): Value => ({
    type,
    text: value === undefined ? null : String(value),
  });
  const ofStatus = (word: Status): Value => (asText ? { type: 'string', text: word } : of(STATUS_CODES[word]));
  const ofTime = (time?: number): Value =>
    time === undefined ? of(undefined) : datetimeValue(time, run.plan.timeZone);
  const status = statusOf(state);
  if (name === 'Status') return ofStatus(status);
  if (name === 'StartTime') return ofTime(state.startedAt);
  if (name === 'PrevTaskStatus') return status === 'NOTSTARTED' ? of(undefined) : ofStatus(state.previous ?? status);
  if (!hasEnded({ status }) || status === 'DISABLED') return of(undefined);

  const { outcome, rows } = state;
  const { sources = 0, steps = 0 } = rows?.rejectedBy ?? {};
  const firstError = state.attempts.find(({ error }) => error !== undefined)?.error;
  switch (name) {
    case 'EndTime':
      return ofTime(state.endedAt ?? run.now);
    case 'ErrorCode':
    case 'FirstErrorCode':
      return of(outcome ? (outcome.errorCode ?? 1) : 0);
    case 'ErrorMsg':
      return of(outcome?.error ?? '');
    case 'FirstErrorMsg':
      return of(outcome ? (firstError ?? outcome.error) : '');
    case 'SrcSuccessRows':
      return of((rows?.rowsRead ?? 0) - sources);
    case 'TgtSuccessRows':
      return of(rows?.rowsWritten ?? 0);
    case 'TgtFailedRows':
      return of((rows?.rowsRejected ?? 0) - sources - steps);
    case 'SrcFailedRows':
      return of(sources);
    case 'TotalTransErrors':
      return of(steps);
    case 'FilteredRows':
      return of(rows?.rowsFiltered ?? 0);
    case 'Condition':
      return of(state.condition === undefined || outcome ? undefined : Number(state.condition));
  }
}
