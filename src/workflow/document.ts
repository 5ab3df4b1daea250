// A run as `--json` prints it.
import type { FailureKind } from '../common/failure.ts';
import type { Value } from '../language/value.ts';
import { joinVariables } from './annexes.ts';
import { isHookPath, type Status, type TaskState } from './state.ts';

type Plain = string | number | null;

export interface TaskDocument {
  kind: string;
  status: Status;
  startedAt: string | null;
  endedAt: string | null;
  attempts: number;
  rowsRead: number;
  rowsWritten: number;
  rowsRejected: number;
  outputs: Record<string, Plain>;
  error: string | null;
  /** A command's exit status. */
  errorCode?: number;
  errorKind?: FailureKind;
}

export interface RunDocument {
  id: string;
  workflow: string;
  instance?: string;
  status: Status;
  /** Its process died. The run and its running tasks show as FAILED, and it can be resumed. */
  interrupted: boolean;
  startedAt: string | null;
  endedAt: string | null;
  error: string | null;
  variables: Record<string, Plain>;
  tasks: Record<string, TaskDocument>;
  hooks: Record<string, TaskDocument>;
}

/** A number only where JSON holds it exactly. */
export function plainValue({ type, text }: Value): Plain {
  const number = Number(text);
  const isExact = type === 'double' ? Number.isFinite(number) : Number.isSafeInteger(number) && String(number) === text;
  return text !== null && ['integer', 'bigint', 'double'].includes(type) && isExact ? number : text;
}

const time = (at: number | undefined): string | null => (at === undefined ? null : new Date(at).toISOString());

function named(values: { name: string; value?: Value }[] = []): Record<string, Plain> {
  return Object.fromEntries(values.flatMap(({ name, value }) => (value ? [[name, plainValue(value)]] : [])));
}

export function taskDocument(state: TaskState, interrupted: boolean): TaskDocument {
  const isCutOff = interrupted && state.status === 'STARTED';
  return {
    kind: state.kind,
    status: isCutOff ? 'FAILED' : state.status,
    startedAt: time(state.startedAt),
    endedAt: time(state.endedAt),
    attempts: state.attempts.length,
    rowsRead: state.rows?.rowsRead ?? 0,
    rowsWritten: state.rows?.rowsWritten ?? 0,
    rowsRejected: state.rows?.rowsRejected ?? 0,
    outputs: named(state.outputs),
    error: isCutOff ? 'It was interrupted.' : (state.outcome?.error ?? null),
    errorCode: state.outcome?.errorCode,
    errorKind: state.outcome?.errorKind,
  };
}

export function runDocument(
  run: { id: string; workflow: string; interrupted: boolean },
  states: TaskState[],
): RunDocument {
  const { id, workflow, interrupted } = run;
  const root = joinVariables(states).find(({ path }) => path === '');
  const documents = (hooks: boolean): Record<string, TaskDocument> =>
    Object.fromEntries(
      states
        .filter((state) => state !== root && isHookPath(state.path) === hooks && (!hooks || state.attempts.length > 0))
        .map((state) => [state.path, taskDocument(state, interrupted)]),
    );
  const lost = `The run was interrupted: its process ended before it did. Go on with: millrace resume ${id}`;
  return {
    id,
    workflow,
    instance: root?.instance,
    status: interrupted ? 'FAILED' : (root?.status ?? 'NOTSTARTED'),
    interrupted,
    startedAt: time(root?.startedAt),
    endedAt: time(root?.endedAt),
    error: interrupted ? lost : (root?.outcome?.error ?? null),
    variables: named(root?.variables),
    tasks: documents(false),
    hooks: documents(true),
  };
}
