import * as z from 'zod';
import { renamings } from '../definition/fields.ts';
import type { Relation } from '../relation.ts';
import { defineStep, type Step } from '../step.ts';
import { selected } from './select.ts';

/** What the two ends of a mapplet share: with a list of columns they keep only those. */
export const mappletEnd = {
  options: z.union([z.null().transform(() => []), renamings]),
  reads: (columns: z.output<typeof renamings>) => (columns.length > 0 ? ('named' as const) : undefined),
  build: async (columns: z.output<typeof renamings>, step: Step): Promise<Relation> =>
    columns.length > 0 ? { ...step.input, fields: selected(columns, step.input, step), isOpen: false } : step.input,
};

export const inputStep = defineStep({
  ...mappletEnd,
  kind: 'input',
  summary: 'In a mapplet: the rows that the mapping gives it. With a list of columns, only those.',
  example: ['first_name', 'last_name'],
  inputs: [0, 0],
});
