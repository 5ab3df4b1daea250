// How much an item may unpack to.
import { Failure } from '../../common/failure.ts';
import { checkExpansion } from '../../connectors/formats/compression/limits.ts';
import { dataSize } from '../fields.ts';
import type { Item } from '../item.ts';

export const maximumUnpackedSize = dataSize.optional().meta({
  description: 'The most that one item may unpack to. By default 500 times its size, at least 64 MB, at most 256 GB.',
});

/** Gives a function that passes chunks on, and fails once all that it has passed is too much. */
export function unpackingLimit(item: Item, most: number | undefined) {
  const name = item.get('filename') ?? '';
  let size = 0;
  return async function* (chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      size += chunk.length;
      try {
        if (most === undefined) checkExpansion(name, item.size, size);
        else if (size > most) throw new Failure(`${name} unpacks to more than ${most.toLocaleString('en')} bytes.`);
      } catch (error) {
        throw new Failure((error as Failure).problem, 'If it is sound, raise "maximum_unpacked_size".');
      }
      yield chunk;
    }
  };
}
