import * as z from 'zod';
import { writeJson } from '../../language/nifi/json/value.ts';
import { defineService } from '../processor.ts';
import { type RecordSink, sinkRole } from '../records/records.ts';

export const loggingRecordSink = defineService({
  kind: 'logging_record_sink',
  nifi: ['LoggingRecordSink'],
  summary: 'Logs each record that put_record gives it, as a line of JSON.',
  example: {},
  role: sinkRole,
  options: z.strictObject({}),
  async create(_, context): Promise<RecordSink> {
    const { objectsOf } = await import('../records/objects.ts');
    return {
      async put(records) {
        for await (const batch of objectsOf(records)) for (const record of batch) context.log(writeJson(record));
        return 'the log';
      },
    };
  },
});
