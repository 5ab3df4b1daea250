import * as z from 'zod';
import { sourceFields } from '../sources/options.ts';
import { readSource } from '../sources/read.ts';
import { defineStep } from '../step.ts';

export const sourceStep = defineStep({
  kind: 'source',
  summary: 'Reads files, a table or a query, once however many steps take its rows.',
  options: z.strictObject(sourceFields),
  example: { connection: 'shop', table: 'orders', where: 'placed_at >= $$since' },
  inputs: [0, 0],
  reads: ({ distinct }) => (distinct ? 'all' : undefined),
  naming: ({ order_by = [] }) => order_by,
  async build(options, step) {
    const { relation, read } = await readSource(options, step);
    step.pipeline.counts.read += read;
    // Its post_sql may commit after the targets, and must then find the rows that they got.
    if (options.post_sql) await step.pipeline.watch(step.name, relation, 'post_sql');
    return relation;
  },
});
