import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { assignments, bareName, section } from '../../definition/language-fields.ts';
import { defineControlKind } from '../control-kind.ts';
import { Scope } from '../scope.ts';
import { assign } from '../variables.ts';

const longForm = z.lazy(() =>
  z
    .strictObject({
      name: text.optional().meta({ description: 'A reusable worklet.' }),
      tasks: section('tasks', 'The tasks of an inline worklet.').optional(),
      variables: section('variables', "An inline worklet's own variables.").optional(),
      with: assignments
        .optional()
        .meta({ description: "Sets the worklet's variables from expressions, before it starts." }),
      returns: assignments
        .optional()
        .meta({ description: "Sets outer variables from the worklet's, once it has succeeded." }),
    })
    .refine(
      ({ name, tasks, variables }) => (name === undefined ? tasks : !tasks && !variables),
      'Give either "name", or "tasks" with any "variables".',
    ),
);

export const workletKind = defineControlKind({
  kind: 'worklet',
  summary: 'Runs a group of tasks, reusable or inline, with variables of its own.',
  options: z.union([text.transform((name): z.output<typeof longForm> => ({ name })), longForm]),
  example: { name: 'wl_load', with: { region: "'eu'" }, returns: { loaded: '$$rows' } },
  holds: ({ name }) => ({ worklet: name }),
  check(options, checker) {
    checker.assignments(['with'], options.with ?? {}, 'into');
    checker.assignments(['returns'], options.returns ?? {}, 'out of');
  },
  begin(options, task) {
    const scope = new Scope(task);
    const passed = Object.entries(options.with ?? {});
    return {
      type: 'graph',
      given: () => new Map(passed.map(([name, formula]) => [bareName(name).toLowerCase(), scope.evaluate(formula)])),
    };
  },
  finish({ returns = {} }, task) {
    const inside = new Scope(task, 'end');
    const values = Object.entries(returns).map(([name, formula]) => [name, inside.evaluate(formula)] as const);
    assign(
      task,
      values.map(([name, value]) => [name, () => value]),
    );
  },
});
