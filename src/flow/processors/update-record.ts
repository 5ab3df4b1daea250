import * as z from 'zod';
import { recordPath } from '../../language/nifi/record-path/index.ts';
import { checkOption, expression } from '../expressions.ts';
import { choice } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { recordOptions, recordServices } from '../records/records.ts';

const options = recordOptions.extend({
  replacement_value_strategy: choice(['literal-value', 'record-path-value'])
    .prefault('literal-value')
    .meta({ description: 'Whether each value is text, or a RecordPath.' }),
  properties: z.record(z.string(), expression).meta({
    description:
      'RecordPaths, each with its value. Text sees `field.name`, `field.value`, `field.type` and `record.index`.',
  }),
});

export type UpdateOptions = z.output<typeof options>;

export const updateRecord = defineProcessor({
  kind: 'update_record',
  nifi: ['UpdateRecord'],
  summary: 'Sets fields of every record, in the order given.',
  example: { record_reader: 'csv', record_writer: 'json', properties: { '/country': '${field.value:toUpper()}' } },
  options,
  services: recordServices,
  relationships: ['success', 'failure'],
  check({ properties, replacement_value_strategy: strategy }, checker) {
    for (const [target, { constant }] of Object.entries(properties)) {
      const paths = strategy === 'record-path-value' && constant !== undefined ? [target, constant] : [target];
      for (const path of paths) checkOption(checker, ['properties', target], () => recordPath(path));
    }
  },
  create: async (settings, context) => (await import('../records/update.ts')).recordUpdater(settings, context),
});
