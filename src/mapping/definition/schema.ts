import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { variableFields } from '../../definition/schemas.ts';
import { stepKinds } from '../steps/list.ts';
import { names } from './fields.ts';
import { settingFields } from './settings.ts';

const { description } = variableFields;

export const mappingFields = { description, ...settingFields };

export const stepFields = {
  description,
  from: names.meta({ description: 'The step, or steps, whose rows it takes.' }),
};

export const keepsField = z
  .enum(['last', 'max', 'min'])
  .meta({ description: 'A good run saves the final value, or the greater or lesser of that and the start value.' });

/** A mapping's file, for editors. */
export function mappingSchema(): z.ZodType {
  const { persistent: _, ...declared } = variableFields;
  const declarations = (shape: z.ZodRawShape) =>
    z.record(z.string(), z.union([text, z.null(), z.strictObject(shape).partial()]));
  const kinds = stepKinds.map(({ kind, options, summary, example }) => [
    kind,
    z.union([options]).meta({ description: summary, examples: [example] }),
  ]);
  const step = z.strictObject({ ...stepFields, ...Object.fromEntries(kinds) }).partial();
  return z
    .strictObject({
      ...mappingFields,
      parameters: declarations(declared),
      variables: declarations({ ...declared, keeps: keepsField }),
    })
    .partial()
    .extend({ mapping: text, steps: z.record(z.string(), step) });
}
