import type * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { defineProcessor } from '../processor.ts';
import { recordOptions, recordServices, writerRole } from '../records/records.ts';
import { checkSchema, schemaFields, schemaServices } from '../records/schema-access.ts';

const options = recordOptions.extend({
  record_writer_for_invalid_records: text.optional().meta({ description: 'By default `record_writer`.' }),
  ...schemaFields('reader-schema'),
  allow_extra_fields: flag
    .default(true)
    .meta({ description: 'Whether a record may have fields that the schema lacks.' }),
  strict_type_checking: flag
    .default(true)
    .meta({ description: 'Whether a value must have its type already, so that the JSON "5" is no number.' }),
  validation_details_attribute_name: text.optional().meta({ description: 'An attribute that says what was wrong.' }),
});

export type ValidateOptions = z.output<typeof options>;

export const validateRecord = defineProcessor({
  kind: 'validate_record',
  nifi: ['ValidateRecord'],
  summary: 'Parts the records that obey a schema from those that do not.',
  example: { record_reader: 'json', record_writer: 'json', schema_registry: 'schemas', schema_name: 'order' },
  options,
  services: { ...recordServices, ...schemaServices, record_writer_for_invalid_records: writerRole },
  relationships: ['valid', 'invalid', 'failure'],
  check: checkSchema,
  create: async (settings, context) => (await import('../records/validate.ts')).recordValidator(settings, context),
});
