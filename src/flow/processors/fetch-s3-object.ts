import { posix } from 'node:path';
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { StorageFailure } from '../../connectors/storage/storage.ts';
import { expression, expressionOf } from '../expressions.ts';
import { parseDataSize } from '../fields.ts';
import { defineS3Processor, keyOf, objectKey, openBuckets, s3Fields, unquoted } from '../remote/s3.ts';

const size = expressionOf((written) => {
  const bytes = parseDataSize(written);
  if (bytes === undefined) throw new Failure(`"${written}" is not a size.`, 'Write it as 512 B or 10 KB.');
  return bytes;
});

export const fetchS3Object = defineS3Processor({
  kind: 'fetch_s3_object',
  nifi: ['FetchS3Object'],
  summary: "Replaces each item's content with an object's.",
  options: z.strictObject({
    ...s3Fields,
    object_key: objectKey.meta({ description: 'The whole key, as list_s3 gives it.' }),
    version: expression.optional().meta({ description: 'By default the latest.' }),
    range_start: size.optional().meta({ description: 'How much to leave out at the start.' }),
    range_length: size.optional().meta({ description: 'How much to take at most.' }),
  }),
  example: { bucket: '${s3.bucket}' },
  relationships: ['success', 'failure'],
  batchSize: 20,
  async create(options, context) {
    const buckets = await openBuckets(options, context);
    return {
      async each(item, step) {
        const [bucket, key] = [buckets.of(item), keyOf(options.object_key, item)];
        const [start = 0, length] = [options.range_start?.(item), options.range_length?.(item)];
        if (length === 0) throw new Failure('The range is empty.', 'Make "range_length" at least 1 B.');
        const Range = start > 0 || length ? `bytes=${start}-${length ? start + length - 1 : ''}` : undefined;
        try {
          const { head, body } = await bucket.get(key, {
            VersionId: options.version?.evaluate(item) || undefined,
            Range,
          });
          const attributes = {
            // Whoever wrote the object chose these, so they may add attributes but replace none.
            ...Object.fromEntries(Object.entries(head.Metadata ?? {}).filter(([name]) => item.get(name) === undefined)),
            filename: posix.basename(key),
            path: key.includes('/') ? posix.dirname(key) : undefined,
            'absolute.path': key,
            'mime.type': head.ContentType,
            's3.bucket': bucket.name,
            's3.key': key,
            's3.etag': unquoted(head.ETag),
            's3.version': head.VersionId,
          };
          const fetched = item.with(attributes, await step.write(body));
          step.record('FETCH', fetched, bucket.urlOf(key));
          step.send(fetched, 'success');
        } catch (error) {
          if (!(error instanceof StorageFailure) || !error.answer) throw error;
          step.fail(
            item.with({ 's3.statusCode': String(error.answer.status), 's3.errorCode': error.answer.code }),
            error.message,
          );
        }
      },
      close: buckets.close,
    };
  },
});
