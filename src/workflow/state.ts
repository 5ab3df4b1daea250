// A run's whole state, as plain JSON. Hosts store it; changing its shape needs a store migration.
import type { FailureKind } from '../common/failure.ts';
import type { HookStage } from '../definition/plan.ts';
import type { STATUS_CODES } from '../language/expression/index.ts';
import type { ParameterFile } from '../language/parameter-file.ts';
import type { Value, ValueType } from '../language/value.ts';

export type Status = keyof typeof STATUS_CODES;

export interface Outcome {
  status: Exclude<Status, 'NOTSTARTED' | 'STARTED'>;
  error?: string;
  errorCode?: number;
  errorKind?: FailureKind;
  /** Who cut it short. `unraised` is a wait whose event can no longer come. */
  by?: 'operator' | 'parent' | 'timeout' | 'control' | 'failure' | 'unraised';
}

export interface Attempt {
  startedAt: number;
  endedAt?: number;
  status: Status;
  error?: string;
}

export interface Output {
  name: string;
  value: Value;
}

export interface WorkResult {
  outputs?: [name: string, value: Value][];
  /** Variables to set, as `assign` would. */
  returned?: [name: string, value: Value][];
  rowsRead?: number;
  rowsWritten?: number;
  rowsRejected?: number;
  rowsFiltered?: number;
  /** Of the rejected rows, those that never reached a target. */
  rejectedBy?: { sources: number; steps: number };
  rejectFile?: string;
}

export type RowCounts = Omit<WorkResult, 'outputs' | 'returned'>;

export type Origin = 'system' | 'param' | 'file' | 'with' | 'saved' | 'environment' | 'declared' | 'type' | 'assigned';

export interface VariableState {
  name: string;
  type: ValueType;
  /** Absent until something sets a variable that was declared with neither a value nor a type. */
  value?: Value;
  origin: Origin;
  /** The parameter file's heading and line, the assigning task, or the declaration's text. */
  source?: string;
  /** As stored: it is long, and an annex holds it. */
  isApart?: boolean;
}

/** A task, a hook (`load:before`), one round of a `for_each` (`each[2]`), or the workflow itself (the empty path). */
export interface TaskState {
  path: string;
  kind: string;
  status: Status;
  startedAt?: number;
  endedAt?: number;
  attempts: Attempt[];
  /** Failed attempts that count against `retry`. */
  failures?: number;
  phase?: HookStage | 'body' | 'backoff';
  /** It has been told to end this way, and has not yet. */
  halt?: Outcome;
  /** How it ended, or will once its failure hooks have run. */
  outcome?: Outcome;
  /** The host has its work, or had it when it crashed. */
  working?: boolean;
  /** Only its success hooks are left, even after a resume. */
  bodyDone?: boolean;
  wakeAt?: number;
  /** A note from one attempt to the next. */
  checkpoint?: unknown;
  outputs?: Output[];
  rows?: RowCounts;
  condition?: boolean;
  /** The link that started a `join: any` task. */
  via?: string;
  /** Of a disabled task: the status of the last task before it that ran. */
  previous?: Status;
  /** What the conditions on the links out of it gave, or why one could not be evaluated. */
  verdicts?: Record<string, boolean | string>;
  variables?: VariableState[];
  /** How often each event has been raised in its graph. */
  events?: Record<string, number>;
  /** The control tasks that have failed it. */
  failedBy?: string[];
  /** Of the workflow: events raised from outside, and persistent values as it found them and as it would save them. */
  externalEvents?: string[];
  saved?: Record<string, Value>;
  toSave?: Record<string, Value>;
  /** Of the workflow: the name that its caller gave the run. */
  instance?: string;
}

/** What the caller of a run decides. */
export interface RunRequest {
  params: [name: string, text: string][];
  parameterFile?: { path: string; content: ParameterFile };
  /** From a task of another workflow. Unlike `params`, these are data: they cannot be code or name a secret. */
  passed?: [name: string, value: Value][];
  scheduledFor?: string;
  selection?: { mode: 'only' | 'from'; path: string };
  /** These pick among a parameter file's headings. A folder that the workflow declares comes first. */
  folder?: string;
  service?: string;
  /** PowerCenter's run instance name. */
  instance?: string;
}

/** Fixed when the run starts. */
export interface RunFacts extends RunRequest {
  id: string;
  /** The project's folder. */
  root: string;
}

export type RunEvent = { at: number } & (
  | { type: 'start'; saved: Record<string, Value> }
  /** Goes on after a crash or a bad end. Only with `retry` does it repeat failed tasks, and those that are unsafe to. */
  | { type: 'resume'; retry: boolean }
  /** The host is about to leave, so no more tasks start. */
  | { type: 'drain' }
  /** The clock was set forwards or back by so many milliseconds, which have not passed. */
  | { type: 'clockSet'; by: number }
  | { type: 'halt'; status: 'STOPPED' | 'ABORTED'; reason: string }
  | { type: 'haltTask'; path: string; status: 'STOPPED' | 'ABORTED' }
  | { type: 'raise'; event: string }
  | { type: 'succeeded'; path: string; result: WorkResult }
  | { type: 'failed'; path: string; error: string; errorCode?: number; errorKind?: FailureKind; rows?: RowCounts }
  /** The process that had the work is gone. With `handedBack`, it left in good order, and the attempt goes on. */
  | { type: 'lost'; path: string; handedBack?: boolean }
  | { type: 'checkpoint'; path: string; checkpoint: unknown }
  | { type: 'alarm' | 'granted'; path: string }
);

export type Untimed<Event> = Event extends unknown ? Omit<Event, 'at'> : never;

export type Command =
  | { type: 'work'; path: string; attempt: number; followsCrash: boolean }
  | { type: 'cancel'; path: string; kill: boolean }
  /** Each task has one alarm; no `at` clears it. */
  | { type: 'alarm'; path: string; at: number | undefined }
  | { type: 'acquire' | 'release'; path: string; pool: string }
  | { type: 'log'; path: string; attempt: number; text: string }
  | { type: 'finish'; saved: Record<string, Value> };

export function hasEnded({ status }: Pick<TaskState, 'status'>): boolean {
  return status !== 'NOTSTARTED' && status !== 'STARTED';
}

export function endedBadly(state: Pick<TaskState, 'status'>): boolean {
  return hasEnded(state) && state.status !== 'SUCCEEDED' && state.status !== 'DISABLED';
}

export function isHookPath(path: string): boolean {
  return path.includes(':');
}

/** Makes a state equal to another, for those who hold on to it. */
export function replaceState(state: TaskState, latest: TaskState): void {
  for (const key of Object.keys(state)) Reflect.deleteProperty(state, key);
  Object.assign(state, latest);
}

/** What the engine reads of a task's note. */
export interface Checkpoint {
  /** Work of a repeatable kind says so before it does something that is not safe to repeat. */
  hadEffect?: boolean;
}

export const hadEffect = (note: unknown): boolean => (note as Checkpoint | undefined)?.hadEffect === true;
