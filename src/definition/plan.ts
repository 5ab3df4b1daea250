// A checked definition: plain data, with reusable tasks and worklets written out in place.
import type { Expression } from '../language/expression/index.ts';
import type { Value, ValueType } from '../language/value.ts';
import type { SourceFile } from './problems.ts';
import type { Notify, Schedule, Triggers } from './serving.ts';

export const HOOK_STAGES = ['before', 'success', 'failure', 'suspend'] as const;
export type HookStage = (typeof HOOK_STAGES)[number];

/** Marks an expression among a task's options, which is evaluated and not filled in as text. */
export interface Formula {
  $expression: Expression;
  text: string;
}

export interface Link {
  /** A task of the same graph, or `START`. */
  from: string;
  when: 'succeeded' | 'always' | Formula;
}

export const START = 'start';

export interface Retry {
  attempts: number;
  delay: number;
  backoff: number;
  max_delay?: number;
}

export interface TaskPlan {
  name: string;
  description?: string;
  kind: string;
  options: unknown;
  /** The reusable task that it is an instance of. */
  use?: string;
  after: Link[];
  join: 'all' | 'any';
  onError: 'fail' | 'stop' | 'continue';
  retry?: Retry;
  timeout?: number;
  disabled: boolean;
  mustRun: boolean;
  /** Whether it may run again, unasked, after a crash has cut it off. */
  isRepeatable?: boolean;
  pool?: string;
  /** On a cluster, the label that its worker must have. It holds for its hooks and the tasks within it too. */
  runsOn?: string;
  hooks: Partial<Record<HookStage, TaskPlan[]>>;
  graph?: GraphPlan;
  /** The events, in lower case, that it, its hooks or the tasks within it raise and wait for. */
  raises: string[];
  awaits: string[];
}

export interface GraphPlan {
  /** The reusable worklet that it is an instance of. */
  worklet?: string;
  variables: VariablePlan[];
  tasks: TaskPlan[];
}

export interface VariablePlan {
  name: string;
  description?: string;
  /** An `untyped` variable takes any value. */
  type: ValueType;
  /** The declared value; its text may hold placeholders. */
  value?: Value;
  expression?: Formula;
  /** What the chosen environment sets it to. */
  environmentValue?: Value;
  required: boolean;
  persistent: boolean;
}

export interface ConnectionPlan {
  /** With its placeholders. */
  url: string;
  options: Record<string, unknown>;
}

export interface WorkflowPlan {
  name: string;
  /** A reusable task that is run alone becomes a workflow of that one task. */
  kind: 'workflow' | 'task';
  file: string;
  folder?: string;
  environment?: string;
  timeZone: string;
  overlap: 'queue' | 'refuse' | 'allow';
  maxParallel: number;
  stopGrace: number;
  suspendOnError: boolean;
  parameterFile?: string;
  schedule?: Schedule;
  triggers?: Triggers;
  deadline?: number;
  notify?: Notify;
  pools: Record<string, number>;
  connections: Record<string, ConnectionPlan>;
  /** What its sessions run, and the parameters and variables declared there. */
  mappings: { files: SourceFile[]; variables: string[] };
  /** The workflow as a task with no name, whose graph holds the others. */
  root: TaskPlan & { graph: GraphPlan };
}

export const SYSTEM_VARIABLES: ReadonlyMap<string, ValueType> = new Map([
  ['runid', 'string'],
  ['workflow', 'string'],
  ['runstartdate', 'datetime'],
  ['scheduledfor', 'datetime'],
]);

export function hooksOf(task: TaskPlan): TaskPlan[] {
  const stages = Object.values(task.hooks);
  return stages.length === 0 ? [] : stages.flat();
}

/** Every task within this one, hooks aside, with the chain of tasks that leads to it. */
export function* tasksWithin(task: TaskPlan, above: TaskPlan[] = []): Generator<TaskPlan[]> {
  for (const inner of task.graph?.tasks ?? []) {
    const chain = [...above, inner];
    yield chain;
    if (inner.graph) yield* tasksWithin(inner, chain);
  }
}
