import type { Progress } from '../connectors/connector.ts';
import type { Problem } from '../definition/problems.ts';
import type { LogEntry } from '../store/store.ts';
import type { TaskState } from '../workflow/state.ts';

/** Follows a run in this process. It is told of states and logs once they are durable. */
export interface Observer {
  opened?(run: { id: string; workflow: string; resumed: boolean; states: TaskState[]; warnings: Problem[] }): void;
  committed?(states: TaskState[], logs: LogEntry[]): void;
  progress?(path: string, progress: Progress): void;
}

/** How a caller ends a run that it is waiting for. */
export interface Interruptions {
  stop?: AbortSignal;
  abort?: AbortSignal;
  /** These leave the run to be resumed: once its working tasks have ended, or at once. */
  leaveSoon?: AbortSignal;
  leaveNow?: AbortSignal;
}

export type Stopping = Required<Pick<Interruptions, 'stop' | 'abort'>>;
