import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { formula } from '../definition/fields.ts';
import { extended } from '../relation.ts';
import { compute } from '../rows/compute.ts';
import { defineStep } from '../step.ts';

const longForm = z.strictObject({
  value: formula.meta({ description: 'Gives DD_INSERT, DD_UPDATE, DD_DELETE or DD_REJECT. Any other value inserts.' }),
  forward_rejected: flag
    .optional()
    .meta({ description: 'False filters DD_REJECT rows out, and keeps them from the reject file.' }),
});

export const updateStrategyStep = defineStep({
  kind: 'update_strategy',
  summary: 'Marks each row to be inserted, updated or deleted by its target, or rejects it.',
  options: z.union([formula.transform((value): z.output<typeof longForm> => ({ value })), longForm]),
  example: 'IIF(ISNULL(customer_key), DD_INSERT, DD_UPDATE)',
  inputs: [1, 1],
  async build({ value, forward_rejected = true }, step) {
    const input = step.input;
    const { relation, fields } = await compute(step, input, [
      { name: 'update strategy', formula: value, type: { type: 'integer' } },
    ]);
    const chosen = fields[0]?.id;
    const [rowType, id] = [step.pipeline.name(), step.pipeline.name()];
    const marked = extended({ ...relation, rowType }, [
      `CASE WHEN ${chosen} IN (1, 2) THEN ${chosen} ELSE 0 END AS ${rowType}`,
      `CASE WHEN ${chosen} = 3 THEN 'The update strategy gave DD_REJECT.' END AS ${id}`,
    ]);
    if (!forward_rejected) return step.where(marked, `${id} IS NULL`);
    return {
      ...marked,
      errors: [...marked.errors, { step: step.name, id, kind: 'intended' as const, fields: relation.fields }],
    };
  },
});
