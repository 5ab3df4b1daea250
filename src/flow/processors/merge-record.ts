import type * as z from 'zod';
import { dataSize, whole } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { recordOptions, recordServices } from '../records/records.ts';
import { mergeFields } from './merge-content.ts';

const options = recordOptions.extend({
  ...mergeFields,
  minimum_number_of_records: whole.prefault(1).meta({ description: 'A bin with fewer records waits.' }),
  maximum_number_of_records: whole
    .prefault(1000)
    .meta({ description: 'A bin with this many leaves. No item is divided.' }),
  minimum_bin_size: dataSize.prefault(0).meta({ description: 'A smaller bin waits.' }),
  maximum_bin_size: dataSize.optional().meta({ description: 'A bin leaves before it would be larger.' }),
  maximum_number_of_bins: whole
    .optional()
    .meta({ description: 'The oldest bin leaves to make room. Default 10, and no limit for Defragment.' }),
});

export type MergeRecordOptions = z.output<typeof options>;

export const mergeRecord = defineProcessor({
  kind: 'merge_record',
  nifi: ['MergeRecord'],
  summary: 'Joins the records of items that have the same fields into one item.',
  example: { record_reader: 'json', record_writer: 'csv', minimum_number_of_records: 500, max_bin_age: '1m' },
  options,
  services: recordServices,
  relationships: ['merged', 'original', 'failure'],
  isSerial: true,
  check(given, checker) {
    if (given.minimum_number_of_records > given.maximum_number_of_records)
      checker.error(
        ['minimum_number_of_records'],
        'The minimum is above the maximum.',
        'Raise "maximum_number_of_records".',
      );
  },
  create: async (settings, context) => (await import('../records/merge.ts')).recordMerger(settings, context),
});
