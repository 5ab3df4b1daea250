import * as z from 'zod';
import { Failure } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { text } from '../definition/fields.ts';
import { assignments, bareName } from '../definition/language-fields.ts';
import type { Value } from '../language/value.ts';
import { defineTask } from './task.ts';

const longForm = z.lazy(() =>
  z.strictObject({
    name: text.meta({ description: 'A workflow of this project.' }),
    with: assignments.optional().meta({ description: "Sets that workflow's variables from expressions." }),
    returns: assignments
      .optional()
      .meta({ description: "Sets variables here from that workflow's, once it has succeeded." }),
  }),
);

export const workflowTask = defineTask({
  kind: 'workflow',
  isContained: true,
  summary: 'Runs another workflow as a run of its own, and waits for it. A retry or a resume goes on with that run.',
  options: z.union([text.transform((name): z.output<typeof longForm> => ({ name })), longForm]),
  example: { name: 'load_region', with: { region: '$$region' }, returns: { loaded: '$$rows' } },
  givesOutputs: true,
  isRepeatable: true,
  movesData: true,
  calls: ({ name }) => name,
  check(options, checker) {
    for (const [name, formula] of Object.entries(options.with ?? {})) checker.formula(['with', name], formula);
    checker.assignments(['returns'], options.returns ?? {}, 'from elsewhere');
  },
  async run({ name, with: given = {}, returns = {} }, context) {
    const passed = Object.entries(given).map(([key, formula]): [string, Value] => [
      bareName(key),
      context.evaluate(formula),
    ]);
    const id = typeof context.kept === 'string' ? context.kept : context.newRunId();
    await context.keep(id);
    const variables = await context.runWorkflow({ name, passed, id });
    const read = (variable: string): Value => {
      const value = variables.get(variable.toLowerCase());
      if (!value) throw new Failure(`"${name}" has no variable "${variable}".`, suggest(variable, variables.keys()));
      return value;
    };
    return {
      outputs: [['child_run', { type: 'string', text: id }]],
      returned: Object.entries(returns).map(([key, formula]) => [key, context.evaluate(formula, read)]),
    };
  },
});
