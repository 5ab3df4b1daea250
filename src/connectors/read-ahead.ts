import { Channel } from './channel.ts';
import type { RowBatch } from './types.ts';

/** Goes on reading while the consumer is busy, until `mostBytes` are waiting. */
export async function* readAhead(batches: AsyncIterable<RowBatch>, mostBytes: number): AsyncIterable<RowBatch> {
  const waiting = new Channel<RowBatch>();
  let [room, isWanted] = [mostBytes, true];
  let wake = () => {};

  async function feed(): Promise<void> {
    for await (const batch of batches) {
      waiting.push(batch);
      room -= batch.bytes.length;
      while (isWanted && room <= 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      if (!isWanted) return;
    }
  }

  const ended = waiting.endWith(feed());
  try {
    for await (const batch of waiting) {
      room += batch.bytes.length;
      wake();
      yield batch;
    }
  } finally {
    isWanted = false;
    wake();
    await ended;
  }
}
