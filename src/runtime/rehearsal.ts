import type { ConnectionSettings } from '../connectors/connector.ts';
import type { FlowPlan } from '../flow/definition/plan.ts';
import type { FlowDocument, FlowHost } from '../flow/engine/host.ts';
import type { TaskContext, TaskResult, WorkTask } from '../tasks/task.ts';

/** Where a pipeline test steps in between a run and the world. A real run has none. */
export interface Rehearsal {
  /** What is opened in place of a connection. */
  connection(real: ConnectionSettings): ConnectionSettings;
  /** In place of `task.run`. */
  perform(task: WorkTask, options: unknown, context: TaskContext): Promise<TaskResult>;
  /** In place of the flow engine's `runFlow`. */
  runFlow(plan: FlowPlan, host: FlowHost): Promise<FlowDocument>;
  /** In simulated time. Gives what cancels it. */
  setAlarm(at: number, ring: () => void): () => void;
}
