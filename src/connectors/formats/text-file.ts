import { isUtf8 } from 'node:buffer';
import type { BigIntStats } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { codeOf, Failure } from '../../common/failure.ts';
import { CR, LF } from './bytes.ts';

const CHUNK_BYTES = 512 * 1024;
const MOST_ROW_MEGABYTES = 64;
const BYTE_ORDER_MARKS = { 'utf-8': 'efbbbf', 'utf-16le': 'fffe', 'utf-16be': 'feff' };

export const ENCODING_FIX =
  'Set "encoding" on the connection to the one it was saved in, such as windows-1252 or shift_jis, or save it as UTF-8.';

/** Whole lines of valid UTF-8. The last byte is always a line end. */
export interface Window {
  readonly bytes: Buffer;
  /** Where it starts in the text. */
  readonly offset: number;
  readonly last: boolean;
  /** A reader lowers this to get the bytes from here on again, with more after them. */
  used: number;
}

/** What a text was made from, and so what its messages speak of. */
export interface Origin {
  unit: 'line' | 'row';
  lineAt(offset: number): Promise<number>;
}

/** A file's text as UTF-8, with no byte order mark. It can be read many times, and offsets count its bytes. */
export class TextFile {
  private constructor(
    readonly name: string,
    readonly chunks: () => AsyncIterable<Buffer> | Iterable<Buffer>,
    private readonly origin?: Origin,
  ) {}

  static async open(path: string, encoding: string | undefined, signal: AbortSignal): Promise<TextFile> {
    const first = await stat(path, { bigint: true });
    return new TextFile(basename(path), () => decode(readUnchanged(path, first, signal), encoding, basename(path)));
  }

  /** `chunks` gives the same bytes at each call. */
  static from(name: string, chunks: () => AsyncIterable<Buffer> | Iterable<Buffer>, encoding?: string): TextFile {
    return new TextFile(name, () => decode(chunks(), encoding, name));
  }

  static of(name: string, utf8: Buffer): TextFile {
    return new TextFile(name, () => [utf8]);
  }

  /** Text that stands for something else. `chunks` gives the same UTF-8 at each call. */
  static derived(name: string, chunks: TextFile['chunks'], origin: Origin): TextFile {
    return new TextFile(name, chunks, origin);
  }

  async *windows(from = 0): AsyncGenerator<Window> {
    let offset = from;
    let toSkip = from;
    let pending: Buffer[] = [];
    let size = 0;
    // A row that spans many chunks is tried again only when the bytes have doubled, which keeps reading linear.
    let wanted = 1;
    for await (const whole of this.chunks()) {
      const chunk = whole.subarray(toSkip);
      toSkip -= whole.length - chunk.length;
      pending.push(chunk);
      size += chunk.length;
      if (size < wanted) continue;
      const bytes = pending.length === 1 ? chunk : Buffer.concat(pending, size);
      const window = await this.checked(bytes.subarray(0, endOfWholeLines(bytes)), offset, false);
      if (window.used > 0) yield window;
      offset += window.used;
      size -= window.used;
      pending = size > 0 ? [bytes.subarray(window.used)] : [];
      if (size > MOST_ROW_MEGABYTES << 20) {
        const fix = 'Look there for a quote that is never closed.';
        throw await this.failureAt(offset, `the row is longer than the limit of ${MOST_ROW_MEGABYTES} MB.`, fix);
      }
      wanted = Math.min(size * 2, (MOST_ROW_MEGABYTES << 20) + 1);
    }
    if (size === 0) return;
    const rest = Buffer.concat(pending, size);
    yield await this.checked(rest.at(-1) === LF ? rest : Buffer.concat([rest, Buffer.of(LF)]), offset, true);
  }

  /** The line, counted from 1, that holds the byte at `offset`. */
  async lineAt(offset: number): Promise<number> {
    if (this.origin) return this.origin.lineAt(offset);
    let line = 1;
    let left = offset;
    let previous = 0;
    for await (const chunk of this.chunks()) {
      for (let at = 0; at < chunk.length && at < left; at++) {
        const byte = chunk[at] as number;
        if (byte === CR || (byte === LF && previous !== CR)) line++;
        previous = byte;
      }
      left -= chunk.length;
      if (left <= 0) break;
    }
    return line;
  }

  async failureAt(offset: number, problem: string, fix: string | undefined): Promise<Failure> {
    return new Failure(`${this.name}, ${this.origin?.unit ?? 'line'} ${await this.lineAt(offset)}: ${problem}`, fix);
  }

  /** Gives a `Fault` its line. Any other error stays as it is. */
  async explain(error: unknown): Promise<unknown> {
    return error instanceof Fault ? this.failureAt(error.offset, error.problem, error.fix) : error;
  }

  private async checked(bytes: Buffer, offset: number, last: boolean): Promise<Window> {
    if (isUtf8(bytes)) return { bytes, offset, last, used: bytes.length };
    const repaired = Buffer.from(bytes.toString());
    const firstBad = bytes.findIndex((byte, at) => byte !== repaired[at]);
    throw await this.failureAt(offset + firstBad, 'the text is not UTF-8.', ENCODING_FIX);
  }
}

/** Something wrong at an offset in a text. Lines are counted only when there is one to report. */
export class Fault extends Failure {
  constructor(
    readonly offset: number,
    problem: string,
    fix: string | undefined,
  ) {
    super(problem, fix);
  }
}

/** A value as a message shows it. */
export function excerpt(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

export function markedEncoding(bytes: Buffer): keyof typeof BYTE_ORDER_MARKS | undefined {
  const head = bytes.toString('hex', 0, 3);
  return (['utf-8', 'utf-16le', 'utf-16be'] as const).find((name) => head.startsWith(BYTE_ORDER_MARKS[name]));
}

/** Files are written in UTF-8. On a connection that names another encoding, a byte order mark says so. */
export function byteOrderMarkFor(encoding = 'utf-8'): Buffer[] {
  return encoding === 'utf-8' ? [] : [Buffer.from(BYTE_ORDER_MARKS['utf-8'], 'hex')];
}

function endOfWholeLines(bytes: Buffer): number {
  let end = bytes.length;
  // The next chunk may hold the LF of this CR.
  if (bytes[end - 1] === CR) end--;
  while (end > 0 && bytes[end - 1] !== LF && bytes[end - 1] !== CR) end--;
  return end;
}

async function* readUnchanged(path: string, first: BigIntStats, signal: AbortSignal): AsyncGenerator<Buffer> {
  const handle = await open(path);
  async function readAt(position: number): Promise<Buffer> {
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, Number(first.size) - position));
    const { bytesRead } = await handle.read(buffer, 0, buffer.length, position);
    return buffer.subarray(0, bytesRead);
  }
  try {
    let position = 0;
    for (let next = readAt(0); ; ) {
      const chunk = await next;
      signal.throwIfAborted();
      const now = await handle.stat({ bigint: true });
      if (now.size !== first.size || now.mtimeNs !== first.mtimeNs || now.ino !== first.ino) {
        throw new Failure(`${basename(path)} changed while it was being read.`, 'Run again once it is complete.');
      }
      if (chunk.length === 0) return;
      position += chunk.length;
      // The disk works while the consumer does. An error surfaces at the await above.
      next = readAt(position);
      next.catch(() => {});
      yield chunk;
    }
  } finally {
    await handle.close();
  }
}

async function* decode(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  stated: string | undefined,
  name: string,
): AsyncGenerator<Buffer> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let isFirst = true;
  try {
    for await (let chunk of chunks) {
      if (isFirst) {
        const marked = markedEncoding(chunk);
        const [encoding, mark] = [marked ?? stated, marked ? BYTE_ORDER_MARKS[marked] : ''];
        if (encoding && encoding !== 'utf-8') decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
        chunk = chunk.subarray(mark.length / 2);
        isFirst = false;
      }
      yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
    }
    if (decoder) yield Buffer.from(decoder.decode());
  } catch (error) {
    if (codeOf(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw new Failure(`${name} holds bytes that are not ${decoder?.encoding} text.`, ENCODING_FIX);
  }
}
