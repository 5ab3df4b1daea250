// Replaces matches, with Java's `$1`, `${name}` and backslashes in the replacement.
import { Failure } from '../../../common/failure.ts';
import { quoted, requireRoom } from '../../expression/limits.ts';
import type { JavaPattern, Match } from './pattern.ts';

/** Java reads as many digits as still name a group. */
export function groupNumber(digits: string, groupCount: number): string {
  let length = 1;
  while (length < digits.length && Number(digits.slice(0, length + 1)) <= groupCount) length++;
  return digits.slice(0, length);
}

function filledIn(replacement: string, pattern: JavaPattern, { groups }: Match): string {
  let length = 0;
  return replacement.replace(
    /\\([\s\S]?)|\$(?:(\d+)|\{(\w+)\})?/g,
    (_, escaped?: string, digits?: string, name?: string) => {
      if (escaped) return escaped;
      const number = digits && groupNumber(digits, pattern.groupCount);
      const group = groups[number ? Number(number) : (pattern.groupNames.get(name ?? '') ?? -1)];
      if (group === undefined) {
        throw new Failure(
          `The replacement ${quoted(replacement)} ends in a backslash, or has a $ that names no group.`,
          'Write \\$ for a dollar sign and \\\\ for a backslash.',
        );
      }
      length += group?.length ?? 0;
      requireRoom(length);
      return (group ?? '') + (digits?.slice(number?.length) ?? '');
    },
  );
}

export function replaceMatches(
  pattern: JavaPattern,
  text: string,
  replacement: string | ((match: Match) => string),
  most = Infinity,
): string {
  const fill = typeof replacement === 'string' ? (match: Match) => filledIn(replacement, pattern, match) : replacement;
  const next = pattern.searcher(text);
  let result = '';
  let copied = 0;
  for (let count = 0; count < most; count++) {
    const match = next();
    if (!match) break;
    result += text.slice(copied, match.start) + fill(match);
    copied = match.end;
    requireRoom(result.length - copied);
  }
  return result + text.slice(copied);
}
