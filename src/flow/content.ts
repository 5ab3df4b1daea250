import { closeSync, createReadStream, openSync, readSync } from 'node:fs';
import { Readable } from 'node:stream';
import { Failure } from '../common/failure.ts';

/** Content up to this size is stored with its item. */
export const MOST_INLINE = 256 * 1024;
const MOST_IN_MEMORY = 256 * 1024 * 1024;
const NO_BYTES = Buffer.alloc(0);

/** An item's bytes, which never change. Small ones are in memory, large ones in a file of the flow's store. */
export class Content {
  static readonly empty = Content.of(NO_BYTES);

  /** @param source A buffer, or a file's path. */
  constructor(
    readonly source: Buffer | string,
    readonly start: number,
    readonly size: number,
  ) {}

  /** Keeps the buffer without copying it, so it must not be written to again. The engine moves a large one to disk. */
  static of(bytes: Buffer | string): Content {
    const buffer = typeof bytes === 'string' ? Buffer.from(bytes) : bytes;
    return new Content(buffer, 0, buffer.length);
  }

  /** All the bytes, or the first `most`. Do not write to the result. */
  bytes(most = this.size): Buffer {
    const size = Math.min(most, this.size);
    if (size > MOST_IN_MEMORY) {
      throw new Failure('The content is over 256 MB, too large to be read at once.', 'Split it first.');
    }
    if (typeof this.source !== 'string') return this.source.subarray(this.start, this.start + size);
    const buffer = Buffer.allocUnsafe(size);
    this.copyTo(buffer, 0);
    return buffer;
  }

  /** Copies as much as fits. */
  copyTo(target: Buffer, at: number): void {
    const { source, start } = this;
    const size = Math.min(this.size, target.length - at);
    if (typeof source !== 'string') {
      // A call to copy costs more than a short loop.
      if (size > 64) source.copy(target, at, start, start + size);
      else for (let index = 0; index < size; index++) target[at + index] = source[start + index] as number;
      return;
    }
    const file = openSync(source, 'r');
    try {
      for (let done = 0; done < size; ) {
        const read = readSync(file, target, at + done, size - done, start + done);
        if (read === 0) throw new Failure(`The flow's own copy ${source} has been cut short.`);
        done += read;
      }
    } finally {
      closeSync(file);
    }
  }

  stream(): Readable {
    const { source, start, size } = this;
    if (size === 0) return Readable.from([], { objectMode: false });
    if (typeof source !== 'string') return Readable.from([source.subarray(start, start + size)], { objectMode: false });
    return createReadStream(source, { start, end: start + size - 1, highWaterMark: 256 * 1024 });
  }

  /** A part of it, without copying. */
  slice(from: number, to = this.size): Content {
    return new Content(this.source, this.start + from, Math.min(to, this.size) - from);
  }
}

/** Small contents end to end, in memory. */
export function joined(parts: Content[]): Content {
  const bytes = Buffer.allocUnsafe(parts.reduce((size, part) => size + part.size, 0));
  let at = 0;
  for (const part of parts) {
    part.copyTo(bytes, at);
    at += part.size;
  }
  return Content.of(bytes);
}

/** Contents of any size end to end, for `step.write`. */
export async function* chunksOf(parts: Iterable<Content>): AsyncGenerator<Buffer> {
  let [small, size]: [Content[], number] = [[], 0];
  for (const part of parts) {
    if (part.size <= MOST_INLINE) small.push(part);
    size += part.size;
    if (size <= MOST_INLINE) continue;
    yield joined(small).bytes();
    [small, size] = [[], 0];
    if (part.size > MOST_INLINE) yield* part.stream();
  }
  yield joined(small).bytes();
}
