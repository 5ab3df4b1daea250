// Wire CSV that waits in a temporary file.
import { createReadStream, existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { LF, QUOTE } from './formats/bytes.ts';
import type { RowBatch } from './types.ts';

const READ_BYTES = 512 * 1024;
const FOLLOW_MS = 10;

/** Counts the line ends that are outside quotes, across chunks. */
class RowCounter {
  private inQuotes = false;

  /** `end` is just after the last row that ends in the chunk. */
  count(chunk: Buffer): { rows: number; end: number } {
    let [rows, end] = [0, 0];
    let quote = chunk.indexOf(QUOTE);
    for (let line = chunk.indexOf(LF); ; line = chunk.indexOf(LF, line + 1)) {
      while (quote >= 0 && (line < 0 || quote < line)) {
        this.inQuotes = !this.inQuotes;
        quote = chunk.indexOf(QUOTE, quote + 1);
      }
      if (line < 0) return { rows, end };
      if (!this.inQuotes) [rows, end] = [rows + 1, line + 1];
    }
  }
}

export async function* readSpool(path: string, signal: AbortSignal): AsyncIterable<RowBatch> {
  yield* wholeRows(createReadStream(path, { highWaterMark: READ_BYTES }), signal);
}

/** Reads a spool while it is being written, until `written` settles. It fails if that does. */
export function followSpool(path: string, written: Promise<unknown>, signal: AbortSignal): AsyncIterable<RowBatch> {
  let isWhole = false;
  const ended = written.finally(() => {
    isWhole = true;
  });
  ended.catch(() => {});
  async function* chunks(): AsyncIterable<Buffer> {
    try {
      for (let start = 0, wasWhole = false; !wasWhole; ) {
        await Promise.race([ended, delay(FOLLOW_MS)]);
        wasWhole = isWhole;
        for await (const chunk of existsSync(path)
          ? createReadStream(path, { start, highWaterMark: READ_BYTES })
          : []) {
          start += chunk.length;
          yield chunk;
        }
      }
    } finally {
      // A writer that fails may remove the file, and its error is the one that matters.
      await ended;
    }
  }
  return wholeRows(chunks(), signal);
}

async function* wholeRows(chunks: AsyncIterable<Buffer>, signal: AbortSignal): AsyncIterable<RowBatch> {
  const counter = new RowCounter();
  let unfinished: Buffer[] = [];
  for await (const chunk of chunks) {
    signal.throwIfAborted();
    const { rows, end } = counter.count(chunk);
    if (rows > 0) {
      yield { bytes: Buffer.concat([...unfinished, chunk.subarray(0, end)]), rows };
      unfinished = [];
    }
    unfinished.push(chunk.subarray(end));
  }
}
