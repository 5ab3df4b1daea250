import * as z from 'zod';
import { defineService } from '../processor.ts';
import { type RecordReader, readerRole } from '../records/records.ts';
import { checkSchema, schemaFields, schemaFinder, schemaServices } from '../records/schema-access.ts';

export const avroReader = defineService({
  kind: 'avro_reader',
  nifi: ['AvroReader'],
  summary: 'Reads an Avro file as records. Given a schema, it also reads records that have no container.',
  example: {},
  role: readerRole,
  options: z.strictObject(schemaFields('embedded-avro-schema')),
  services: schemaServices,
  check: checkSchema,
  async create(options, context): Promise<RecordReader> {
    const { readAvro } = await import('../records/avro/container.ts');
    return {
      open: async (item, schema) => readAvro(item.content, schema),
      schemaFor: await schemaFinder(options, context),
      formats: {},
    };
  },
});
