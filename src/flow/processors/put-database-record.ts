import type * as z from 'zod';
import { choice, unneeded } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { path } from '../records/path.ts';
import { readerRole, recordReader } from '../records/records.ts';
import { pool, poolConnections, rollbackOnFailure, targetOptions } from '../sql/options.ts';

const options = targetOptions.extend({
  record_reader: recordReader,
  database_connection_pooling_service: pool,
  statement_type: choice([
    'INSERT',
    'UPDATE',
    'UPSERT',
    'INSERT_IGNORE',
    'DELETE',
    'Use statement.type Attribute',
    'Use Record Path',
  ]).meta({ description: 'What is done with each record. All but the inserts find their row by its key.' }),
  statement_type_record_path: path.optional().meta({ description: "Where each record's statement type is." }),
  data_record_path: path.optional().meta({ description: 'The part of each record that is stored. By default all.' }),
  rollback_on_failure: rollbackOnFailure,
  maximum_batch_size: unneeded,
  database_type: unneeded,
});

export type PutRecordOptions = z.output<typeof options>;

export const putDatabaseRecord = defineProcessor({
  kind: 'put_database_record',
  nifi: ['PutDatabaseRecord'],
  summary: "Writes an item's records to a table, all or none.",
  example: {
    record_reader: 'csv',
    database_connection_pooling_service: 'shop',
    statement_type: 'UPSERT',
    table_name: 'orders',
  },
  options,
  connections: poolConnections,
  services: { record_reader: readerRole },
  aliases: { catalog_name: 'database_name' },
  relationships: ['success', 'retry', 'failure'],
  failures: ['failure', 'retry'],
  effects: true,
  check({ statement_type, statement_type_record_path }, checker) {
    if (statement_type === 'Use Record Path' && !statement_type_record_path)
      checker.error(['statement_type'], 'No path is given.', 'Add "statement_type_record_path".');
  },
  async create(settings, context) {
    const { recordPutter, tableSink } = await import('../sql/put-records.ts');
    const { refuser } = await import('../sql/target.ts');
    const sink = tableSink(settings, context);
    const refuse = refuser(settings.rollback_on_failure, context, (message) => ({
      'putdatabaserecord.error': message,
    }));
    return { ...(await recordPutter(settings.record_reader, sink, refuse, context)), close: sink.close };
  },
});
