import { posix } from 'node:path';
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { text } from '../../definition/fields.ts';
import { byMimeType, FROM_MIME_TYPE } from '../archives/by-mime-type.ts';
import { maximumUnpackedSize, unpackingLimit } from '../archives/limit.ts';
import { regex } from '../expressions.ts';
import { choice, whole } from '../fields.ts';
import { defineProcessor } from '../processor.ts';

const FORMATS = {
  zip: { mimeTypes: ['application/zip', 'application/x-zip-compressed'] },
  tar: { mimeTypes: ['application/tar', 'application/x-tar'] },
  'flowfile-stream-v3': { mimeTypes: ['application/flowfile-v3'] },
  'flowfile-stream-v2': { mimeTypes: ['application/flowfile-v2'] },
};

/** An entry's folder and name. A leading slash is dropped, as tar does, and a way upwards is refused. */
function placeOf(entry: string, archive: string): { filename: string; path: string } {
  const steps = entry
    .replace(/^[a-z]:/i, '')
    .split(/[/\\]/)
    .filter((step) => step !== '' && step !== '.');
  if (steps.length === 0 || steps.includes('..') || entry.includes('\0'))
    throw new Failure(`${archive} holds ${JSON.stringify(entry)}, which would lead out of its folder.`);
  const { dir, base } = posix.parse(steps.join('/'));
  return { filename: base, path: dir || '/' };
}

export const unpackContent = defineProcessor({
  kind: 'unpack_content',
  nifi: ['UnpackContent'],
  summary: 'Makes an item of each file in an archive. If one of them is damaged, none is given.',
  example: { packaging_format: 'zip', file_filter: '\\.csv$' },
  options: z.strictObject({
    packaging_format: choice([FROM_MIME_TYPE, 'zip', 'tar', 'flowfile-stream-v3', 'flowfile-stream-v2'])
      .prefault(FROM_MIME_TYPE)
      .meta({ description: 'For .tar.gz, put compress_content first.' }),
    file_filter: regex.prefault('.*').meta({ description: 'Only files in whose path it is found are given.' }),
    password: text.optional().meta({ description: 'For an encrypted ZIP file.' }),
    maximum_unpacked_size: maximumUnpackedSize,
    maximum_file_count: whole.default(100_000).meta({ description: 'An archive with more files fails.' }),
  }),
  relationships: ['success', 'original', 'failure'],
  async create(options, context) {
    const { flowFileEntries, tarEntries, zipEntries } = await import('../archives/entries.ts');
    return {
      async each(item, step) {
        const format = byMimeType(options.packaging_format, FORMATS, item, 'packaging_format');
        if (!format) return step.send(item, 'success');
        const name = item.get('filename') ?? '';
        const entries =
          format === 'zip'
            ? zipEntries(await step.pathOf(item.content), name, context.signal, options.password)
            : format === 'tar'
              ? tarEntries(item.content, name)
              : flowFileEntries(item.content, format.endsWith('2') ? 'v2' : 'v3', name);
        const limited = unpackingLimit(item, options.maximum_unpacked_size);
        const stem = item.with({ filename: name.replace(/\.(zip|tar|pkg)$/i, '') });
        const files = step.split(stem, 'success', 1);
        let count = 0;
        for await (const entry of entries) {
          if (!options.file_filter.find(entry.name)) continue;
          if (++count > options.maximum_file_count)
            throw new Failure(`${name} holds over ${options.maximum_file_count} files.`, 'Raise "maximum_file_count".');
          const place = placeOf(entry.name, name);
          if (entry.attributes.path) placeOf(`${entry.attributes.path}/${place.filename}`, name);
          const attributes = { 'mime.type': 'application/octet-stream', ...place, ...entry.attributes };
          files.add(await step.write(limited(entry.read())), attributes);
        }
        if (count === 0) throw new Failure(`${name} holds no file to unpack.`, 'Check it, and "file_filter".');
        step.send(item, 'original');
      },
    };
  },
});
