import { tasksWithin, type WorkflowPlan } from '../definition/plan.ts';
import type { Problem } from '../definition/problems.ts';
import { valuesFor } from '../language/parameter-file.ts';
import { plainValue } from '../workflow/document.ts';
import { Machine } from '../workflow/machine.ts';
import { paramKey, placeStep, workflowPlace } from '../workflow/parameters.ts';
import type { VariableState } from '../workflow/state.ts';
import type { Loaded } from './load.ts';
import { newRunId } from './run-id.ts';
import { factsOf, previewVariables } from './runs.ts';
import type { SessionPlans } from './sessions.ts';
import type { Workspace } from './workspace.ts';

export interface PlannedValue {
  name: string;
  /** The worklet or task that alone has this value. */
  task?: string;
  /** Absent when only the run will tell. */
  value: string | number | null | undefined;
  origin: string;
}

export interface DryRun {
  plan: WorkflowPlan;
  values: PlannedValue[];
  skipped: Set<string>;
  warnings: Problem[];
  sessions: SessionPlans;
}

export function originOf({ origin, source, value, name }: VariableState, { plan, request }: Loaded): string {
  const expression = plan.root.graph.variables.find((variable) => variable.name === name)?.expression;
  const origins = {
    system: 'system variable',
    param: '--param',
    file: `parameter file ${request.parameterFile?.path} ${source}`,
    saved: 'saved by the last good run',
    environment: `environment ${plan.environment}`,
    declared: expression ? `declared as ${expression.text}` : 'declared value',
    type: value ? 'default of its type' : 'set during the run',
    with: 'passed in',
    assigned: `assigned by ${source}`,
  };
  return origins[origin];
}

/** Session parameters, service variables, and what narrower headings say for single worklets and tasks. */
function fileValues({ plan, request }: Loaded): PlannedValue[] {
  const { parameterFile, params } = request;
  if (!parameterFile) return [];
  const given = new Set(params.map(([name]) => paramKey(name)));
  return [[], ...tasksWithin(plan.root)].flatMap((chain) => {
    const place = { ...workflowPlace(plan, request), path: chain.map(placeStep) };
    const ownVariables = new Set(chain.at(-1)?.graph?.variables.map(({ name }) => `$$${name.toLowerCase()}`));
    return [...valuesFor(parameterFile.content, place)]
      .filter(([key, { depth }]) =>
        chain.length === 0 ? !key.startsWith('$$') : depth === chain.length || ownVariables.has(key),
      )
      .filter(([key]) => !given.has(key) || ownVariables.has(key))
      .map(([, { name, value, heading, line }]) => ({
        name,
        task: chain.map((task) => task.name).join('.') || undefined,
        value,
        origin: `parameter file ${parameterFile.path} ${heading}, line ${line}`,
      }));
  });
}

/** What a run would do and with which values. It starts nothing and records nothing. */
export async function dryRunOf(workspace: Workspace, loaded: Loaded): Promise<DryRun> {
  const { plan, request, warnings } = loaded;
  const sessions = await loaded.checkSessions();
  const id = newRunId();
  const { skipped } = new Machine(plan, factsOf(loaded, workspace, id), [], workspace.ports);
  const variables = (await previewVariables(workspace, loaded, id)).map((variable) => ({
    name: variable.name,
    value: variable.value && plainValue(variable.value),
    origin: originOf(variable, loaded),
  }));
  const parameters = request.params
    .filter(([name]) => !paramKey(name).startsWith('$$'))
    .map(([name, value]) => ({ name, value, origin: '--param' }));
  return { plan, skipped, warnings, sessions, values: [...variables, ...parameters, ...fileValues(loaded)] };
}
