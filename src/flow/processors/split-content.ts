import * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import type { Content } from '../content.ts';
import { choice } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { SMALL_BYTES } from '../text-content.ts';

function* occurrences(content: Content, mark: Buffer): Generator<number> {
  let from = 0;
  for (let start = 0; start < content.size; start += SMALL_BYTES) {
    const window = content.slice(start, start + SMALL_BYTES + mark.length - 1).bytes();
    for (
      let at = window.indexOf(mark, Math.max(from - start, 0));
      at >= 0;
      at = window.indexOf(mark, at + mark.length)
    ) {
      from = start + at + mark.length;
      yield start + at;
    }
  }
}

export const splitContent = defineProcessor({
  kind: 'split_content',
  nifi: ['SplitContent'],
  summary: 'Splits the content at each occurrence of a sequence of bytes. Empty pieces are dropped.',
  example: { byte_sequence_format: 'Text', byte_sequence: '---' },
  options: z.strictObject({
    byte_sequence_format: choice(['Hexadecimal', 'Text'])
      .prefault('Hexadecimal')
      .meta({ description: 'How the sequence is written.' }),
    byte_sequence: text
      .refine((written) => written !== '', 'Give at least one byte.')
      .meta({ description: 'Where to split. Put hexadecimal digits in quotes.' }),
    keep_byte_sequence: flag.default(false).meta({ description: 'Whether the pieces keep it.' }),
    byte_sequence_location: choice(['Trailing', 'Leading'])
      .prefault('Trailing')
      .meta({ description: 'Which end of a piece keeps it.' }),
  }),
  relationships: ['splits', 'original'],
  check({ byte_sequence_format, byte_sequence }, checker) {
    if (byte_sequence_format === 'Hexadecimal' && !/^([\da-f]{2})+$/i.test(byte_sequence))
      checker.error(
        ['byte_sequence'],
        'The sequence is not pairs of hexadecimal digits.',
        'Write it as "0d0a", or set byte_sequence_format to Text.',
      );
  },
  create({ byte_sequence_format, byte_sequence, keep_byte_sequence, byte_sequence_location }) {
    const mark = Buffer.from(byte_sequence, byte_sequence_format === 'Text' ? 'utf8' : 'hex');
    const kept = keep_byte_sequence ? byte_sequence_location : undefined;
    return {
      each(item, step) {
        const fragments = step.split(item, 'splits', 1);
        let start = 0;
        const addUpTo = (end: number): void => {
          if (end > start) fragments.add(item.content.slice(start, end));
        };
        for (const at of occurrences(item.content, mark)) {
          addUpTo(kept === 'Trailing' ? at + mark.length : at);
          start = kept === 'Leading' ? at : at + mark.length;
        }
        addUpTo(item.size);
        step.send(item, 'original');
      },
    };
  },
});
