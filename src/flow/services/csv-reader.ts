import type * as z from 'zod';
import { csvOptions } from '../../connectors/formats/csv/options.ts';
import { flag, text } from '../../definition/fields.ts';
import { defineService } from '../processor.ts';
import { csvDialect } from '../records/csv-options.ts';
import { type RecordReader, readerRole } from '../records/records.ts';
import { checkSchema, dateFields, schemaFields, schemaFinder, schemaServices } from '../records/schema-access.ts';

const { encoding, header, header_row, subheader_rows, footer_rows, decimal } = csvOptions.shape;

const options = csvDialect.extend({
  ...schemaFields('infer-schema', 'csv-header-derived'),
  ...dateFields,
  treat_first_line_as_header: flag.optional().meta({
    description: "With a schema. By default the first line is a header if it names the schema's fields.",
  }),
  ignore_csv_header_column_names: flag
    .default(false)
    .meta({ description: "Whether the schema's fields are matched by position, and not by the header." }),
  comment_marker: text.optional().meta({ description: 'What starts a line that is not data.' }),
  trim_fields: flag.default(false).meta({ description: 'Whether spaces around values are removed.' }),
  keep_spelling: flag
    .default(false)
    .meta({ description: 'Whether values such as 1,50 and 31/01/2024 stay text, as in NiFi.' }),
  character_set: encoding,
  header,
  header_row,
  subheader_rows,
  footer_rows,
  decimal,
});

export type CsvReaderOptions = z.output<typeof options>;

export const csvReader = defineService({
  kind: 'csv_reader',
  nifi: ['CSVReader'],
  summary: 'Reads CSV as records. With no schema, types are decided from every row.',
  example: { value_separator: ';' },
  role: readerRole,
  options,
  services: schemaServices,
  check: checkSchema,
  async create(settings, context): Promise<RecordReader> {
    const { readCsv } = await import('../records/csv-read.ts');
    const { glanceAtCsv } = await import('../records/csv-glance.ts');
    const schemaFor = await schemaFinder(settings, context);
    return {
      open: (item, schema, purpose) => readCsv(item, settings, schema, purpose, context.log),
      schemaFor,
      glance: (item, purpose) => glanceAtCsv(item, settings, schemaFor(item), purpose),
      formats: settings,
      isUntyped: true,
    };
  },
});
