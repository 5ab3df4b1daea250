import { formula } from '../definition/fields.ts';
import { test } from '../rows/compute.ts';
import { defineStep } from '../step.ts';

export const filterStep = defineStep({
  kind: 'filter',
  summary: 'Keeps the rows for which a condition is true.',
  options: formula.refine(({ text }) => text !== 'NULL', 'Write a condition, such as Total > 0.'),
  example: 'Total >= $$min_total',
  inputs: [1, 1],
  async build(condition, step) {
    const { relation, tests } = await test(step, step.input, [condition]);
    return step.where(relation, tests[0] as string);
  },
});
