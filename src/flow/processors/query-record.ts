import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';
import { recordOptions, recordServices } from '../records/records.ts';

export const queryRecord = defineProcessor({
  kind: 'query_record',
  nifi: ['QueryRecord'],
  summary: "Runs SELECTs over an item's records, which are the table FLOWFILE. Each result has a relationship.",
  example: {
    record_reader: 'csv',
    record_writer: 'json',
    properties: { large: 'SELECT * FROM FLOWFILE WHERE total > 100' },
  },
  options: recordOptions.extend({
    include_zero_record_flowfiles: flag
      .default(true)
      .meta({ description: 'Whether a result with no rows is an item.' }),
    properties: z
      .record(z.string(), expression)
      .meta({ description: "Relationships, each with its SELECT in DuckDB's SQL." }),
  }),
  services: recordServices,
  relationships: { of: ({ properties }) => [...Object.keys(properties), 'original', 'failure'] },
  check({ properties }, checker) {
    for (const name of ['original', 'failure'].filter((taken) => taken in properties))
      checker.error(['properties', name], `"${name}" is a relationship already.`, 'Give the query another name.');
  },
  create: async (options, context) => (await import('../records/query-worker.ts')).recordQuerier(options, context),
});
