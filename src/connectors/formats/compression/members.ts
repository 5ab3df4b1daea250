// Node's decoders stop without a word at zero padding, and those of deflate and Brotli after their first stream.
import { pipeline, type Transform } from 'node:stream';
import type { Zlib } from 'node:zlib';

export type Decoder = Transform & Zlib;
type BytesFrom = (start: number) => AsyncIterable<Buffer>;

async function pastPadding(bytesFrom: BytesFrom, start: number): Promise<number | undefined> {
  let at = start;
  for await (const chunk of bytesFrom(start)) {
    const found = chunk.findIndex((byte) => byte !== 0);
    if (found >= 0) return at + found;
    at += chunk.length;
  }
  return undefined;
}

/** Unpacks one member after another. Whatever follows the last must be zeros, or the decoder refuses it. */
export async function* everyMember(bytesFrom: BytesFrom, newDecoder: () => Decoder): AsyncGenerator<Buffer> {
  for (let start: number | undefined = 0; start !== undefined; ) {
    const decoder = newDecoder();
    yield* pipeline(bytesFrom(start), decoder, () => {});
    start = await pastPadding(bytesFrom, start + decoder.bytesWritten);
  }
}
