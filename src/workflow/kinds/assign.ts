import { assignments } from '../../definition/language-fields.ts';
import { DONE, defineControlKind } from '../control-kind.ts';
import { Scope } from '../scope.ts';
import { assign } from '../variables.ts';

export const assignKind = defineControlKind({
  kind: 'assign',
  summary: 'Sets variables from expressions, in order.',
  options: assignments,
  example: { loaded: '$orders.TgtSuccessRows', label: "'batch ' || $$loaded" },
  check: (formulas, checker) => checker.assignments([], formulas),
  begin(formulas, task) {
    const scope = new Scope(task);
    assign(
      task,
      Object.entries(formulas).map(([name, formula]) => [name, () => scope.evaluate(formula)]),
    );
    return DONE;
  },
});
