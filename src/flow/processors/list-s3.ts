import * as z from 'zod';
import type { StoredObject } from '../../connectors/storage/s3/bucket.ts';
import { flag, text } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { period } from '../fields.ts';
import { Arrivals, listingStrategy } from '../remote/arrivals.ts';
import { defineS3Processor, openBuckets, s3Fields, unquoted } from '../remote/s3.ts';

const BATCH_SIZE = 1000;

export const listS3 = defineS3Processor({
  kind: 'list_s3',
  nifi: ['ListS3'],
  summary: 'Gives an empty item for each object that is new or has changed, whatever its time.',
  options: z.strictObject({
    ...s3Fields,
    prefix: expression.optional().meta({ description: 'Lists only the keys that start so.' }),
    delimiter: text.optional().meta({ description: 'Leaves out the keys that hold this after the prefix.' }),
    use_versions: flag.prefault(false).meta({ description: 'Lists every version of each object.' }),
    minimum_object_age: period.prefault('0 sec').meta({ description: 'Younger objects wait for a later listing.' }),
    maximum_object_age: period.optional().meta({ description: 'Older objects are left out.' }),
    listing_strategy: listingStrategy,
  }),
  example: { bucket: 'exports', prefix: 'orders/' },
  input: 'none',
  relationships: ['success'],
  isSerial: true,
  async create(options, context) {
    const { minimum_object_age: youngest, maximum_object_age: oldest = Number.POSITIVE_INFINITY } = options;
    const buckets = await openBuckets(options, context);
    const bucket = buckets.of();
    const arrivals = new Arrivals<StoredObject>({
      tracks: options.listing_strategy !== 'none',
      // An object appears whole.
      settle: 0,
      keyOf: ({ path, versionId = '' }) => `${bucket.urlOf(path)} ${versionId}`,
      async *list() {
        const prefix = buckets.folder + (options.prefix?.evaluate() ?? '');
        for await (const object of bucket[options.use_versions ? 'versions' : 'objects'](
          prefix,
          options.delimiter || undefined,
        )) {
          const age = Math.max(0, Date.now() - object.modified);
          const isFolder = object.size === 0 && object.path.endsWith('/');
          if (age >= youngest && age <= oldest && !isFolder) yield object;
        }
      },
    });
    const attributesOf = (object: StoredObject) => ({
      filename: object.path,
      's3.bucket': bucket.name,
      's3.etag': unquoted(object.version),
      's3.lastModified': String(object.modified),
      's3.length': String(object.size),
      's3.storeClass': object.storageClass,
      's3.version': object.versionId,
      's3.isLatest': String(object.isLatest ?? true),
    });
    return {
      poll: (step) =>
        arrivals.poll(step, Math.min(BATCH_SIZE, context.room()), (objects) => {
          for (const object of objects) step.send(step.create(undefined, attributesOf(object)), 'success');
        }),
      close: buckets.close,
    };
  },
});
