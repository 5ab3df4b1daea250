// A plan as the workflow needs it: JSON, with only what steers the run.
import type { TaskPlan, WorkflowPlan } from '../../definition/plan.ts';
import { parseExpression } from '../../language/expression/index.ts';
import { controlKinds } from '../../workflow/kinds/list.ts';

function steeringOf(task: TaskPlan): TaskPlan {
  const { graph, hooks, kind, options } = task;
  return {
    ...task,
    options: controlKinds.some((each) => each.kind === kind) ? options : undefined,
    hooks: Object.fromEntries(Object.entries(hooks).map(([stage, tasks]) => [stage, tasks.map(steeringOf)])),
    graph: graph && { ...graph, tasks: graph.tasks.map(steeringOf) },
  };
}

export function packPlan(plan: WorkflowPlan): string {
  const unneeded = { connections: {}, mappings: { files: [], variables: [] }, notify: undefined, triggers: undefined };
  // An expression's tree holds exact numbers, which JSON cannot.
  return JSON.stringify({ ...plan, ...unneeded, root: steeringOf(plan.root) }, (key, value) =>
    key === '$expression' && typeof value === 'object' ? true : value,
  );
}

export function unpackPlan(packed: string): WorkflowPlan {
  return JSON.parse(packed, (_, value) =>
    value?.$expression === true ? { ...value, $expression: parseExpression(value.text, { whenEmpty: 'TRUE' }) } : value,
  );
}
