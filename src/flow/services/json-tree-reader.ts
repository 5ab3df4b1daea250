import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { choice } from '../fields.ts';
import { defineService } from '../processor.ts';
import { type RecordReader, readerRole } from '../records/records.ts';
import { checkSchema, dateFields, schemaFields, schemaFinder, schemaServices } from '../records/schema-access.ts';

export const jsonTreeReader = defineService({
  kind: 'json_tree_reader',
  nifi: ['JsonTreeReader'],
  summary: 'Reads an array of JSON objects, one object, or a run of objects, as records.',
  example: { starting_field_name: 'results' },
  role: readerRole,
  options: z.strictObject({
    ...schemaFields('infer-schema'),
    ...dateFields,
    starting_field_strategy: choice(['ROOT_NODE', 'NESTED_FIELD'])
      .optional()
      .meta({ description: 'Where the records are. By default NESTED_FIELD if `starting_field_name` is set.' }),
    starting_field_name: text.optional().meta({
      description: 'The field that holds the records: the name of a list at any depth, or a path such as data.items.',
    }),
  }),
  services: schemaServices,
  check(options, checker) {
    checkSchema(options, checker);
    if (options.starting_field_strategy === 'NESTED_FIELD' && !options.starting_field_name)
      checker.error(['starting_field_strategy'], 'No field is named.', 'Add "starting_field_name".');
  },
  async create(options, context): Promise<RecordReader> {
    const { readJson } = await import('../records/json.ts');
    const field = options.starting_field_strategy === 'ROOT_NODE' ? undefined : options.starting_field_name;
    return {
      open: (item) => readJson(item, field),
      schemaFor: await schemaFinder(options, context),
      formats: options,
    };
  },
});
