import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { defineService } from '../processor.ts';
import { lookupRole } from '../records/records.ts';
import { commaList, pool, poolConnections } from '../sql/options.ts';

const options = z.strictObject({
  database_connection_pooling_service: pool,
  table_name: text.meta({ description: 'The table.' }),
  lookup_key_column: text.meta({ description: 'The column of keys.' }),
});
const example = { database_connection_pooling_service: 'shop', table_name: 'customers', lookup_key_column: 'id' };

export type TableLookupOptions = z.output<typeof options>;

export const databaseRecordLookupService = defineService({
  kind: 'database_record_lookup_service',
  nifi: ['DatabaseRecordLookupService'],
  summary: 'Looks a key up in a table, and gives its row as a record.',
  example,
  role: lookupRole,
  options: options.extend({
    lookup_value_columns: text.optional().meta({ description: 'Columns, with commas between them. By default all.' }),
  }),
  connections: poolConnections,
  create: async (settings, context) =>
    (await import('../sql/table-lookup.ts')).tableLookup(settings, commaList(settings.lookup_value_columns), context),
});

export const simpleDatabaseLookupService = defineService({
  kind: 'simple_database_lookup_service',
  nifi: ['SimpleDatabaseLookupService'],
  summary: 'Looks a key up in a table, and gives one value of its row.',
  example: { ...example, lookup_value_column: 'name' },
  role: lookupRole,
  options: options.extend({ lookup_value_column: text.meta({ description: 'The column of values.' }) }),
  connections: poolConnections,
  create: async (settings, context) =>
    (await import('../sql/table-lookup.ts')).tableLookup(settings, settings.lookup_value_column, context),
});
