import { isSpliced } from '../language/value.ts';
import type { Names, Use } from './names.ts';
import type { Place } from './place.ts';
import type { TaskPlan, VariablePlan } from './plan.ts';
import type { Problems } from './problems.ts';
import type { TaskReader } from './task-reader.ts';
import { child } from './yaml-node.ts';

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
    if (variable.expression) names.formula(variable.expression, start, child(node, 'expr') ?? node);
    for (const value of [variable.value, variable.environmentValue]) {
      if (value?.text) names.text(value.text, 'text', start, child(node, 'default') ?? node);
    }
    const reads = names.variableReads.splice(readsBefore);
    readsOf.set(variable, reads);
    for (const { target, at } of isSpliced(variable.type) ? reads : []) {
      if (target.type !== 'string' && target.type !== 'untyped') continue;
      problems.error(
        at,
        `"${variable.name}" is spliced as ${variable.type}, so the text of "${target.name}" would become code.`,
        `Declare "${target.name}" as a number, a date or an identifier, or use it in the task itself.`,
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
