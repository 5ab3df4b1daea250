import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { choice } from '../fields.ts';
import { defineService } from '../processor.ts';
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

const SUPPRESS = { 'never-suppress': 'never', 'always-suppress': 'always', 'suppress-missing': 'missing' } as const;

export const jsonRecordSetWriter = defineService({
  kind: 'json_record_set_writer',
  nifi: ['JsonRecordSetWriter'],
  summary: 'Writes records as JSON. Numbers keep every digit.',
  example: { output_grouping: 'output-oneline' },
  role: writerRole,
  options: z.strictObject({
    ...schemaFields('inherit-record-schema'),
    schema_write_strategy: schemaWriteStrategy.prefault('no-schema'),
    ...dateFields,
    output_grouping: choice(['output-array', 'output-oneline'], {
      Array: 'output-array',
      'One Line Per Object': 'output-oneline',
    })
      .prefault('output-array')
      .meta({ description: 'One array, even of one record, or one object on each line.' }),
    suppress_null_values: choice(['never-suppress', 'always-suppress', 'suppress-missing'], {
      'Suppress Missing Values': 'suppress-missing',
    })
      .prefault('never-suppress')
      .meta({ description: 'Whether fields that are null, or that a record lacks, are left out.' }),
    pretty_print_json: flag.default(false).meta({ description: 'Whether it is indented.' }),
  }),
  services: schemaServices,
  check(options, checker) {
    checkSchema(options, checker);
    if (options.pretty_print_json && options.output_grouping === 'output-oneline')
      checker.error(['pretty_print_json'], 'Indented objects do not fit on one line each.', 'Remove one of the two.');
  },
  async create(options, context): Promise<RecordWriter> {
    const { encodeJson } = await import('../records/json.ts');
    const { withPatterns } = await import('../records/inferred.ts');
    const layout = {
      isArray: options.output_grouping === 'output-array',
      isPretty: options.pretty_print_json,
      suppress: SUPPRESS[options.suppress_null_values],
    };
    const { date_format, time_format, timestamp_format } = options;
    const isPlain =
      !layout.isPretty && layout.suppress === 'never' && !(date_format ?? time_format ?? timestamp_format);
    return {
      plainJson: isPlain ? (layout.isArray ? 'array' : 'lines') : undefined,
      encode: (records) => encodeJson(withPatterns(records, options), layout),
      schemaFor: await schemaFinder(options, context),
      mimeType: 'application/json',
      describe: schemaDescriber(options),
    };
  },
});
