import { flag } from '../../definition/fields.ts';
import { defineService } from '../processor.ts';
import { csvWriting } from '../records/csv-options.ts';
import { type RecordWriter, writerRole } from '../records/records.ts';
import {
  checkSchema,
  dateFields,
  schemaDescriber,
  schemaFields,
  schemaFinder,
  schemaServices,
  schemaWriteStrategy,
} from '../records/schema-access.ts';

const options = csvWriting.extend({
  ...schemaFields('inherit-record-schema'),
  schema_write_strategy: schemaWriteStrategy.prefault('no-schema'),
  ...dateFields,
  include_header_line: flag.default(true).meta({ description: 'Whether the first line names the fields.' }),
});

export const csvRecordSetWriter = defineService({
  kind: 'csv_record_set_writer',
  nifi: ['CSVRecordSetWriter'],
  summary: 'Writes records as CSV. A nested value is written as its JSON.',
  example: { quote_mode: 'ALL' },
  role: writerRole,
  options,
  services: schemaServices,
  check: checkSchema,
  async create(settings, context): Promise<RecordWriter> {
    const { encodeCsvRecords } = await import('../records/csv-write.ts');
    const { withPatterns } = await import('../records/inferred.ts');
    return {
      encode: (records) => encodeCsvRecords(withPatterns(records, settings), settings),
      schemaFor: await schemaFinder(settings, context),
      mimeType: 'text/csv',
      describe: schemaDescriber(settings),
    };
  },
});
