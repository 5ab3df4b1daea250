import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { remembering } from '../../language/expression/limits.ts';
import type { Match } from '../../language/nifi/java/pattern.ts';
import { groupNumber, replaceMatches } from '../../language/nifi/java/replacement.ts';
import { replaceLiteral } from '../../language/nifi/java/strings.ts';
import { BYTE_ORDER_MARK, charset } from '../charset.ts';
import { checkOption, type Expression, expression, patternOf } from '../expressions.ts';
import { choice, dataSize } from '../fields.ts';
import type { Item } from '../item.ts';
import { defineProcessor } from '../processor.ts';
import { endingOf, linesOf, writeTexts } from '../text-content.ts';

const EVERYTHING = '(?s)(^.*$)';

const LINES = {
  All: () => true,
  'First-Line': (isFirst: boolean) => isFirst,
  'Last-Line': (_: boolean, isLast: boolean) => isLast,
  'Except-First-Line': (isFirst: boolean) => !isFirst,
  'Except-Last-Line': (_: boolean, isLast: boolean) => !isLast,
};

const options = z.strictObject({
  replacement_strategy: choice([
    'Regex Replace',
    'Literal Replace',
    'Always Replace',
    'Prepend',
    'Append',
    'Surround',
    'Substitute Variables',
  ])
    .prefault('Regex Replace')
    .meta({
      description:
        'How the text is changed. `Substitute Variables` fills each `${name}` of the content with that attribute.',
    }),
  search_value: expression
    .prefault(EVERYTHING)
    .meta({ description: 'The pattern, or with `Literal Replace` the text, to look for.' }),
  replacement_value: expression
    .prefault('$1')
    .meta({ description: "What to write. `$1` is a pattern's first group, and `${'$1'}` reads it in an expression." }),
  text_to_prepend: expression.prefault('').meta({ description: 'What `Surround` puts before.' }),
  text_to_append: expression.prefault('').meta({ description: 'What `Surround` puts after.' }),
  evaluation_mode: choice(['Line-by-Line', 'Entire text'])
    .prefault('Line-by-Line')
    .meta({ description: 'Whether each line, with its ending, is taken alone.' }),
  'line-by-line_evaluation_mode': choice(Object.keys(LINES) as (keyof typeof LINES)[])
    .prefault('All')
    .meta({ description: 'Which lines are changed.' }),
  maximum_buffer_size: dataSize
    .prefault('1 MB')
    .meta({ description: 'The longest line, or the largest entire text that is searched.' }),
  character_set: charset,
});

type Options = z.output<typeof options>;

/** The author's text, as plain pieces and numbers of groups. A `$n` beyond the groups is plain. */
const piecesFor = remembering((groupCount) =>
  remembering((text) =>
    Array.from(text.matchAll(/\\([\s\S])|\$(\d+)|[\s\S][^\\$]*/g)).flatMap(
      ([written, escaped, digits]): (string | number)[] => {
        const number = digits && groupNumber(digits, Number(groupCount));
        return number && Number(number) <= Number(groupCount)
          ? [Number(number), digits.slice(number.length)]
          : [escaped ?? written];
      },
    ),
  ),
);

function filled(pieces: (string | number)[], groups: Match['groups']): string {
  let text = '';
  for (const piece of pieces) text += typeof piece === 'string' ? piece : (groups[piece] ?? '');
  return text;
}

/** Only the author's text refers to groups: a `$1` or a backslash in an attribute's value stays as it is. */
function filler(replacement: Expression, item: Item, groupCount: number): (match: Pick<Match, 'groups'>) => string {
  const piecesOf = piecesFor(String(groupCount));
  const constant = replacement.constant === undefined ? undefined : piecesOf(replacement.constant);
  return ({ groups }) => {
    if (constant) return filled(constant, groups);
    const get = (name: string): string | undefined =>
      /^\$\d+$/.test(name) ? (groups[Number(name.slice(1))] ?? undefined) : undefined;
    return replacement
      .parts(item, { get })
      .map((part) => (typeof part === 'string' ? filled(piecesOf(part), groups) : part.value.text))
      .join('');
  };
}

/** For the strategies that search the text. */
function searching(
  { replacement_strategy: strategy, search_value, replacement_value }: Options,
  item: Item,
): ((text: string) => string) | undefined {
  if (strategy === 'Substitute Variables')
    return (text) =>
      text.replace(/(\$?)(\$\{([^${}]+)\})/g, (written, escaper, plain, name) =>
        escaper ? plain : (item.get(name) ?? written),
      );
  if (strategy === 'Literal Replace') {
    const [search, replacement] = [search_value.evaluate(item), replacement_value.evaluate(item)];
    return (text) => (search === '' ? text : replaceLiteral(text, search, replacement));
  }
  if (strategy !== 'Regex Replace') return undefined;
  const pattern = patternOf(search_value, item);
  const fill = filler(replacement_value, item, pattern.groupCount);
  if (search_value.constant === EVERYTHING) return (text) => fill({ groups: [text, text] });
  return (text) => replaceMatches(pattern, text, fill);
}

/** For the others: what goes before the text, and what after. */
function surroundings(
  { replacement_strategy: strategy, replacement_value, text_to_prepend, text_to_append }: Options,
  item: Item,
): [string, string] {
  if (strategy === 'Surround') return [text_to_prepend.evaluate(item), text_to_append.evaluate(item)];
  return strategy === 'Append' ? ['', replacement_value.evaluate(item)] : [replacement_value.evaluate(item), ''];
}

function* entireText(given: Options, item: Item): Generator<string> {
  const change = searching(given, item);
  if (change) {
    if (item.size > given.maximum_buffer_size)
      throw new Failure(
        `The content has ${item.size} bytes, more than maximum_buffer_size.`,
        'Raise it, or set evaluation_mode to Line-by-Line.',
      );
    yield change(given.character_set.decode(item.content.bytes()));
    return;
  }
  const [before, after] = surroundings(given, item);
  yield before;
  if (given.replacement_strategy !== 'Always Replace') yield* given.character_set.pieces(item.content);
  yield after;
}

function* lineByLine(given: Options, item: Item): Generator<string> {
  let change = searching(given, item);
  if (!change) {
    const [before, after] = surroundings(given, item);
    change = (line) => {
      const ending = endingOf(line);
      return (
        before +
        (given.replacement_strategy === 'Always Replace' ? '' : line.slice(0, line.length - ending.length)) +
        after +
        ending
      );
    };
  }
  const isChosen = LINES[given['line-by-line_evaluation_mode']];
  let held: string | undefined;
  let isFirst = true;
  for (const line of linesOf(item.content, given.character_set, given.maximum_buffer_size)) {
    if (held !== undefined) {
      yield isChosen(isFirst, false) ? change(held) : held;
      isFirst = false;
    }
    held = line;
  }
  if (held !== undefined) yield isChosen(isFirst, true) ? change(held) : held;
}

const MARK_BYTES = Buffer.from(BYTE_ORDER_MARK);

/** A byte order mark stays in front, and out of the way of patterns. Other character sets drop it by themselves. */
function* texts(given: Options, item: Item): Generator<string> {
  const isEntire = given.evaluation_mode === 'Entire text';
  const isMarked = given.character_set.isUtf8 && item.content.bytes(MARK_BYTES.length).equals(MARK_BYTES);
  if (isMarked && !(isEntire && given.replacement_strategy === 'Always Replace')) yield BYTE_ORDER_MARK;
  const rest = isMarked ? item.with(undefined, item.content.slice(MARK_BYTES.length)) : item;
  yield* (isEntire ? entireText : lineByLine)(given, rest);
}

export const replaceText = defineProcessor({
  kind: 'replace_text',
  nifi: ['ReplaceText'],
  summary: 'Changes the text of the content, line by line or whole.',
  example: { search_value: '(\\d{4})-(\\d\\d)', replacement_value: '$2/$1' },
  options,
  relationships: ['success', 'failure'],
  check({ replacement_strategy, search_value }, checker) {
    if (replacement_strategy === 'Regex Replace' && search_value.constant !== undefined)
      checkOption(checker, ['search_value'], () => patternOf(search_value));
  },
  create(given) {
    return {
      each: (item, step) =>
        writeTexts(texts(given, item), given.character_set, step, (content) =>
          step.send(item.with(undefined, content), 'success'),
        ),
    };
  },
});
