import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import type { TaskSpec } from '../definition/component.ts';
import type { Syntax, Template } from '../language/template.ts';
import type { Value } from '../language/value.ts';

/** What the engine gives a task for one attempt. Retries, time-outs and the record are the engine's. */
export interface TaskContext extends WorkContext {
  /** A connection's name, or a URL, as settings with their placeholders filled in. */
  connection(name: string): ConnectionSettings;
  /** Resolves the placeholders in text that was read while running. Needs `readsAnyVariable`. */
  template(text: string, syntax: Syntax): Template;
}

export interface TaskResult {
  outputs?: [name: string, value: Value][];
  rowsRead?: number;
  rowsWritten?: number;
  rowsRejected?: number;
}

export interface WorkTask<Options = unknown> extends TaskSpec<Options> {
  /** Returns or throws. After `context.signal` fires, it settles only when its work has really ended. */
  run(options: Options, context: TaskContext): Promise<TaskResult>;
}

export function defineTask<Options>(task: WorkTask<Options>): WorkTask<Options> {
  return task;
}
