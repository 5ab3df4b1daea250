import { type Reference, TASK_VARIABLES } from '../language/expression/index.ts';
import { taskVariable } from '../language/lookup.ts';
import { isSpliced } from '../language/value.ts';
import type { Names, Use } from './names.ts';
import type { Place } from './place.ts';
import { SYSTEM_VARIABLES, type TaskPlan, type VariablePlan } from './plan.ts';
import type { Problems } from './problems.ts';
import type { TaskReader } from './task-reader.ts';
import { child } from './yaml-node.ts';

/** Whether it may be an output or an error message. A `before` hook's output can stand in for the environment. */
function isTextOfTask({ kind, name }: Reference, { graphs }: Place, names: Names): boolean {
  if (kind === 'variable')
    return !SYSTEM_VARIABLES.has(name.toLowerCase()) && !names.variable(name.split('.')[0] ?? '', graphs);
  if (kind === 'env') return graphs.some(({ hooks }) => hooks.before?.length);
  const predefined = taskVariable(name);
  return kind === 'task' && (!predefined || TASK_VARIABLES[predefined] === 'string');
}

/** Checks the declared values of a graph's variables, which may read one another but not in a circle. */
export function checkDeclarations(
  owner: TaskPlan,
  place: Place,
  reader: TaskReader,
  names: Names,
  problems: Problems,
): void {
  const readsOf = new Map<VariablePlan, Use<VariablePlan>[]>();
  // The workflow's variables get their values before anything runs.
  const start = { ...place, afterOutputs: place.graphs.length > 1 && place.afterOutputs };
  for (const variable of owner.graph?.variables ?? []) {
    const node = reader.variables.get(variable);
    if (!node) continue;
    const readsBefore = names.variableReads.length;
    const at = child(node, 'expr') ?? child(node, 'default') ?? node;
    const references: Reference[] = [...(variable.expression?.$expression.references ?? [])];
    if (variable.expression) names.formula(variable.expression, start, at);
    for (const value of [variable.value, variable.environmentValue]) {
      const parts = value?.text ? names.text(value.text, 'text', start, at) : [];
      references.push(...parts.flatMap((part) => (typeof part === 'string' ? [] : part.reference)));
    }
    const reads = names.variableReads.splice(readsBefore);
    readsOf.set(variable, reads);
    if (!isSpliced(variable.type)) continue;
    const ofVariables = reads.filter(({ target }) => target.type === 'string' || target.type === 'untyped');
    const ofTasks = references.filter((reference) => place.graphs.length > 1 && isTextOfTask(reference, start, names));
    for (const text of [
      ...ofVariables.map((read) => ({ name: read.target.name, at: read.at })),
      ...ofTasks.map(({ name }) => ({ name, at })),
    ]) {
      problems.error(
        text.at,
        `"${variable.name}" is spliced as ${variable.type}, so the text of "${text.name}" would become code.`,
        `Declare "${text.name}" as a number, a date or an identifier, or use it in the task itself.`,
      );
    }
  }

  const visits = new Map<VariablePlan, 'open' | 'done'>();
  const visit = (variable: VariablePlan): void => {
    visits.set(variable, 'open');
    for (const { target, at } of readsOf.get(variable) ?? []) {
      if (!visits.has(target)) visit(target);
      else if (visits.get(target) === 'open') {
        problems.error(at, `The value of "${target.name}" depends on itself.`, 'Give one of the variables a constant.');
      }
    }
    visits.set(variable, 'done');
  };
  for (const variable of readsOf.keys()) if (!visits.has(variable)) visit(variable);
}
