// A plan as the workflow needs it: JSON, with only what steers the run.
import { Failure } from '../../common/failure.ts';
import type { TaskPlan, WorkflowPlan } from '../../definition/plan.ts';
import { type PluggedFunction, plugFunction, pluggedFunctions } from '../../language/expression/functions/plugged.ts';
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

type PackedFunction = Omit<PluggedFunction, 'run'> & { source: string };

/** The sandbox can load no module, so a plug-in's function goes there as the text of its `run`. */
function packedFunctions(steering: TaskPlan): PackedFunction[] {
  const texts = pluggedFunctions.size > 0 ? JSON.stringify(steering, withoutTrees).toUpperCase() : '';
  const used = [...pluggedFunctions.values()].filter(({ name }) => texts.includes(name));
  return used.map(({ run, ...rest }) => ({ ...rest, source: String(run) }));
}

function unpackFunction({ source, ...rest }: PackedFunction): PluggedFunction {
  const isMethod = /^(?!function\b)\w+\s*\(/.test(source);
  const run = (): ((...args: unknown[]) => unknown) =>
    new Function(isMethod ? `return Object.values({${source}})[0]` : `return ${source}`)();
  return {
    ...rest,
    run(...args) {
      try {
        return run()(...args);
      } catch (error) {
        if (!(error instanceof ReferenceError || error instanceof SyntaxError)) throw error;
        const fix = "On a cluster, a function in a workflow's own expressions can use nothing from outside its body.";
        throw new Failure(`${error.message}.`, fix);
      }
    },
  };
}

/** An expression's tree holds exact numbers, which JSON cannot. */
const withoutTrees = (key: string, value: unknown): unknown =>
  key === '$expression' && typeof value === 'object' ? true : value;

export function packPlan(plan: WorkflowPlan): string {
  const unneeded = { connections: {}, mappings: { files: [], variables: [] }, notify: undefined, triggers: undefined };
  const root = steeringOf(plan.root);
  return JSON.stringify({ ...plan, ...unneeded, root, functions: packedFunctions(root) }, withoutTrees);
}

export function unpackPlan(packed: string): WorkflowPlan {
  const { functions, ...plan } = JSON.parse(packed, (_, value) =>
    value?.$expression === true ? { ...value, $expression: parseExpression(value.text, { whenEmpty: 'TRUE' }) } : value,
  );
  for (const each of functions) plugFunction(unpackFunction(each));
  return plan;
}
