// Compression as streams. What Node lacks is done by the format's own program.
import { pipeline } from 'node:stream';
import {
  brotliCompressSync,
  brotliDecompressSync,
  constants,
  createBrotliCompress,
  createBrotliDecompress,
  createDeflate,
  createGunzip,
  createGzip,
  createInflate,
  deflateSync,
  gunzipSync,
  gzipSync,
  inflateSync,
} from 'node:zlib';
import { compress, uncompress } from 'snappyjs';
import { codeOf } from '../../common/failure.ts';
import type { WorkContext } from '../../connectors/connector.ts';
import { CHUNK_BYTES } from '../../connectors/formats/compression/limits.ts';
import { type Decoder, everyMember } from '../../connectors/formats/compression/members.ts';
import type { Content } from '../content.ts';
import type { CompressionFormat } from '../processors/compress-content.ts';
import { runProgram } from '../programs.ts';

type Chunks = AsyncIterable<Buffer>;

interface Codec {
  pack(content: Content, level: number, context: WorkContext): Chunks;
  /** It throws a plain Error for damaged content. */
  unpack(content: Content, context: WorkContext): Chunks;
}

const chunkSize = CHUNK_BYTES;

/** For content this small, a stream and its trips to zlib's thread cost ten times the work. */
const MOST_AT_ONCE = 16 * 1024;

type Zlib = [asStream: (options: object) => Decoder, atOnce: (bytes: Buffer, options: object) => unknown];

function inNode(packer: Zlib, unpacker: Zlib, optionsAt = (level: number): object => ({ level })): Codec {
  async function* run([asStream, atOnce]: Zlib, content: Content, options: object): Chunks {
    try {
      if (content.size <= MOST_AT_ONCE) {
        const done = atOnce(content.bytes(), { ...options, maxOutputLength: chunkSize, info: true });
        const { buffer, engine } = done as { buffer: Buffer; engine: Decoder };
        if (engine.bytesWritten === content.size) return yield buffer;
      }
    } catch (error) {
      if (codeOf(error) !== 'ERR_BUFFER_TOO_LARGE') throw error;
    }
    const newStream = () => asStream({ ...options, chunkSize });
    if (asStream === packer[0]) yield* pipeline(content.stream(), newStream(), () => {});
    else yield* everyMember((start) => content.slice(start).stream(), newStream);
  }
  return {
    pack: (content, level) => run(packer, content, optionsAt(level)),
    unpack: (content) => run(unpacker, content, {}),
  };
}

function byProgram(program: string, ...args: string[]): Codec {
  const run = (content: Content, more: string, context: WorkContext) =>
    runProgram(
      { program, args: [...args, '-c', more], input: content.stream(), fix: 'Install it: this format needs it.' },
      context,
      ({ status, errors }) => {
        if (status !== 0) throw new Error(errors.trim().split('\n')[0]?.replace(/\W+$/, '') || `${program} failed`);
      },
    );
  return {
    pack: (content, level, context) => run(content, `-${Math.max(1, level)}`, context),
    unpack: (content, context) => run(content, '-d', context),
  };
}

/** The stream of snappy-java: this header, then blocks that each follow their length. */
const SNAPPY_HEADER = Buffer.from('82534e41505059000000000100000001', 'hex');
const SNAPPY_BLOCK = 32 * 1024;
const MOST_SNAPPY_BLOCK = 64 << 20;

const snappy: Codec = {
  async *pack(content) {
    yield SNAPPY_HEADER;
    for (let at = 0; at < content.size; at += SNAPPY_BLOCK) {
      const block = compress(content.slice(at).bytes(SNAPPY_BLOCK));
      const length = Buffer.alloc(4);
      length.writeUInt32BE(block.length);
      yield Buffer.concat([length, block]);
    }
  },
  async *unpack(content) {
    const isHeader = (at: number) => content.slice(at).bytes(8).equals(SNAPPY_HEADER.subarray(0, 8));
    if (!isHeader(0)) throw new Error('it has no snappy header');
    for (let at = 0; at < content.size; ) {
      if (isHeader(at)) {
        at += SNAPPY_HEADER.length;
        continue;
      }
      const end = at + 4 + content.slice(at).bytes(4).readUInt32BE();
      if (end > content.size) throw new Error('it is cut short');
      yield uncompress(content.slice(at + 4, end).bytes(), MOST_SNAPPY_BLOCK);
      at = end;
    }
  },
};

export const CODECS: Record<CompressionFormat, Codec> = {
  gzip: inNode([createGzip, gzipSync], [createGunzip, gunzipSync]),
  deflate: inNode([createDeflate, deflateSync], [createInflate, inflateSync]),
  brotli: inNode(
    [createBrotliCompress, brotliCompressSync],
    [createBrotliDecompress, brotliDecompressSync],
    (level) => ({
      params: { [constants.BROTLI_PARAM_QUALITY]: level },
    }),
  ),
  snappy,
  bzip2: byProgram('bzip2'),
  'xz-lzma2': byProgram('xz', '--format=xz'),
  lzma: byProgram('xz', '--format=lzma'),
  'lz4-framed': byProgram('lz4'),
  zstd: byProgram('zstd', '--no-pass-through'),
};
