import { withFields } from '../relation.ts';
import { numbered, sequenceOptions } from '../sequences.ts';
import { defineStep } from '../step.ts';

export const sequenceStep = defineStep({
  kind: 'sequence',
  summary: 'Numbers the rows in their order, going on from the last run. No number is given twice.',
  options: sequenceOptions,
  example: { column: 'customer_key', start: 1000 },
  inputs: [1, 1],
  async build(options, step) {
    const { relation, field } = await numbered(options, step.input, step);
    return { ...relation, fields: withFields(relation.fields, [field]) };
  },
});
