import * as z from 'zod';
import { csvOptions } from '../../connectors/formats/csv/options.ts';
import { flag, text } from '../../definition/fields.ts';
import { defineService } from '../processor.ts';
import { csvDialect } from '../records/csv-options.ts';
import { lookupRole } from '../records/records.ts';

const options = z.strictObject({
  csv_file: text.meta({ description: 'The file, which has a header. It is read again when it changes.' }),
  lookup_key_column: text.meta({ description: 'The column of keys.' }),
  ignore_duplicates: flag.default(true).meta({ description: 'Whether the last row of a key wins, or two rows fail.' }),
  value_separator: csvDialect.shape.value_separator,
  character_set: csvOptions.shape.encoding,
});

export type CsvLookupOptions = z.output<typeof options>;

export const csvRecordLookupService = defineService({
  kind: 'csv_record_lookup_service',
  nifi: ['CSVRecordLookupService'],
  summary: "Looks a key up in a CSV file, and gives the row's other values as a record of text.",
  example: { csv_file: 'countries.csv', lookup_key_column: 'code' },
  role: lookupRole,
  options,
  create: async (settings, context) =>
    (await import('../records/file-lookup.ts')).fileLookup(settings, undefined, context),
});

export const simpleCsvFileLookupService = defineService({
  kind: 'simple_csv_file_lookup_service',
  nifi: ['SimpleCsvFileLookupService'],
  summary: 'Looks a key up in a CSV file, and gives one value of its row.',
  example: { csv_file: 'countries.csv', lookup_key_column: 'code', lookup_value_column: 'name' },
  role: lookupRole,
  options: options.extend({ lookup_value_column: text.meta({ description: 'The column of values.' }) }),
  create: async (settings, context) =>
    (await import('../records/file-lookup.ts')).fileLookup(settings, settings.lookup_value_column, context),
});
