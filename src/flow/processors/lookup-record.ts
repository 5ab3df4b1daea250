import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { choice } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { path } from '../records/path.ts';
import { lookupRole, recordOptions, recordServices } from '../records/records.ts';

const options = recordOptions.extend({
  lookup_service: text.meta({ description: 'The service that is asked.' }),
  result_recordpath: path
    .optional()
    .meta({ description: 'Where the result is put. With none, records are only routed.' }),
  routing_strategy: choice(['route-to-success', 'route-to-matched-unmatched'], {
    "Route to 'matched' or 'unmatched'": 'route-to-matched-unmatched',
  })
    .prefault('route-to-success')
    .meta({ description: 'Whether records that were found are parted from the others.' }),
  record_result_contents: choice(['insert-entire-record', 'record-fields'], { 'Insert Record Fields': 'record-fields' })
    .prefault('insert-entire-record')
    .meta({ description: 'Whether a result that is a record is put there whole, or its fields are added there.' }),
  record_update_strategy: choice(['use-property', 'replace-existing-values'])
    .prefault('use-property')
    .meta({ description: 'With replace-existing-values, each value that a path selects is replaced by its result.' }),
  properties: z.record(z.string(), path).meta({ description: '`key`, with the RecordPath of the value to look up.' }),
});

export type LookupOptions = z.output<typeof options>;

export const lookupRecord = defineProcessor({
  kind: 'lookup_record',
  nifi: ['LookupRecord'],
  summary: 'Looks up a value of each record, and adds what it finds. A record that is not found stays as it was.',
  example: {
    record_reader: 'csv',
    record_writer: 'json',
    lookup_service: 'countries',
    result_recordpath: '/country',
    properties: { key: '/code' },
  },
  options,
  services: { ...recordServices, lookup_service: lookupRole },
  relationships: {
    of: ({ routing_strategy }) => [
      ...(routing_strategy === 'route-to-success' ? ['success'] : ['matched', 'unmatched']),
      'failure',
    ],
  },
  check({ properties, record_update_strategy }, checker) {
    if (record_update_strategy === 'use-property' && Object.keys(properties).length !== 1)
      checker.error(['properties'], 'A lookup takes one key.', 'Write it as key: /field.');
  },
  create: async (settings, context) => (await import('../records/lookup.ts')).recordLooker(settings, context),
});
