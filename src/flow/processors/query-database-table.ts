import { defineProcessor } from '../processor.ts';
import { avroWriter } from '../services/avro-record-set-writer.ts';
import { avroFields, poolConnections, tableOptions } from '../sql/options.ts';

export const queryDatabaseTable = defineProcessor({
  kind: 'query_database_table',
  nifi: ['QueryDatabaseTable'],
  summary: 'Gives the rows of a table that are new since its last run, as Avro.',
  example: { database_connection_pooling_service: 'shop', table_name: 'orders', maximum_value_columns: 'id' },
  options: tableOptions.extend(avroFields),
  connections: poolConnections,
  input: 'none',
  relationships: ['success'],
  isSerial: true,
  async create(options, context) {
    const output = {
      writer: await avroWriter(options.compression_format),
      logicalTypes: options.use_avro_logical_types,
    };
    return (await import('../sql/query-table.ts')).tableQuerier(options, output, context);
  },
});
