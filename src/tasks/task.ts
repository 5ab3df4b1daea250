import { Failure } from '../common/failure.ts';
import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import type { TaskSpec } from '../definition/component.ts';
import type { Formula, TaskPlan } from '../definition/plan.ts';
import type { SourceFile } from '../definition/problems.ts';
import type { FlowDocument } from '../flow/engine/host.ts';
import type { Syntax, Template } from '../language/template.ts';
import type { Value } from '../language/value.ts';
import type { Attempts } from '../mapping/commits/note.ts';
import type { Surroundings } from '../mapping/surroundings.ts';
import type { TaskDocument } from '../workflow/document.ts';
import type { RowCounts, WorkResult } from '../workflow/state.ts';
import type { Movement, Whereabouts } from './movements.ts';

/** What work on a project's connections needs, in a run or outside one. */
export interface ConnectionContext extends WorkContext {
  /** A connection's name, or a URL, as settings with their placeholders filled in. */
  connection(name: string): ConnectionSettings;
}

/** What a session needs besides. */
export interface SessionPorts extends Pick<Surroundings, 'timeZone' | 'given' | 'read' | 'memory' | 'mask'> {
  /** The mappings that the run started with. */
  files: SourceFile[];
  attempts: Attempts;
  reveal(value: Value): Value;
  /** Throws what assigning the value to this variable of the workflow would. */
  checkAssignment(name: string, value: Value): void;
}

/** Logs the lines that a process prints to one pipe, with secrets masked. */
export interface Capture {
  add(text: string): void;
  /** Logs a line that has no end yet. */
  flush(): void;
  lastLines(): string[];
}

/** What the engine gives a task for one attempt. Retries, time-outs and the record are the engine's. */
export interface TaskContext extends ConnectionContext {
  run: { id: string; workflow: string; folder?: string; environment?: string; timeZone: string };
  path: string;
  attempt: number;
  /** Whether the run was started with --watch. */
  watches?: boolean;
  /** In a hook: its owner, as it will end. The workflow's path is empty. */
  owner(): (TaskDocument & { path: string; options: unknown; readLog(): AsyncIterable<string> }) | undefined;

  /** The tasks that come next, if each waits only for this one's success, and starts in this process with no hook between. */
  sureFollowers?(): Pick<TaskPlan, 'kind' | 'options'>[];

  /** Resolves the placeholders in text that was read while running. */
  template(text: string, syntax: Syntax): Template;
  /** Every variable and output that the task can read, with secrets revealed. */
  variables(): Map<string, Value>;
  /** In the result, secrets stand as their references. `read` replaces the task's own variables. */
  evaluate(formula: Formula, read?: (name: string) => Value): Value;

  capture(): Capture;
  /** The log so far of a task of this run, named as this task would name it. The empty name is the whole run. */
  readLog(task: string): AsyncIterable<string>;
  /** The process's environment for a child process, with the task's tag and the run's particulars. */
  childEnvironment(): NodeJS.ProcessEnv;
  /** Records the leader of a child's process group, so that it can be ended after a crash. */
  track(pid: number): void;
  /** A path for a temporary file or folder of this task's. The task removes it. */
  scratchPath(): string;

  /** What an earlier attempt kept. */
  kept: unknown;
  /** Durably keeps JSON for the next attempt. */
  keep(note: unknown): Promise<void>;
  /** Runs another workflow, or resumes the run `id` if it exists. Rejects unless it succeeds; gives its variables. */
  runWorkflow(call: { name: string; passed: [string, Value][]; id: string }): Promise<Map<string, Value>>;
  /** Runs a flow until it is drained. */
  runFlow(name: string, params: [string, string][]): Promise<FlowDocument>;
  newRunId(): string;
  /** `parameterFile` is the session's own, and `passed` holds the keys that its `with` sets. */
  session(parameterFile: string | undefined, passed: string[]): Promise<SessionPorts>;
}

export type TaskResult = WorkResult;

export interface WorkTask<Options = unknown> extends TaskSpec<Options> {
  /** It reaches the world only through connections and paths, which a pipeline test replaces. */
  isContained?: boolean;
  /** Returns or throws. After `context.signal` fires, it settles only when its work has really ended. */
  run(options: Options, context: TaskContext): Promise<TaskResult>;
  /** Carries out, on any worker, a part that `run` or another part gave to `context.spread`. */
  runPart?(options: Options, part: unknown, context: TaskContext): Promise<unknown>;
  /** For lineage. It sees the options as written, with their placeholders unresolved. */
  movements?(options: Options, where: Whereabouts): Movement[] | Promise<Movement[]>;
}

export function defineTask<Options>(task: WorkTask<Options>): WorkTask<Options> {
  return task;
}

/** A failure that can tell how many rows were read and rejected before it. */
export class CountedFailure extends Failure {
  constructor(
    message: string,
    readonly rows: RowCounts,
  ) {
    super(message);
  }
}
