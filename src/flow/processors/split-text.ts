import { setImmediate } from 'node:timers/promises';
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { flag, text } from '../../definition/fields.ts';
import { type Content, chunksOf, joined, MOST_INLINE } from '../content.ts';
import { dataSize, whole } from '../fields.ts';
import { Lines } from '../files/lines.ts';
import { defineProcessor } from '../processor.ts';

/** A long split lets other work go on after this many bytes. */
const BYTES_AT_A_STRETCH = 1024 * 1024;

const options = z.strictObject({
  line_split_count: whole.meta({ description: 'The most lines in a split. 0 splits by size only.' }),
  maximum_fragment_size: dataSize.optional().meta({ description: 'The largest split. A longer line stays whole.' }),
  header_line_count: whole.prefault(0).meta({ description: 'How many first lines are repeated in each split.' }),
  header_line_marker_characters: text.optional().meta({ description: 'First lines that start so are the header.' }),
  remove_trailing_newlines: flag.prefault(true).meta({ description: 'Takes line endings off the end of each split.' }),
});

type Options = z.output<typeof options>;

/** Reads the header. `hasLine` tells whether `lines` stands on a line after it. */
function readHeader(lines: Lines, options: Options): { textEnd: number; end: number; hasLine: boolean } {
  const { header_line_count: wanted, header_line_marker_characters } = options;
  const marker = Buffer.from(wanted > 0 ? '' : (header_line_marker_characters ?? ''));
  const isMarked = (): boolean =>
    marker.length > 0 && lines.part(lines.start, lines.end).bytes(marker.length).equals(marker);
  const header = { textEnd: 0, end: 0, hasLine: lines.next() };
  let count = 0;
  for (; header.hasLine && (count < wanted || isMarked()); count++) {
    Object.assign(header, { textEnd: lines.textEnd, end: lines.end });
    header.hasLine = lines.next();
  }
  if (count > 0 && count < wanted) throw new Failure(`It has ${count} of the ${wanted} lines of its header.`);
  return header;
}

export const splitText = defineProcessor({
  kind: 'split_text',
  nifi: ['SplitText'],
  summary: 'Splits text into items of so many lines or bytes, in flat memory.',
  options,
  example: { line_split_count: 1000, header_line_count: 1 },
  relationships: ['splits', 'original', 'failure'],
  check({ line_split_count, maximum_fragment_size }, checker) {
    if (line_split_count > 0 || maximum_fragment_size) return;
    checker.error(['line_split_count'], 'Nothing limits a split.', 'Give a count above 0, or "maximum_fragment_size".');
  },
  create: (given, { signal }) => ({
    async each(item, step) {
      const { line_split_count, maximum_fragment_size, remove_trailing_newlines: trims } = given;
      const [mostLines, mostBytes] = [line_split_count || Infinity, maximum_fragment_size || Infinity];
      const lines = new Lines(item.content);
      const { textEnd: headerTextEnd, end: headerEnd, hasLine: hasBody } = readHeader(lines, given);
      const header = lines.part(0, headerEnd);
      const headerAlone = trims ? header.slice(0, headerTextEnd) : header;
      const splits = step.split(item, 'splits', 1);
      const add = (content: Content, count: number): void =>
        splits.add(content, { 'text.line.count': String(count), 'fragment.size': String(content.size) });

      if (!hasBody && headerEnd > 0) add(headerAlone, 0);
      for (let hasLine = hasBody, pauseAt = BYTES_AT_A_STRETCH; hasLine; ) {
        const { start } = lines;
        let [end, count] = [start, 0];
        do {
          if (!trims) end = lines.end;
          else if (lines.textEnd > lines.start) end = lines.textEnd;
          hasLine = lines.next();
        } while (++count < mostLines && hasLine && headerEnd + lines.end - start <= mostBytes);

        const body = lines.part(start, end);
        if (headerEnd === 0) {
          if (body.size > 0) add(body, count);
        } else if (body.size === 0) add(headerAlone, count);
        else add(body.size > MOST_INLINE ? await step.write(chunksOf([header, body])) : joined([header, body]), count);
        if (end < pauseAt) continue;
        pauseAt = end + BYTES_AT_A_STRETCH;
        await setImmediate();
        signal.throwIfAborted();
      }
      step.send(item, 'original');
    },
  }),
});
