// Compares texts, and says how they differ.
import { structuredPatch } from 'diff';
import { isoText, momentOf } from '../../connectors/loading/moments.ts';
import { digitsOf, isPlainNumber, spell } from '../../connectors/loading/numbers.ts';
import type { Matcher } from './fields.ts';

const MOST_DIFF_LINES = 60;
const MOST_EDITS = 2000;
const LONGEST_LINE = 400;

export interface Difference {
  /** It follows the name of what was compared. */
  says: string;
  /** Lines that start with `-` were expected, and those with `+` were found. */
  diff?: string[];
}

/** Spells out what looks like other text: odd spaces, marks of no width, and accents that stand apart from their letters. */
function unmistakable(text: string): string {
  const hidden = text === text.normalize() ? /(?! )[\p{Z}\p{Cf}]/gu : /(?! )[\p{Z}\p{Cf}\p{M}]/gu;
  return text.replace(hidden, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
}

/** Spaces at a line's end and control characters would be unseen, or would command the terminal. */
function visible(line: string): string {
  const shown = line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
  return unmistakable(shown)
    .replace(/\p{Cc}/gu, (mark) => (mark < ' ' ? JSON.stringify(mark).slice(1, -1) : '\uFFFD'))
    .replace(/(?<=.) $/, '␣');
}

function abridged(lines: string[]): string[] {
  const left = lines.length - MOST_DIFF_LINES;
  return [...lines.slice(0, MOST_DIFF_LINES).map(visible), ...(left > 0 ? [` … and ${left} more lines`] : [])];
}

const marked = (mark: string, text: string): string[] =>
  text
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => mark + line);

export function lineDiff(expected: string, found: string): string[] {
  const patch = structuredPatch('', '', expected, found, '', '', { context: 3, maxEditLength: MOST_EDITS });
  if (!patch) return [...abridged(marked('-', expected)), ...abridged(marked('+', found))];
  return abridged(patch.hunks.flatMap(({ lines }, index) => (index > 0 ? [' …', ...lines] : lines)));
}

export function plainNumber(text: string): string {
  const digits = isPlainNumber(text) ? digitsOf(text) : undefined;
  return digits ? spell(digits) : text;
}

/** One spelling for each moment. A date is its midnight, and a time with no zone is in UTC. */
export function plainMoment(text: string): string {
  const moment = momentOf(text);
  if (!moment || moment.era) return text;
  const [clock = '', fraction = ''] = (moment.time ?? '00:00').split('.');
  const instant = new Date(isoText(`${moment.date}T${clock}${moment.zone ?? 'Z'}`));
  if (Number.isNaN(instant.getTime())) return text;
  const whole = instant.toISOString().replace('.000Z', '').replace('T', ' ');
  return `${whole}.${fraction}`.replace(/\.?0*$/, '').replace(/ 00:00:00$/, '');
}

const isShort = (text: string | null): boolean => text === null || (text.length < 60 && !text.includes('\n'));
const quoted = (text: string | null): string => (text === null ? 'nothing' : unmistakable(JSON.stringify(text)));

/** With `byValue`, numbers and times are equal however they are spelt. */
export function textDifference(expected: Matcher, found: string | null, byValue = false): Difference | undefined {
  const beside = (wanted: string): Difference =>
    found === null || isShort(found)
      ? { says: `is ${quoted(found)}, and should ${wanted}.` }
      : { says: `should ${wanted}.`, diff: abridged(marked('+', found)) };
  if (expected === null) return found === null ? undefined : beside('be nothing');
  if (typeof expected === 'string') {
    const plain = (text: string): string => (byValue ? plainMoment(plainNumber(text)) : text);
    if (found !== null && plain(found) === plain(expected)) return undefined;
    if (isShort(expected) && isShort(found)) return beside(`be ${quoted(expected)}`);
    return { says: found === null ? 'is missing.' : 'differs.', diff: lineDiff(expected, found ?? '') };
  }
  if (found === null) return { says: 'is missing.' };
  const missing = expected.contains?.find((part) => !found.includes(part));
  const unwanted = expected.lacks?.find((part) => found.includes(part));
  if (missing !== undefined) return beside(`contain ${quoted(missing)}`);
  if (unwanted !== undefined) return beside(`lack ${quoted(unwanted)}`);
  return expected.matches?.matcher(found).find() === false
    ? beside(`match /${expected.matches.pattern()}/`)
    : undefined;
}
