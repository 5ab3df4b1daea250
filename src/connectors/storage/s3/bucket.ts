import type { Readable } from 'node:stream';
import {
  AbortMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  type GetObjectCommandInput,
  type GetObjectCommandOutput,
  HeadObjectCommand,
  ListMultipartUploadsCommand,
  ListObjectsV2Command,
  ListObjectVersionsCommand,
  type ObjectVersion,
  type S3Client,
} from '@aws-sdk/client-s3';
import { type Chunks, type Draft, inFolder, type Storage, type StoredFile, unlessMissing } from '../storage.ts';
import { explain } from './client.ts';
import { stageObject, type Uploaded, type UploadOptions } from './upload.ts';

export interface StoredObject extends StoredFile {
  storageClass?: string;
  versionId?: string;
  isLatest?: boolean;
}

function storedObject(object: Omit<ObjectVersion, 'StorageClass'> & { StorageClass?: string }): StoredObject {
  return {
    path: object.Key ?? '',
    size: object.Size ?? 0,
    modified: object.LastModified?.getTime() ?? 0,
    version: object.ETag ?? '',
    storageClass: object.StorageClass,
    versionId: object.VersionId,
    isLatest: object.IsLatest,
  };
}

export class Bucket implements Storage<StoredObject> {
  wantsChecksums = false;

  constructor(
    readonly client: S3Client,
    readonly name: string,
    private readonly signal: AbortSignal,
  ) {}

  urlOf(key: string): string {
    return `s3://${this.name}/${key}`;
  }

  /** Sends a request that can be cancelled, and explains its failure. */
  async ask<T>(doing: string, key: string, send: (options: { abortSignal: AbortSignal }) => Promise<T>): Promise<T> {
    try {
      return await send({ abortSignal: this.signal });
    } catch (error) {
      this.signal.throwIfAborted();
      throw explain(error, doing, this.urlOf(key));
    }
  }

  async *list(folder: string, enters?: (folder: string) => boolean): AsyncGenerator<StoredObject> {
    const prefix = inFolder(folder, '');
    for await (const object of this.objects(prefix, enters ? undefined : '/')) {
      // A key that ends in a slash only stands for a folder.
      if (object.path.endsWith('/')) continue;
      const folders = object.path.slice(prefix.length).split('/').slice(0, -1);
      if (folders.every((_, depth) => enters?.(folders.slice(0, depth + 1).join('/')))) yield object;
    }
  }

  async *objects(Prefix: string, Delimiter: string | undefined): AsyncGenerator<StoredObject> {
    let ContinuationToken: string | undefined;
    do {
      const command = new ListObjectsV2Command({ Bucket: this.name, Prefix, Delimiter, ContinuationToken });
      const page = await this.ask('list', Prefix, (options) => this.client.send(command, options));
      yield* (page.Contents ?? []).map(storedObject);
      ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined;
    } while (ContinuationToken);
  }

  async *versions(Prefix: string, Delimiter: string | undefined): AsyncGenerator<StoredObject> {
    for (let after = {}; ; ) {
      const command = new ListObjectVersionsCommand({ Bucket: this.name, Prefix, Delimiter, ...after });
      const page = await this.ask('list', Prefix, (options) => this.client.send(command, options));
      yield* (page.Versions ?? []).map(storedObject);
      if (!page.IsTruncated) return;
      after = { KeyMarker: page.NextKeyMarker, VersionIdMarker: page.NextVersionIdMarker };
    }
  }

  async stat(Key: string): Promise<StoredObject | undefined> {
    const command = new HeadObjectCommand({ Bucket: this.name, Key });
    const head = await this.ask('read', Key, (options) => this.client.send(command, options)).catch(unlessMissing);
    return head && storedObject({ ...head, Key, Size: head.ContentLength });
  }

  async get(
    key: string,
    request: Pick<GetObjectCommandInput, 'VersionId' | 'Range' | 'IfMatch'>,
  ): Promise<{ head: GetObjectCommandOutput; body: AsyncIterable<Buffer> }> {
    const command = new GetObjectCommand({ Bucket: this.name, Key: key, ...request });
    const head = await this.ask('read', key, (options) => this.client.send(command, options));
    return { head, body: this.explained(head.Body as Readable, key) };
  }

  async *read({ path, version }: StoredFile): AsyncGenerator<Buffer> {
    yield* (await this.get(path, { IfMatch: version })).body;
  }

  stage(key: string, chunks: Chunks, options: UploadOptions = {}): Promise<Draft<Uploaded>> {
    return stageObject(this, key, chunks, options);
  }

  async discardDrafts(Key: string, before: number): Promise<void> {
    const { client, name: Bucket, signal: abortSignal } = this;
    try {
      const { Uploads = [] } = await client.send(new ListMultipartUploadsCommand({ Bucket, Prefix: Key }), {
        abortSignal,
      });
      for (const upload of Uploads) {
        if (upload.Key !== Key || (upload.Initiated?.getTime() ?? Number.MAX_VALUE) >= before) continue;
        await client.send(new AbortMultipartUploadCommand({ Bucket, Key, UploadId: upload.UploadId }), { abortSignal });
      }
    } catch {
      // A user who may write need not be allowed to list or abort uploads.
    }
  }

  async makeFolder(): Promise<void> {}

  async remove(Key: string, VersionId?: string): Promise<void> {
    const command = new DeleteObjectCommand({ Bucket: this.name, Key, VersionId });
    await this.ask('delete', Key, (options) => this.client.send(command, options)).catch(unlessMissing);
  }

  async close(): Promise<void> {
    this.client.destroy();
  }

  private async *explained(body: Readable, key: string): AsyncGenerator<Buffer> {
    try {
      yield* body;
    } catch (error) {
      this.signal.throwIfAborted();
      throw explain(error, 'read', this.urlOf(key));
    }
  }
}
