// The tables and files that a workflow's sessions would use, with the values that they would start with.
import { codePath } from '../connectors/local/project-path.ts';
import { type TaskPlan, tasksWithin, type WorkflowPlan } from '../definition/plan.ts';
import { valuesFor } from '../language/parameter-file.ts';
import { type Access, accessOf } from '../mapping/readiness.ts';
import { MappingValues } from '../mapping/values.ts';
import { declaredParameterFile, readParameterFile } from '../runtime/parameter-files.ts';
import { outsideOf } from '../runtime/session-ports.ts';
import { projectBinder, projectScope } from '../runtime/standalone.ts';
import type { Workspace } from '../runtime/workspace.ts';
import type { SessionOptions } from '../tasks/session.ts';
import { mappingOf } from '../tasks/session-run.ts';
import { paramKey, placeStep, workflowPlace } from '../workflow/parameters.ts';

export interface StepAccess {
  task: TaskPlan;
  step: string;
  /** Absent if it needs a value that only a run has. */
  access?: Access;
}

function unlessUnknown<T>(find: () => T): T | undefined {
  try {
    return find();
  } catch {
    return undefined;
  }
}

function accessesOf(chain: TaskPlan[], plan: WorkflowPlan, workspace: Workspace): StepAccess[] {
  const task = chain.at(-1) as TaskPlan;
  const options = task.options as SessionOptions;
  const mapping = mappingOf(options, plan.mappings, task.name);
  const values = unlessUnknown(() => {
    const [scope, binder] = [projectScope(workspace, plan), projectBinder(workspace, plan)];
    const own = options.parameter_file && codePath(workspace.root, binder.options(options.parameter_file) as string);
    const place = { ...workflowPlace(plan, { params: [] }), path: chain.map(placeStep) };
    const lines = [own, declaredParameterFile(plan, workspace)].flatMap((path) =>
      path ? [...valuesFor(readParameterFile(path, workspace).content, place)] : [],
    );
    const passed = Object.entries(options.with ?? {}).map(
      ([name, formula]) => [paramKey(name), workspace.secrets.reveal(scope.evaluate(formula))] as const,
    );
    const outside = { ...outsideOf(scope, workspace, new Map(lines), []), template: binder.template };
    return new MappingValues(mapping, outside, new Map(passed));
  });
  return mapping.steps.flatMap((step) => {
    const found = values && unlessUnknown(() => ({ access: accessOf(step, values) }));
    return found && !found.access ? [] : { task, step: step.name, access: found?.access };
  });
}

export function sessionAccesses(plan: WorkflowPlan, workspace: Workspace): StepAccess[] {
  return [...tasksWithin(plan.root)]
    .filter((chain) => chain.at(-1)?.kind === 'session' && !chain.some(({ disabled }) => disabled))
    .flatMap((chain) => accessesOf(chain, plan, workspace));
}
