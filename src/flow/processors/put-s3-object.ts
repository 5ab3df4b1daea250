import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { Bucket } from '../../connectors/storage/s3/bucket.ts';
import type { Uploaded } from '../../connectors/storage/s3/upload.ts';
import { reasonOf } from '../../connectors/storage/storage.ts';
import { expression } from '../expressions.ts';
import { choice, dataSize } from '../fields.ts';
import type { Item } from '../item.ts';
import { defineS3Processor, keyOf, objectKey, openBuckets, s3Fields, unquoted } from '../remote/s3.ts';

const CLASSES = [
  'STANDARD',
  'REDUCED_REDUNDANCY',
  'STANDARD_IA',
  'ONEZONE_IA',
  'INTELLIGENT_TIERING',
  'GLACIER',
  'GLACIER_IR',
  'DEEP_ARCHIVE',
] as const;
const UNUSED = { description: 'Accepted, and not needed: anything over 8 MB is sent in parts.' };

async function digest(chunks: AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}

/** The object, if an attempt that was cut off has written it already. */
async function alreadyThere(bucket: Bucket, key: string, item: Item): Promise<Uploaded | undefined> {
  const object = await bucket
    .stat(key)
    .catch((error) => (reasonOf(error) === 'denied' ? undefined : Promise.reject(error)));
  const isSame =
    object?.size === item.size && (await digest(bucket.read(object))) === (await digest(item.content.stream()));
  return isSame ? { ETag: object.version, VersionId: object.versionId } : undefined;
}

/** A header holds only ASCII. S3 decodes the encoded words of RFC 2047. */
const headerValue = (value: string): string =>
  /^[ -~]*$/.test(value) ? value : `=?UTF-8?B?${Buffer.from(value).toString('base64')}?=`;

export const putS3Object = defineS3Processor({
  kind: 'put_s3_object',
  nifi: ['PutS3Object'],
  summary:
    'Writes each item as an object, replacing any of that key. It appears whole, and a crash does not write it twice.',
  options: z.strictObject({
    ...s3Fields,
    object_key: objectKey.meta({ description: "The key, inside the connection's folder if it has one." }),
    content_type: expression.prefault('${mime.type}').meta({ description: 'The Content-Type of the object.' }),
    storage_class: choice(CLASSES, { StandardInfrequentAccess: 'STANDARD_IA', OneZoneInfrequentAccess: 'ONEZONE_IA' })
      .optional()
      .meta({ description: 'Default STANDARD.' }),
    server_side_encryption: choice(['None', 'AES256'])
      .prefault('None')
      .meta({ description: 'None leaves it to the bucket.' }),
    multipart_threshold: dataSize.optional().meta(UNUSED),
    multipart_part_size: dataSize.optional().meta(UNUSED),
    properties: z.record(z.string(), expression).default({}).meta({ description: "The object's user metadata." }),
  }),
  example: { bucket: 'archive', object_key: 'orders/${filename}' },
  relationships: ['success', 'failure'],
  effects: true,
  async create(options, context) {
    const buckets = await openBuckets(options, context);
    async function put(bucket: Bucket, key: string, item: Item): Promise<Uploaded> {
      const metadata = Object.entries(options.properties).map(([name, value]) => [
        name,
        headerValue(value.evaluate(item)),
      ]);
      const draft = await bucket.stage(key, item.content.stream(), {
        ContentType: options.content_type.evaluate(item) || undefined,
        StorageClass: options.storage_class,
        ServerSideEncryption: options.server_side_encryption === 'None' ? undefined : options.server_side_encryption,
        Metadata: Object.fromEntries(metadata),
      });
      return draft.publish().catch(async (error: unknown) => {
        await draft.discard();
        throw error;
      });
    }
    return {
      async each(item, step) {
        const bucket = buckets.of(item);
        // The key may hold the time or a random number, and a second attempt must use that of the first.
        const begun = step.state.get<string>(item.uuid);
        const key = begun ?? buckets.folder + keyOf(options.object_key, item);
        if (!begun) step.checkpoint(item.uuid, key);
        try {
          const { ETag, VersionId } =
            (begun && (await alreadyThere(bucket, key, item))) || (await put(bucket, key, item));
          const sent = item.with({
            's3.bucket': bucket.name,
            's3.key': key,
            's3.etag': unquoted(ETag),
            's3.version': VersionId,
          });
          step.state.delete(item.uuid);
          step.record('SEND', sent, bucket.urlOf(key));
          step.send(sent, 'success');
        } catch (error) {
          if (reasonOf(error) && reasonOf(error) !== 'unreachable') step.checkpoint(item.uuid, undefined);
          throw error;
        }
      },
      close: buckets.close,
    };
  },
});
