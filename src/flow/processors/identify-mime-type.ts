import { extname } from 'node:path';
import { fileTypeFromBuffer } from 'file-type';
import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { defineProcessor } from '../processor.ts';

const SAMPLE_BYTES = 64 * 1024;

const TEXT_TYPES = new Map([
  ['.txt', 'text/plain'],
  ['.csv', 'text/csv'],
  ['.tsv', 'text/tab-separated-values'],
  ['.json', 'application/json'],
  ['.xml', 'application/xml'],
  ['.html', 'text/html'],
  ['.yaml', 'text/x-yaml'],
  ['.md', 'text/markdown'],
  ['.eml', 'message/rfc822'],
]);

/** Where NiFi's name, which its other processors look for, differs from the library's. */
const NIFI_NAMES = new Map([['application/avro', 'application/avro-binary']]);

async function identify(sample: Buffer, filename: string): Promise<[type: string, extension: string]> {
  const known = await fileTypeFromBuffer(sample).catch(() => undefined);
  if (known) return [NIFI_NAMES.get(known.mime) ?? known.mime, `.${known.ext}`];
  const isUtf16 = /^(fffe|feff)/.test(sample.toString('hex', 0, 2));
  if (sample.length === 0 || (!isUtf16 && sample.some((byte) => byte < 9 || (byte > 13 && byte < 26))))
    return ['application/octet-stream', '.bin'];
  const named = extname(filename)
    .toLowerCase()
    .replace(/^\.htm$/, '.html')
    .replace(/^\.yml$/, '.yaml');
  const start = sample.toString('utf8', 0, 256).trimStart();
  const guessed = /^<(!doctype html|html)/i.test(start) ? '.html' : /^(\[\s*)?\{\s*["}]/.test(start) ? '.json' : '.txt';
  const extension = TEXT_TYPES.has(named) ? named : guessed;
  return [TEXT_TYPES.get(extension) as string, extension];
}

export const identifyMimeType = defineProcessor({
  kind: 'identify_mime_type',
  nifi: ['IdentifyMimeType'],
  summary: 'Sets `mime.type` and `mime.extension` from the first 64 KB of the content.',
  example: {},
  options: z.strictObject({
    use_filename_in_detection: flag
      .default(true)
      .meta({ description: "Whether the name's extension tells kinds of text apart." }),
  }),
  relationships: ['success'],
  create: ({ use_filename_in_detection }) => ({
    async each(item, step) {
      const [type, extension] = await identify(
        item.content.bytes(SAMPLE_BYTES),
        (use_filename_in_detection && item.get('filename')) || '',
      );
      step.send(item.with({ 'mime.type': type, 'mime.extension': extension }), 'success');
    },
  }),
});
