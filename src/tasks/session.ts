import * as z from 'zod';
import { text } from '../definition/fields.ts';
import { assignments, bareName, expression, VARIABLE_NAME } from '../definition/language-fields.ts';
import { settingFields } from '../mapping/definition/settings.ts';
import { defineTask } from './task.ts';

const receiver = z
  .string()
  .refine(
    (name) => VARIABLE_NAME.test(bareName(name).replace(/^\$/, '')),
    'Name a parameter of the mapping, or one such as $InputFile1.',
  );

const longForm = z.lazy(() =>
  z.strictObject({
    mapping: text.meta({ description: 'A mapping of this project.' }),
    with: z
      .record(receiver, expression)
      .optional()
      .meta({ description: "Sets the mapping's parameters and variables, or session parameters, from expressions." }),
    returns: assignments
      .optional()
      .meta({ description: "Sets variables here from the mapping's, once it has succeeded." }),
    overrides: z
      .record(z.string(), z.unknown())
      // Their placeholders may name the mapping's parameters, so they are filled in with the mapping's own.
      .transform((steps) => ({ $verbatim: steps }))
      .optional()
      .meta({ description: 'For each step that is named, options that merge into its own.' }),
    parameter_file: text
      .optional()
      .meta({ description: 'Read if the run has no parameter file, or that one sets $PMMergeSessParamFile=TRUE.' }),
    ...z.object(settingFields).partial().shape,
  }),
);

export type SessionOptions = z.output<typeof longForm>;

export const sessionTask = defineTask({
  kind: 'session',
  isContained: true,
  summary: 'Runs a mapping. If it fails, its targets stay as they were.',
  options: z.union([text.transform((mapping): SessionOptions => ({ mapping })), longForm]),
  example: { mapping: 'm_totals', with: { min_total: '$$threshold' }, max_errors: 10 },
  movesData: true,
  isRepeatable: true,
  mapping: ({ mapping }) => mapping,
  check(options, checker) {
    for (const [name, formula] of Object.entries(options.with ?? {})) checker.formula(['with', name], formula);
    checker.assignments(['returns'], options.returns ?? {}, 'from elsewhere');
  },
  movements: async (options, where) => (await import('./session-movements.ts')).sessionMovements(options, where),
  run: async (options, context) => (await import('./session-run.ts')).runSession(options, context),
});
