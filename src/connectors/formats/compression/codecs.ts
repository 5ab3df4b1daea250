// Compressed files that hold one other file.
import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { extname, posix } from 'node:path';
import type { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createBrotliCompress, createBrotliDecompress, createGunzip, createGzip } from 'node:zlib';
import { codeOf, Failure, messageOf } from '../../../common/failure.ts';
import { CHUNK_BYTES, checkExpansion, damaged } from './limits.ts';
import { type Decoder, everyMember } from './members.ts';
import type { ZipEntry } from './zip.ts';

export interface Codec {
  /** @param name What messages call it. */
  unpack(from: string, to: string, name: string, signal: AbortSignal): Promise<void>;
  /** @param name That of the file inside. */
  pack(from: string, to: string, name: string, signal: AbortSignal): Promise<void>;
}

const chunksOf = (path: string, signal: AbortSignal, start = 0) =>
  createReadStream(path, { highWaterMark: CHUNK_BYTES, signal, start });
const sized = { chunkSize: CHUNK_BYTES };

function streamCodec(packer: () => Transform, unpacker: () => Decoder): Codec {
  return {
    pack: (from, to, _name, signal) => pipeline(chunksOf(from, signal), packer(), createWriteStream(to)),
    async unpack(from, to, name, signal) {
      const packed = statSync(from).size;
      if (packed === 0) throw damaged(name, 'it is empty');
      async function* limited(): AsyncGenerator<Buffer> {
        let size = 0;
        for await (const chunk of everyMember((start) => chunksOf(from, signal, start), unpacker)) {
          size += chunk.length;
          checkExpansion(name, packed, size);
          yield chunk;
        }
      }
      await pipeline(limited, createWriteStream(to)).catch((error: unknown) => {
        signal.throwIfAborted();
        throw /^(Z_|ERR__)/.test(codeOf(error) ?? '') ? damaged(name, messageOf(error)) : error;
      });
    },
  };
}

/** An archive's files, without those that Finder and the like slip in. */
export async function filesInZip(path: string, name: string, signal: AbortSignal): Promise<ZipEntry[]> {
  const entries = await (await import('./zip.ts')).readZip(path, name, signal);
  return entries.filter((entry) => !entry.name.startsWith('__MACOSX/') && !posix.basename(entry.name).startsWith('.'));
}

const zip: Codec = {
  async pack(from, to, name, signal) {
    await (await import('./zip.ts')).writeZip(to, [[name, chunksOf(from, signal)]]);
  },
  async unpack(from, to, name, signal) {
    const entries = await filesInZip(from, name, signal);
    const [only] = entries;
    if (!only || entries.length > 1) {
      const fix = 'To read it as a folder of tables, give it a name that ends in .zip alone, and make that the URL.';
      throw new Failure(`${name} holds ${entries.length} files, not one.`, fix);
    }
    await pipeline(only.read(), createWriteStream(to));
  },
};

const CODECS = new Map<string, Codec>([
  [
    '.gz',
    streamCodec(
      () => createGzip(sized),
      () => createGunzip(sized),
    ),
  ],
  [
    '.br',
    streamCodec(
      // Brotli's own default takes minutes for what this does in seconds.
      () => createBrotliCompress({ ...sized, params: { [constants.BROTLI_PARAM_QUALITY]: 4 } }),
      () => createBrotliDecompress(sized),
    ),
  ],
  ['.zip', zip],
]);

/** Splits `orders.csv.gz` into `orders.csv` and how it is packed. */
export function unwrapName(name: string): { inner: string; codec?: Codec } {
  const codec = CODECS.get(extname(name).toLowerCase());
  return { inner: codec ? name.slice(0, -extname(name).length) : name, codec };
}
