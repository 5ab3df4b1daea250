import * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { caseSensitive, formula, names, renamings, terms } from '../definition/fields.ts';
import { sourceFields } from '../sources/options.ts';

const dynamic = z.strictObject({
  values: z
    .record(z.string(), formula)
    .default({})
    .meta({ description: "The lookup's columns that a row sets, each with an expression." }),
  generate: text
    .optional()
    .meta({ description: "A lookup's column that gives each new row the next number after its greatest." }),
  insert_else_update: flag
    .optional()
    .meta({ description: 'True lets a row to insert update a cached row that differs.' }),
  update_else_insert: flag.optional().meta({ description: 'True lets a row to update be added if it is not cached.' }),
  old_values: flag.optional().meta({ description: 'True gives the values from before the change.' }),
  ignore_null: names.default([]).meta({ description: 'Columns that a NULL does not update.' }),
  ignore_in_comparison: names.default([]).meta({ description: 'Columns in which a difference alone is no change.' }),
  flag: text
    .default('NewLookupRow')
    .meta({ description: 'The column that gets 0 unchanged, 1 inserted or 2 updated.' }),
});

export const lookupOptions = z.strictObject({
  on: terms.meta({
    description: 'A column that both have, or "lookup_column = input_column" with = != < <= > >=; or a list.',
  }),
  case_sensitive: caseSensitive,
  returns: renamings
    .optional()
    .meta({ description: "The lookup's columns to add. By default all that are not compared." }),
  multiple: z
    .enum(['error', 'first', 'last', 'any', 'all'])
    .default('error')
    .meta({ description: 'What several matches give.' }),
  defaults: z
    .record(z.string(), formula)
    .default({})
    .meta({ description: 'Values for added columns in a row with no match.' }),
  arguments: names.optional().meta({ description: 'Makes it unconnected: expressions call :LKP.step(…) with these.' }),
  dynamic: z
    .union([z.literal(true).transform(() => dynamic.parse({})), dynamic])
    .optional()
    .meta({ description: 'Rows change the cache as they pass.' }),
  ...sourceFields,
});

export type LookupOptions = z.output<typeof lookupOptions>;
export type DynamicOptions = z.output<typeof dynamic>;
