import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { flag, text } from '../../definition/fields.ts';
import { type JavaPattern, javaPattern, quotePattern } from '../../language/nifi/index.ts';
import { charset, unmarked } from '../charset.ts';
import { checkOption } from '../expressions.ts';
import { dataSize, whole } from '../fields.ts';
import { defineProcessor } from '../processor.ts';

const USUAL_BUFFER = 1024 * 1024;
const off = (description: string) => flag.default(false).meta({ description });

const options = z.strictObject({
  properties: z
    .record(z.string(), text)
    .default({})
    .meta({ description: 'Attributes, each with its pattern. `name` and `name.1` get the first group.' }),
  character_set: charset,
  maximum_buffer_size: dataSize.optional().meta({
    description: 'Only this much is searched. Unset, it is 1 MB, and a match that this would cut short fails.',
  }),
  maximum_capture_group_length: whole.optional().meta({ description: 'Longer values are cut. Unset, none is cut.' }),
  include_capture_group_0: flag.default(true).meta({ description: 'Whether `name.0` gets the whole match.' }),
  enable_repeating_capture_group: off('Whether every match is taken, with the numbers going on.'),
  enable_named_group_support: off('Whether a group `(?<year>…)` sets `name.year`, in place of a number.'),
  'enable_case-insensitive_matching': off('As `(?i)`.'),
  permit_whitespace_and_comments_in_pattern: off('As `(?x)`.'),
  enable_dotall_mode: off('As `(?s)`.'),
  enable_multiline_mode: off('As `(?m)`.'),
  enable_unix_lines_mode: off('As `(?d)`.'),
  enable_unicode_predefined_character_classes: off('As `(?U)`.'),
  'enable_unicode-aware_case_folding': off('Has no effect: letter case always follows Unicode.'),
  enable_literal_parsing_of_the_pattern: off('Whether the patterns are plain text.'),
  enable_canonical_equivalence: off('Whether patterns and content are both composed (NFC) first.'),
});

type Options = z.output<typeof options>;

function patternFrom(written: string, given: Options): JavaPattern {
  const flags = Object.entries({
    i: given['enable_case-insensitive_matching'],
    x: given.permit_whitespace_and_comments_in_pattern,
    s: given.enable_dotall_mode,
    m: given.enable_multiline_mode,
    d: given.enable_unix_lines_mode,
    U: given.enable_unicode_predefined_character_classes,
  }).flatMap(([letter, isOn]) => (isOn ? letter : []));
  const source = given.enable_canonical_equivalence ? written.normalize() : written;
  return javaPattern(given.enable_literal_parsing_of_the_pattern ? quotePattern(source) : source, flags.join(''));
}

/** Sets the attributes of one pattern, and gives where its last match ends. */
function extract(
  name: string,
  pattern: JavaPattern,
  content: string,
  given: Options,
  found: Record<string, string>,
): number {
  const set = (key: string, value: string | null | undefined): void => {
    if (value) found[key] = value.slice(0, given.maximum_capture_group_length);
  };
  const byName = given.enable_named_group_support && pattern.groupNames.size > 0;
  const next = pattern.searcher(content);
  let end = -1;
  let number = 0;
  for (
    let match = next(), round = 0;
    match;
    match = given.enable_repeating_capture_group ? next() : undefined, round++
  ) {
    const { groups } = match;
    end = match.end;
    if (round === 0 && given.include_capture_group_0) set(`${name}.0`, groups[0]);
    if (byName) {
      for (const [group, index] of pattern.groupNames)
        set(`${name}.${group}${round === 0 ? '' : `.${round}`}`, groups[index]);
      continue;
    }
    const values = groups.length > 1 ? groups.slice(1) : groups;
    if (round === 0) set(name, values[0]);
    if (groups.length > 1 || given.enable_repeating_capture_group)
      for (const value of values) set(`${name}.${++number}`, value);
  }
  return end;
}

export const extractText = defineProcessor({
  kind: 'extract_text',
  nifi: ['ExtractText'],
  summary: 'Sets attributes to what patterns find in the content.',
  example: { properties: { order: 'Order #(\\d+)' } },
  options,
  aliases: { enable_named_groups: 'enable_named_group_support' },
  relationships: ['matched', 'unmatched'],
  check(given, checker) {
    for (const [name, written] of Object.entries(given.properties))
      checkOption(checker, ['properties', name], () => patternFrom(written, given));
  },
  create(given) {
    const patterns = Object.entries(given.properties).map(
      ([name, written]) => [name, patternFrom(written, given)] as const,
    );
    const { maximum_buffer_size: buffer, character_set } = given;
    return {
      each(item, step) {
        const bytes = item.content.bytes(buffer ?? USUAL_BUFFER);
        const seen = unmarked(character_set.glance(bytes));
        const content = given.enable_canonical_equivalence ? seen.normalize() : seen;
        const found: Record<string, string> = {};
        for (const [name, pattern] of patterns) {
          const end = extract(name, pattern, content, given, found);
          if (end === content.length && buffer === undefined && item.size > USUAL_BUFFER)
            throw new Failure(
              `The match of "${name}" runs past the first 1 MB of the content.`,
              'Set maximum_buffer_size.',
            );
        }
        const values = Object.values(found);
        // This throws if the mark stands for bytes that are not text.
        if (values.some((value) => value.includes('\ufffd'))) character_set.decode(bytes);
        step.send(values.length > 0 ? item.with(found) : item, values.length > 0 ? 'matched' : 'unmatched');
      },
    };
  },
});
