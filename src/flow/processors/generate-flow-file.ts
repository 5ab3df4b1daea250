import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { charset } from '../charset.ts';
import { Content } from '../content.ts';
import { expression } from '../expressions.ts';
import { choice, dataSize, whole } from '../fields.ts';
import { defineProcessor } from '../processor.ts';

const CHUNK = 192 * 1024;

function* randomChunks(size: number, isText: boolean): Generator<Buffer | string> {
  for (let left = size; left > 0; left -= CHUNK) {
    const bytes = randomBytes(Math.min(left, CHUNK));
    yield isText ? bytes.toString('base64url').slice(0, bytes.length) : bytes;
  }
}

export const generateFlowFile = defineProcessor({
  kind: 'generate_flow_file',
  nifi: ['GenerateFlowFile'],
  summary: 'Makes items with a given text or random bytes: once, or on its schedule under --watch.',
  options: z.strictObject({
    custom_text: expression.optional().meta({ description: 'The content. It is evaluated once for each batch.' }),
    file_size: dataSize.prefault(0).meta({ description: 'The size of random content.' }),
    batch_size: whole.prefault(1).meta({ description: 'How many items it makes each time.' }),
    data_format: choice(['Text', 'Binary']).prefault('Text').meta({ description: 'The kind of random content.' }),
    unique_flowfiles: flag.prefault(false).meta({ description: 'Gives each item random content of its own.' }),
    character_set: charset.meta({ description: 'The encoding of the custom text.' }),
    mime_type: text.optional().meta({ description: 'Sets the "mime.type" attribute.' }),
    properties: z.record(z.string(), expression).default({}).meta({ description: 'Attributes to set.' }),
  }),
  example: { custom_text: 'tick', properties: { source: 'clock' } },
  input: 'none',
  relationships: ['success'],
  check({ custom_text, unique_flowfiles, data_format }, checker) {
    if (!custom_text || (!unique_flowfiles && data_format === 'Text')) return;
    checker.error(['custom_text'], 'A custom text is neither unique nor binary.', 'Remove it, or the other option.');
  },
  create: (options) => ({
    async poll(step) {
      const given = Object.entries(options.properties).map(([name, value]) => [name, value.evaluate()]);
      const attributes = { 'mime.type': options.mime_type, ...Object.fromEntries(given) };
      const custom = options.custom_text?.evaluate();
      let content = Content.empty;
      for (let made = 0; made < options.batch_size; made++) {
        if (made === 0 || options.unique_flowfiles) {
          const random = randomChunks(options.file_size, options.data_format === 'Text');
          content = await step.write(custom === undefined ? random : [options.character_set.encode(custom)]);
        }
        step.send(step.create(undefined, attributes, content), 'success');
      }
    },
  }),
});
