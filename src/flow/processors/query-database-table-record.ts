import { defineProcessor } from '../processor.ts';
import { recordWriter, writerRole } from '../records/records.ts';
import { poolConnections, tableOptions } from '../sql/options.ts';

export const queryDatabaseTableRecord = defineProcessor({
  kind: 'query_database_table_record',
  nifi: ['QueryDatabaseTableRecord'],
  summary: "Gives the rows of a table that are new since its last run, in a record writer's format.",
  example: {
    database_connection_pooling_service: 'shop',
    table_name: 'orders',
    maximum_value_columns: 'updated_at',
    record_writer: 'json',
  },
  options: tableOptions.extend({ record_writer: recordWriter }),
  connections: poolConnections,
  services: { record_writer: writerRole },
  input: 'none',
  relationships: ['success'],
  isSerial: true,
  async create(options, context) {
    const output = { writer: await context.service(writerRole, options.record_writer), logicalTypes: true };
    return (await import('../sql/query-table.ts')).tableQuerier(options, output, context);
  },
});
