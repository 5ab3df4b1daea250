import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { text } from '../../definition/fields.ts';
import { names } from '../definition/fields.ts';
import { type Field, orderSql, sortValues, UNREAD, withFields } from '../relation.ts';
import { defineStep } from '../step.ts';

const howMany = text
  .refine((written) => /^[1-9]\d*$|[${]/.test(written), 'Write a whole number, 1 or more.')
  .optional();

export const rankStep = defineStep({
  kind: 'rank',
  summary: 'Keeps the top or bottom rows of each group. Ties rank 1, 1, 3, and NULL comes last.',
  options: z
    .strictObject({
      top: howMany.meta({ description: 'How many rows with the greatest values to keep.' }),
      bottom: howMany.meta({ description: 'How many rows with the least values to keep.' }),
      of: text.meta({ description: 'The column to rank by.' }),
      by: names.default([]).meta({ description: 'The columns that make a group.' }),
      index: text.default('RANKINDEX').meta({ description: 'The column that gets the rank.' }),
    })
    .refine(({ top, bottom }) => (top === undefined) !== (bottom === undefined), 'Give either "top" or "bottom".'),
  example: { top: 3, of: 'Total', by: ['Country'] },
  inputs: [1, 1],
  async build({ top, bottom, of, by, index }, step) {
    const { pipeline } = step;
    const most = top ?? bottom ?? '';
    if (pipeline.live && !/^\d+$/.test(most))
      throw new Failure(`"${most}" is not a number of rows.`, 'Give a whole number.');
    const input = await step.settle(step.input);
    const groups = by.map((name) => step.field(input, name)).filter(({ id }) => id !== UNREAD);
    const terms = sortValues(step.field(input, of)).map((id) => ({ id, descending: top !== undefined }));
    const partition = groups.length > 0 ? `PARTITION BY ${groups.map((group) => group.id)}` : '';
    const window = `${partition} ORDER BY ${orderSql(terms)}`;
    const rank: Field = { name: index, id: pipeline.name(), type: { type: 'bigint' } };
    const from = `(SELECT *, rank() OVER (${window}) AS ${rank.id} FROM ${input.from}
      QUALIFY row_number() OVER (${window}, ${orderSql(input.order)}) <= ${most})`;
    const order = [...[...groups, rank].map((field) => ({ id: field.id })), ...input.order];
    const fields = withFields(input.fields, [rank]);
    return step.store({ ...input, from, fields, order, isInOrder: false, dropping: [step.name], table: undefined });
  },
});
