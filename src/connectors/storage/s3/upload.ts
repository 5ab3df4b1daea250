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
import { type Chunks, type Draft, inPieces, overlapped } from '../storage.ts';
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
/** An object has 10,000 parts at most, so their size doubles after each run of this many. */
const PARTS_OF_ONE_SIZE = 1000;
const ABORT_MS = 5000;

function condition(over: string | null | undefined): { IfMatch?: string; IfNoneMatch?: string } {
  return over === null ? { IfNoneMatch: '*' } : { IfMatch: over };
}

const md5 = (bytes: Buffer): string => createHash('md5').update(bytes).digest('hex');
const bare = (tag = ''): string => tag.replaceAll('"', '');

/**
 * The SDK asks again when an answer is lost, and is then refused because of the very object that it wrote. Taken for
 * another writer's, that object would have the rows added to it a second time. Its ETag tells, unless it is encrypted.
 */
async function publishing(
  bucket: Bucket,
  key: string,
  ownTag: () => string,
  send: () => Promise<Uploaded>,
): Promise<Uploaded> {
  try {
    return await send();
  } catch (error) {
    if (!(error instanceof S3ServiceException)) throw error;
    const { attempts = 1, httpStatusCode = 0 } = error.$metadata;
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
  const pieces = inPieces(chunks, () => PART_BYTES * 2 ** Math.floor(count / PARTS_OF_ONE_SIZE));
  const first: Buffer = (await pieces.next()).value ?? Buffer.alloc(0);
  if (first.length < PART_BYTES) {
    return {
      publish(over) {
        const command = new PutObjectCommand({ ...object, ...options, ...condition(over), Body: first });
        return bucket.ask('write', Key, (sending) =>
          publishing(
            bucket,
            Key,
            () => md5(first),
            () => client.send(command, sending),
          ),
        );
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
    const command = new UploadPartCommand({ ...upload, PartNumber, Body });
    return { PartNumber, ETag: (await bucket.ask('write', Key, (sending) => client.send(command, sending))).ETag };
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
      const command = new CompleteMultipartUploadCommand({ ...upload, ...condition(over), MultipartUpload: { Parts } });
      const ownTag = () => `${md5(Buffer.from(Parts.map(({ ETag }) => bare(ETag)).join(''), 'hex'))}-${Parts.length}`;
      return bucket.ask('write', Key, (sending) =>
        publishing(bucket, Key, ownTag, () => client.send(command, sending)),
      );
    },
    discard,
  };
}
