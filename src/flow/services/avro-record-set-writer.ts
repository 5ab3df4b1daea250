import * as z from 'zod';
import { choice } from '../fields.ts';
import { defineService } from '../processor.ts';
import { type RecordWriter, writerRole } from '../records/records.ts';
import {
  checkSchema,
  schemaDescriber,
  schemaFields,
  schemaFinder,
  schemaServices,
  schemaWriteStrategy,
} from '../records/schema-access.ts';

export const avroCompression = choice(['NONE', 'DEFLATE', 'SNAPPY'])
  .prefault('NONE')
  .meta({ description: "How the Avro file's blocks are compressed." });

/** Without `compression` the records have no container. */
export async function avroWriter(compression: z.output<typeof avroCompression> | undefined): Promise<RecordWriter> {
  const { encodeAvro } = await import('../records/avro/container.ts');
  const codec = compression && ({ NONE: 'null', DEFLATE: 'deflate', SNAPPY: 'snappy' } as const)[compression];
  return {
    encode: (records) => encodeAvro(records, codec),
    schemaFor: () => undefined,
    mimeType: 'application/avro-binary',
  };
}

export const avroRecordSetWriter = defineService({
  kind: 'avro_record_set_writer',
  nifi: ['AvroRecordSetWriter'],
  summary: 'Writes records as Avro.',
  example: { compression_format: 'DEFLATE' },
  role: writerRole,
  options: z.strictObject({
    ...schemaFields('inherit-record-schema'),
    schema_write_strategy: schemaWriteStrategy.prefault('avro-embedded'),
    compression_format: avroCompression,
  }),
  services: schemaServices,
  check: checkSchema,
  create: async (options, context): Promise<RecordWriter> => ({
    ...(await avroWriter(options.schema_write_strategy === 'avro-embedded' ? options.compression_format : undefined)),
    schemaFor: await schemaFinder(options, context),
    describe: schemaDescriber(options),
  }),
});
