import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { defineStep } from '../step.ts';

const longForm = z.strictObject({
  name: text.meta({ description: 'A mapping with "input" and "output" steps.' }),
  inputs: z
    .record(z.string(), text)
    .optional()
    .meta({ description: 'For each of its inputs, the step that feeds it.' }),
});

export type MappletOptions = z.output<typeof longForm>;

export const mappletStep = defineStep({
  kind: 'mapplet',
  summary: 'Uses the steps of another mapping here, named `step.inner`. Each use has its own state.',
  options: z.union([text.transform((name): MappletOptions => ({ name })), longForm]),
  example: 'mplt_clean_names',
  inputs: [0, Infinity],
  // Its steps take its place when the mapping is read.
  build: async () => undefined,
});
