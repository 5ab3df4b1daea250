import { defineProcessor } from '../processor.ts';
import { recordWriter, writerRole } from '../records/records.ts';
import { poolConnections, queryOptions } from '../sql/options.ts';

export const executeSqlRecord = defineProcessor({
  kind: 'execute_sql_record',
  nifi: ['ExecuteSQLRecord'],
  summary: "Runs a query, for each item or on a schedule, and gives its rows in a record writer's format.",
  example: { database_connection_pooling_service: 'shop', sql_query: 'SELECT * FROM orders', record_writer: 'json' },
  options: queryOptions.extend({ record_writer: recordWriter }),
  connections: poolConnections,
  services: { record_writer: writerRole },
  input: 'optional',
  relationships: ['success', 'failure'],
  effects: true,
  async create(options, context) {
    const output = { writer: await context.service(writerRole, options.record_writer), logicalTypes: true };
    return (await import('../sql/execute.ts')).sqlExecutor(options, output, context);
  },
});
