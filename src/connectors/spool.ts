// Wire CSV that waits in a temporary file.
import { createReadStream } from 'node:fs';
import { LF, QUOTE } from './formats/bytes.ts';
import type { RowBatch } from './types.ts';

const READ_BYTES = 512 * 1024;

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
  const counter = new RowCounter();
  let unfinished: Buffer[] = [];
  for await (const chunk of createReadStream(path, { highWaterMark: READ_BYTES }) as AsyncIterable<Buffer>) {
    signal.throwIfAborted();
    const { rows, end } = counter.count(chunk);
    if (rows > 0) {
      yield { bytes: Buffer.concat([...unfinished, chunk.subarray(0, end)]), rows };
      unfinished = [];
    }
    unfinished.push(chunk.subarray(end));
  }
}
