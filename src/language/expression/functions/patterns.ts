// Regular expressions, on RE2's engine, which never backtracks.

import { RE2JS, RE2JSSyntaxException } from 're2js';
import { Failure } from '../../../common/failure.ts';
import { type FunctionDeclaration, strict, truth } from '../declaration.ts';
import { quoted, remembering, requireRoom } from '../limits.ts';
import { extractSql, matchSql, replaceSql } from '../sql/patterns.ts';
import { everyMatch, type Spans } from './every-match.ts';

const LONGEST_PATTERN = 10_000;
const NEEDS_BACKTRACKING = /^(\\[1-9gk]|\(\?(<?[=!]|>|P=)|[*+?}]\+)/;

const compiled = remembering((pattern): RE2JS => {
  const problem = `The pattern ${quoted(pattern)}`;
  if (pattern.length > LONGEST_PATTERN)
    throw new Failure(`${problem} is longer than 10,000 characters.`, 'Split it up.');
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error;
    if (!NEEDS_BACKTRACKING.test(error.input ?? '')) {
      throw new Failure(
        `${problem} is not valid: ${error.error}.`,
        'Put \\ before a character that stands for itself.',
      );
    }
    throw new Failure(
      `${problem} uses a back-reference, look-around or possessive match, which patterns here do not have, so that they run in linear time.`,
      'Capture the surrounding text in groups, or join several REG_MATCH calls with AND and NOT.',
    );
  }
});

const PATTERN_SECOND = { 1: compiled };

function extract(text: string, pattern: string, group: number | undefined, fromStart = 0): string | null {
  const matcher = compiled(pattern).matcher(text);
  const groups = matcher.groupCount();
  const wanted = group ?? Math.min(groups, 1);
  if (wanted < 0 || wanted > groups) {
    throw new Failure(`The pattern ${quoted(pattern)} has no group ${wanted}.`, `Ask for one from 0 to ${groups}.`);
  }
  // A match of the whole text comes first, so that a lazy group at the pattern's end reaches the text's end.
  const found = matcher.matches() || (fromStart === 0 ? matcher.find(0) : matcher.lookingAt());
  return found ? matcher.group(wanted) : null;
}

/** `$1` or `\1` stands for a group, if the pattern has that group. `\$` is a dollar sign. */
function filledIn(replacement: string, whole: string, spans: Spans): string {
  let length = 0;
  return replacement.replace(/\\\$|[$\\]([1-9])/g, (written, digit: string | undefined) => {
    if (digit === undefined) return '$';
    const [start, end] = spans.slice(2 * Number(digit));
    const text = start === undefined ? written : whole.slice(start, end);
    length += text.length;
    requireRoom(length);
    return text;
  });
}

function replace(text: string, pattern: string, replacement: string, count = 0): string {
  let result = '';
  let from = 0;
  let done = 0;
  for (const spans of everyMatch(compiled(pattern), text)) {
    result += text.slice(from, spans[0]) + filledIn(replacement, text, spans);
    from = spans[1] as number;
    requireRoom(result.length + text.length - from);
    if (++done === count) break;
  }
  return result + text.slice(from);
}

export const patternFunctions: FunctionDeclaration[] = [
  {
    name: 'REG_MATCH',
    signature: 'REG_MATCH(text, pattern)',
    summary: '1 if the pattern matches the whole text, else 0.',
    example: { expression: "REG_MATCH('01234', '\\d{5}')", result: '1' },
    forms: () => [
      strict(
        ['string', 'string'],
        'integer',
        (text, pattern) => truth(compiled(pattern).matches(text)),
        PATTERN_SECOND,
      ),
    ],
    sql: matchSql(compiled),
  },
  {
    name: 'REG_EXTRACT',
    signature: 'REG_EXTRACT(text, pattern [, group [, from_start]])',
    summary: 'What a group matched, by default the first; group 0 is the whole match. NULL if nothing matches.',
    example: { expression: "REG_EXTRACT('sales_2024.csv', '(\\w+)_(\\d+)', 2)", result: '2024' },
    forms: () => [strict(['string', 'string', 'integer?', 'integer?'], 'string', extract, PATTERN_SECOND)],
    sql: extractSql(compiled),
  },
  {
    name: 'REG_REPLACE',
    signature: 'REG_REPLACE(text, pattern, replacement [, count])',
    summary: 'The text with every match replaced, or the first `count` of them. `$1` stands for the first group.',
    example: { expression: "REG_REPLACE('Doe, Jane', '(\\w+), (\\w+)', '$2 $1')", result: 'Jane Doe' },
    forms: () => [strict(['string', 'string', 'string', 'integer?'], 'string', replace, PATTERN_SECOND)],
    sql: replaceSql(compiled),
  },
];
