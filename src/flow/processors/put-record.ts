import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { defineProcessor } from '../processor.ts';
import { readerRole, recordReader, sinkRole } from '../records/records.ts';

export const putRecord = defineProcessor({
  kind: 'put_record',
  nifi: ['PutRecord'],
  summary: "Gives an item's records to a record sink.",
  example: { record_reader: 'csv', record_destination_service: 'orders' },
  options: z.strictObject({
    record_reader: recordReader,
    record_destination_service: text.meta({ description: 'The service that takes the records.' }),
  }),
  services: { record_reader: readerRole, record_destination_service: sinkRole },
  relationships: ['success', 'retry', 'failure'],
  failures: ['failure', 'retry'],
  effects: true,
  async create(options, context) {
    const { recordPutter } = await import('../sql/put-records.ts');
    const { refuser } = await import('../sql/target.ts');
    const sink = await context.service(sinkRole, options.record_destination_service);
    return recordPutter(options.record_reader, sink, refuser(false, context), context);
  },
});
