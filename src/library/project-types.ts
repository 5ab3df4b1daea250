// What a program that runs a project sees. The package's type declarations are made from it.
import type { Row } from './plugin-types.ts';

export type Status =
  'NOTSTARTED' | 'STARTED' | 'SUCCEEDED' | 'FAILED' | 'STOPPED' | 'ABORTED' | 'DISABLED' | 'SUSPENDED';

interface Span {
  status: Status;
  startedAt: string | null;
  endedAt: string | null;
  error: string | null;
}

export interface TaskRun extends Span {
  attempts: number;
  rowsRead: number;
  rowsWritten: number;
  rowsRejected: number;
  outputs: Record<string, string | number | null>;
}

/** As `millrace run --json` prints it. */
export interface Run extends Span {
  id: string;
  workflow: string;
  variables: Record<string, string | number | null>;
  tasks: Record<string, TaskRun>;
}

export interface FlowRun {
  id: string;
  status: Status;
  processors: Record<string, { in: number; out: Record<string, number> }>;
  queued: number;
  deadLetters: number;
  error?: string;
}

export interface Problem {
  severity: 'error' | 'warning';
  at: { file: string; line: number; column: number };
  cause: string;
  fix: string;
}

export interface Following {
  /** Stops the run, which then resolves as STOPPED. */
  signal?: AbortSignal;
  /** `source` is a task or a processor, or empty. */
  onLog?(text: string, source: string): void;
}

export interface RunOptions extends Following {
  /** As `--param`. */
  params?: Record<string, string | number | bigint | boolean>;
}

/** A run that fails resolves, with its status. A bad call or definition rejects with a `BadCall`, and nothing ran. */
export interface Project {
  readonly root: string;
  validate(): Promise<Problem[]>;
  /** Runs a workflow or a reusable task, by its name or its file's path from the root. */
  run(name: string, options?: RunOptions & { paramFile?: string }): Promise<Run>;
  resume(id: string, options?: Following): Promise<Run>;
  /** Runs a flow until it is drained, or with `watch` until the signal fires. */
  runFlow(name: string, options?: RunOptions & { watch?: boolean }): Promise<FlowRun>;
  /** Newest first. By default the latest 20. */
  runs(options?: { workflow?: string; limit?: number }): Promise<Run[]>;
  /** Gives all the rows at once, so it is for results that fit in memory. */
  query(connection: string, sql: string, options?: Pick<Following, 'signal'>): Promise<Row[]>;
  /** Call it once its runs have ended. */
  close(): Promise<void>;
}
