import * as z from 'zod';
import { stack } from '../stacking.ts';
import { defineStep, findField } from '../step.ts';

export const unionStep = defineStep({
  kind: 'union',
  summary: 'Gives the rows of each input in turn, with columns matched by name. Duplicates are kept.',
  options: z.union([
    z.union([z.null(), z.literal(true), z.literal('all')]).transform(() => ({ missing: 'error' })),
    z.strictObject({
      missing: z
        .enum(['error', 'empty'])
        .default('error')
        .meta({ description: 'A column that only some inputs have is an error, or is NULL in the others.' }),
    }),
  ]),
  example: {},
  inputs: [1, Infinity],
  async build({ missing }, step) {
    const result = await stack(step.inputs, step);
    for (const [index, input] of missing === 'error' ? step.inputs.entries() : []) {
      const lacking = result.fields.find(({ name }) => !input.isOpen && !findField(input, name));
      if (!lacking) continue;
      const fix = 'Give the inputs the same columns with "select", or set "missing: empty".';
      step.problem(
        '',
        `"${step.plan.from[index]?.alias}" has no column "${lacking.name}", which another input has.`,
        fix,
      );
    }
    return result;
  },
});
