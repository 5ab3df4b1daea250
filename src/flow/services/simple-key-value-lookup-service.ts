import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { defineService } from '../processor.ts';
import { type Lookup, lookupRole } from '../records/records.ts';

export const simpleKeyValueLookupService = defineService({
  kind: 'simple_key_value_lookup_service',
  nifi: ['SimpleKeyValueLookupService'],
  summary: 'Looks keys up in a list that the flow itself holds.',
  example: { properties: { FR: 'France', DE: 'Germany' } },
  role: lookupRole,
  options: z.strictObject({
    properties: z.record(z.string(), text).meta({ description: 'Keys, each with its value.' }),
  }),
  create({ properties }): Lookup {
    const values = new Map(Object.entries(properties));
    return { find: () => values };
  },
});
