import { defineProcessor } from '../processor.ts';
import { avroWriter } from '../services/avro-record-set-writer.ts';
import { avroFields, poolConnections, queryOptions } from '../sql/options.ts';

export const executeSql = defineProcessor({
  kind: 'execute_sql',
  nifi: ['ExecuteSQL'],
  summary: 'Runs a query, for each item or on a schedule, and gives its rows as Avro.',
  example: { database_connection_pooling_service: 'shop', sql_query: 'SELECT * FROM orders WHERE id = ${order}' },
  options: queryOptions.extend(avroFields),
  connections: poolConnections,
  input: 'optional',
  relationships: ['success', 'failure'],
  effects: true,
  async create(options, context) {
    const output = {
      writer: await avroWriter(options.compression_format),
      logicalTypes: options.use_avro_logical_types,
    };
    return (await import('../sql/execute.ts')).sqlExecutor(options, output, context);
  },
});
