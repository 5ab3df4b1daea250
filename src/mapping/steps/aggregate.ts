import * as z from 'zod';
import { names, ports } from '../definition/fields.ts';
import { aggregate } from '../rows/groups.ts';
import { defineStep } from '../step.ts';

export const aggregateStep = defineStep({
  kind: 'aggregate',
  summary: 'Gives one row for each group, in the order of the keys. No rows make no group.',
  options: z
    .strictObject({
      by: names.default([]).meta({ description: 'The columns that make a group. With none, all rows are one.' }),
      columns: ports
        .default([])
        .meta({ description: "Expressions. Outside an aggregate function, a column gives the group's last row." }),
    })
    .refine(({ by, columns }) => by.length + columns.length > 0, 'Give "by", "columns" or both.'),
  example: { by: ['Country'], columns: { Amount: 'SUM(Total)', Invoices: 'COUNT(*)' } },
  inputs: [1, 1],
  reads: () => 'named',
  build: ({ by, columns }, step) => aggregate(step, by, columns),
});
