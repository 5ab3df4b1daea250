import type * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { charset } from '../charset.ts';
import { choice } from '../fields.ts';
import { defineService } from '../processor.ts';
import { csvDialect, unescaped } from '../records/csv-options.ts';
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

const options = csvDialect.extend({
  ...schemaFields('inherit-record-schema'),
  schema_write_strategy: schemaWriteStrategy.prefault('no-schema'),
  ...dateFields,
  include_header_line: flag.default(true).meta({ description: 'Whether the first line names the fields.' }),
  quote_mode: choice(['MINIMAL', 'ALL', 'NON_NUMERIC', 'NONE'], {
    'Quote Minimal': 'MINIMAL',
    'Quote All Values': 'ALL',
    'Quote Non-Numeric Values': 'NON_NUMERIC',
    'Do Not Quote Values': 'NONE',
  })
    .prefault('MINIMAL')
    .meta({ description: 'Which values are quoted. With NONE, a value that holds a separator fails.' }),
  record_separator: text
    .transform(unescaped)
    .refine(Boolean, 'It cannot be empty.')
    .prefault('\\n')
    .meta({ description: 'What ends each record.' }),
  include_trailing_delimiter: flag.default(false).meta({ description: 'Whether a separator follows the last value.' }),
  character_set: charset,
});

export type CsvWriterOptions = z.output<typeof options>;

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
