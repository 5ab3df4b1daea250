import * as z from 'zod';
import { condition } from '../../definition/language-fields.ts';
import { DONE, defineControlKind } from '../control-kind.ts';
import { Scope } from '../scope.ts';

export const decisionKind = defineControlKind({
  kind: 'decision',
  summary: 'Evaluates a condition, which links then read as $name.Condition. An empty one is true.',
  options: z.union([condition, z.null().transform(() => condition.parse(''))]),
  example: '$$loaded > 0',
  steers: true,
  check: (formula, checker) => checker.condition([], formula),
  begin(formula, task) {
    const holds = new Scope(task).holds(formula);
    task.edit().condition = holds;
    task.log(`The condition is ${holds}.`);
    return DONE;
  },
});
