// An object appears only when its one request, or the completion of its parts, has succeeded.
import { createHash } from 'node:crypto';
import {
  AbortMultipartUploadCommand,
  type CompletedPart,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  PutObjectCommand,
  type PutObjectCommandInput,
  S3ServiceException,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import { Failure } from '../../../common/failure.ts';
import { type Chunks, changedMeanwhile, type Draft, inPieces, overlapped } from '../storage.ts';
import type { Bucket } from './bucket.ts';

export type UploadOptions = Pick<
  PutObjectCommandInput,
  'ContentType' | 'StorageClass' | 'Metadata' | 'ServerSideEncryption' | 'CacheControl' | 'ContentDisposition'
>;

export interface Uploaded {
  ETag?: string;
  VersionId?: string;
}

const PART_BYTES = 8 << 20;
const PARTS_AT_ONCE = 3;
const [EQUAL_PARTS, PARTS_PER_DOUBLING] = [5000, 500];
const ABORT_MS = 5000;
const NOT_IMPLEMENTED = 501;

/** An object has 10,000 parts at most, so they must grow. That begins at 40 GB, since R2 takes only parts of one size. */
const partBytes = (sent: number): number =>
  PART_BYTES * 2 ** Math.max(0, Math.floor((sent - EQUAL_PARTS) / PARTS_PER_DOUBLING) + 1);

type Condition = { IfMatch?: string; IfNoneMatch?: string };

function condition(over: string | null | undefined): Condition {
  return over === null ? { IfNoneMatch: '*' } : { IfMatch: over };
}

const md5 = (bytes: Buffer, encoding: 'hex' | 'base64' = 'hex'): string =>
  createHash('md5').update(bytes).digest(encoding);
const bare = (tag = ''): string => tag.replaceAll('"', '');

/** A bucket with Object Lock refuses a body that has no checksum. No other is made to wait for one. */
async function checksummed<T>(
  bucket: Bucket,
  body: Buffer,
  send: (sum: { ContentMD5?: string }) => Promise<T>,
): Promise<T> {
  if (bucket.wantsChecksums) return send({ ContentMD5: md5(body, 'base64') });
  return send({}).catch((error: unknown) => {
    if (!(error instanceof S3ServiceException && /Content-MD5/i.test(error.message))) throw error;
    bucket.wantsChecksums = true;
    return checksummed(bucket, body, send);
  });
}

/**
 * The SDK asks again when an answer is lost, and is then refused because of the very object that it wrote. Taken for
 * another writer's, that object would have the rows added to it a second time. Its ETag tells, unless it is encrypted.
 */
async function publishing(
  bucket: Bucket,
  key: string,
  over: string | null | undefined,
  ownTag: () => string,
  send: (condition: Condition) => Promise<Uploaded>,
): Promise<Uploaded> {
  try {
    return await send(condition(over));
  } catch (error) {
    if (!(error instanceof S3ServiceException)) throw error;
    const { attempts = 1, httpStatusCode = 0 } = error.$metadata;
    // Some compatible services have no conditions. There, as over SFTP, the version is looked at just before.
    if (httpStatusCode === NOT_IMPLEMENTED && over !== undefined) {
      if (((await bucket.stat(key))?.version ?? null) !== over) throw changedMeanwhile(bucket.urlOf(key));
      return send({});
    }
    if (attempts === 1 || ![404, 409, 412].includes(httpStatusCode)) throw error;
    const found = await bucket.stat(key);
    if (bare(found?.version) === ownTag()) return { ETag: found?.version, VersionId: found?.versionId };
    throw new Failure(
      `${bucket.urlOf(key)} changed while a request to write it went unanswered, so it may have been written.`,
      'Look at it before you run again.',
    );
  }
}

export async function stageObject(
  bucket: Bucket,
  Key: string,
  chunks: Chunks,
  options: UploadOptions,
): Promise<Draft<Uploaded>> {
  const { client } = bucket;
  const object = { Bucket: bucket.name, Key };
  let count = 0;
  const pieces = inPieces(chunks, () => partBytes(count));
  const first: Buffer = (await pieces.next()).value ?? Buffer.alloc(0);
  if (first.length < PART_BYTES) {
    return {
      publish(over) {
        return bucket.ask('write', Key, (sending) => {
          const put = (more: object) =>
            client.send(new PutObjectCommand({ ...object, ...options, ...more, Body: first }), sending);
          const send = (condition: Condition) => checksummed(bucket, first, (sum) => put({ ...condition, ...sum }));
          return publishing(bucket, Key, over, () => md5(first), send);
        });
      },
      discard: async () => {},
    };
  }

  const start = new CreateMultipartUploadCommand({ ...object, ...options });
  const upload = {
    ...object,
    UploadId: (await bucket.ask('write', Key, (sending) => client.send(start, sending))).UploadId,
  };
  async function discard(): Promise<void> {
    // Parts that stay behind are never seen as an object, so the failure that led here is the one to report.
    const abortSignal = AbortSignal.timeout(ABORT_MS);
    await client.send(new AbortMultipartUploadCommand(upload), { abortSignal }).catch(() => {});
  }
  async function sendPart(Body: Buffer): Promise<CompletedPart> {
    const PartNumber = ++count;
    const { ETag } = await bucket.ask('write', Key, (sending) =>
      checksummed(bucket, Body, (sum) =>
        client.send(new UploadPartCommand({ ...upload, ...sum, PartNumber, Body }), sending),
      ),
    );
    return { PartNumber, ETag };
  }
  async function* allPieces(): AsyncGenerator<Buffer> {
    yield first;
    yield* pieces;
  }

  const Parts: CompletedPart[] = [];
  try {
    for await (const part of overlapped(allPieces(), PARTS_AT_ONCE, sendPart)) Parts.push(part);
  } catch (error) {
    await discard();
    throw error;
  }
  return {
    publish(over) {
      const complete = (condition: Condition) =>
        new CompleteMultipartUploadCommand({ ...upload, ...condition, MultipartUpload: { Parts } });
      const ownTag = () => `${md5(Buffer.from(Parts.map(({ ETag }) => bare(ETag)).join(''), 'hex'))}-${Parts.length}`;
      return bucket.ask('write', Key, (sending) =>
        publishing(bucket, Key, over, ownTag, (condition) => client.send(complete(condition), sending)),
      );
    },
    discard,
  };
}
