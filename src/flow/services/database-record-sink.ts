import { defineService } from '../processor.ts';
import { sinkRole } from '../records/records.ts';
import { pool, poolConnections, targetOptions } from '../sql/options.ts';

export const databaseRecordSink = defineService({
  kind: 'database_record_sink',
  nifi: ['DatabaseRecordSink'],
  summary: 'Inserts the records that put_record gives it into a table.',
  example: { database_connection_pooling_service: 'shop', table_name: 'orders' },
  role: sinkRole,
  options: targetOptions.omit({ update_keys: true }).extend({ database_connection_pooling_service: pool }),
  connections: poolConnections,
  create: async (options, context) =>
    (await import('../sql/put-records.ts')).tableSink({ ...options, statement_type: 'INSERT' }, context),
});
