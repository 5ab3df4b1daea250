import * as z from 'zod';
import { Failure, messageOf } from '../../common/failure.ts';
import { damaged } from '../../connectors/formats/compression/limits.ts';
import { flag } from '../../definition/fields.ts';
import { byMimeType, FROM_MIME_TYPE } from '../archives/by-mime-type.ts';
import { maximumUnpackedSize, unpackingLimit } from '../archives/limit.ts';
import { choice, whole } from '../fields.ts';
import { defineProcessor } from '../processor.ts';

/** The first MIME type is the one that is written. */
const FORMATS = {
  gzip: { extension: '.gz', mimeTypes: ['application/gzip', 'application/x-gzip'] },
  deflate: { extension: '.zlib', mimeTypes: ['application/deflate', 'application/x-deflate', 'application/zlib'] },
  bzip2: { extension: '.bz2', mimeTypes: ['application/x-bzip2', 'application/bzip2'] },
  'xz-lzma2': { extension: '.xz', mimeTypes: ['application/x-xz'] },
  lzma: { extension: '.lzma', mimeTypes: ['application/x-lzma'] },
  snappy: { extension: '.snappy', mimeTypes: ['application/x-snappy'] },
  'lz4-framed': { extension: '.lz4', mimeTypes: ['application/x-lz4-framed', 'application/x-lz4'] },
  zstd: { extension: '.zst', mimeTypes: ['application/zstd'] },
  brotli: { extension: '.br', mimeTypes: ['application/x-brotli'] },
};

export type CompressionFormat = keyof typeof FORMATS;

export const compressContent = defineProcessor({
  kind: 'compress_content',
  nifi: ['CompressContent'],
  summary: 'Compresses or decompresses content.',
  example: { compression_format: 'gzip', update_filename: true },
  options: z.strictObject({
    mode: choice(['compress', 'decompress']).prefault('compress').meta({ description: 'Which way.' }),
    compression_format: choice([FROM_MIME_TYPE, ...(Object.keys(FORMATS) as CompressionFormat[])], {
      xz: 'xz-lzma2',
      lz4: 'lz4-framed',
    })
      .prefault(FROM_MIME_TYPE)
      .meta({ description: 'bzip2, xz-lzma2, lzma, lz4-framed and zstd need the program bzip2, xz, lz4 or zstd.' }),
    compression_level: whole.pipe(z.number().max(9)).prefault(1).meta({ description: 'From 0 to 9.' }),
    update_filename: flag.default(false).meta({ description: "Whether the format's extension is added or removed." }),
    maximum_unpacked_size: maximumUnpackedSize,
  }),
  relationships: ['success', 'failure'],
  async create(options, context) {
    const { CODECS } = await import('../archives/codecs.ts');
    return {
      async each(item, step) {
        const format = byMimeType(options.compression_format, FORMATS, item, 'compression_format');
        if (!format) return step.send(item, 'success');
        const { extension, mimeTypes } = FORMATS[format];
        const { pack, unpack } = CODECS[format];
        const name = item.get('filename') ?? '';
        if (options.mode === 'compress') {
          const content = await step.write(pack(item.content, options.compression_level, context));
          const filename = options.update_filename ? name + extension : undefined;
          return step.send(item.with({ 'mime.type': mimeTypes[0], filename }, content), 'success');
        }
        async function* unpacked(): AsyncIterable<Buffer> {
          try {
            if (item.size === 0) throw new Error('it is empty');
            yield* unpack(item.content, context);
          } catch (error) {
            throw error instanceof Failure || context.signal.aborted ? error : damaged(name, messageOf(error));
          }
        }
        const content = await step.write(unpackingLimit(item, options.maximum_unpacked_size)(unpacked()));
        const renames = options.update_filename && name.toLowerCase().endsWith(extension);
        const filename = renames ? name.slice(0, -extension.length) : undefined;
        step.send(item.with({ 'mime.type': null, filename }, content), 'success');
      },
    };
  },
});
