// What every remote store of files offers. Paths use `/`, and are whole: a bucket's keys, or a server's paths.
import { Failure } from '../../common/failure.ts';

export interface StoredFile {
  path: string;
  size: number;
  /** Milliseconds since 1970, by the store's clock. */
  modified: number;
  /** Changes when the file does. */
  version: string;
}

export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** A whole file that readers cannot see yet. */
export interface Draft<Published = unknown> {
  /**
   * Readers see the old file or the new one, whole.
   * @param over The version that it may replace, or null if none. Anything else there is a `conflict`.
   */
  publish(over?: string | null): Promise<Published>;
  discard(): Promise<void>;
}

export interface Storage<File extends StoredFile = StoredFile> {
  /** A path as a URL, with no credentials. */
  urlOf(path: string): string;
  /** The files of a folder, and of each folder below it that `enters` accepts by its relative path. */
  list(folder: string, enters?: (folder: string) => boolean): AsyncIterable<File>;
  /** Undefined when no file is there. */
  stat(path: string): Promise<File | undefined>;
  /** Fails with a `conflict` if the file is not this version from the first byte to the last. */
  read(file: StoredFile): AsyncIterable<Buffer>;
  stage(path: string, chunks: Chunks): Promise<Draft>;
  /** Removes the drafts of a file that were begun before this time and never ended. It does not fail. */
  discardDrafts(path: string, before: number): Promise<void>;
  makeFolder(folder: string): Promise<void>;
  /** A missing file is no error. */
  remove(path: string): Promise<void>;
  close(): Promise<void>;
}

export class StorageFailure extends Failure {
  /** @param answer What the server said, where it has codes of its own. */
  constructor(
    readonly reason: 'missing' | 'denied' | 'conflict' | 'unreachable' | 'refused',
    problem: string,
    fix?: string,
    readonly answer?: { status?: number; code: string },
  ) {
    super(problem, fix);
  }
}

export function reasonOf(error: unknown): StorageFailure['reason'] | undefined {
  return error instanceof StorageFailure ? error.reason : undefined;
}

export function unlessMissing(error: unknown): undefined {
  if (reasonOf(error) === 'missing') return undefined;
  throw error;
}

export function changedMeanwhile(url: string): StorageFailure {
  return new StorageFailure('conflict', `${url} changed while it was in use.`, 'Run again once it is complete.');
}

/** Joins without tidying, since `a//b` and `a/../b` are keys of their own in a bucket. */
export function inFolder(folder: string, name: string): string {
  return folder === '' || folder.endsWith('/') ? folder + name : `${folder}/${name}`;
}

/** The same bytes in pieces of one size, and a shorter last one. */
export async function* inPieces(chunks: Chunks, size: () => number): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let length = 0;
  for await (let chunk of chunks) {
    while (length + chunk.length >= size()) {
      const wanted = size() - length;
      const head = chunk.subarray(0, wanted);
      chunk = chunk.subarray(wanted);
      yield length === 0 ? head : Buffer.concat([...held, head]);
      [held, length] = [[], 0];
    }
    held.push(chunk);
    length += chunk.length;
  }
  if (length > 0) yield Buffer.concat(held);
}

/** The results in order, with up to `most` under way. None is still under way when this ends. */
export async function* overlapped<Input, Output>(
  inputs: AsyncIterable<Input> | Iterable<Input>,
  most: number,
  start: (input: Input) => Promise<Output>,
): AsyncGenerator<Output> {
  const underWay: Promise<Output>[] = [];
  try {
    for await (const input of inputs) {
      const result = start(input);
      // Its error surfaces when its turn comes.
      result.catch(() => {});
      if (underWay.push(result) >= most) yield await (underWay.shift() as Promise<Output>);
    }
    while (underWay.length > 0) yield await (underWay.shift() as Promise<Output>);
  } finally {
    await Promise.allSettled(underWay);
  }
}
