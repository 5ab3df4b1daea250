import { ports } from '../definition/fields.ts';
import { withFields } from '../relation.ts';
import { compute } from '../rows/compute.ts';
import { defineStep } from '../step.ts';

export const expressionStep = defineStep({
  kind: 'expression',
  summary: 'Adds or replaces columns, and passes the others on. Variable ports keep their value from row to row.',
  options: ports,
  example: { Country: 'UPPER(BillingCountry)', so_far: { variable: 'so_far + Total' }, RunningTotal: 'so_far' },
  inputs: [1, 1],
  async build(columns, step) {
    const { relation, fields } = await compute(step, step.input, columns);
    return { ...relation, fields: withFields(relation.fields, fields) };
  },
});
