// The keys of a Jolt spec, and the order in which they meet the input's keys.
import { javaPattern, quotePattern } from '../java/pattern.ts';
import type { Json, JsonObject } from '../json/value.ts';
import { keyTemplate, splitAt, type Trail, unescaped } from './trail.ts';

export interface SpecKey {
  written: string;
  /** Set if it has neither `*` nor `&`. */
  literal: string | undefined;
  /** The key, then what each `*` matched. */
  match(key: string, trail: Trail): string[] | undefined;
}

const has = (written: string, mark: string): boolean => written.replace(/\\./gs, '').includes(mark);

export function specKey(written: string): SpecKey {
  if (written === '*') return { written, literal: undefined, match: (key) => [key, key] };
  if (has(written, '*')) {
    const source = written.replace(/\\?./gs, (token) => (token === '*' ? '(.+?)' : quotePattern(unescaped(token))));
    const pattern = javaPattern(`\\A${source}\\z`, 's');
    return { written, literal: undefined, match: (key) => pattern.find(key)?.groups as string[] | undefined };
  }
  const wanted = keyTemplate(written);
  return {
    written,
    literal: has(written, '&') ? undefined : unescaped(written),
    match: (key, trail) => (key === wanted(trail) ? [key] : undefined),
  };
}

/** A key `a|b` stands for two. */
export function alternatives(spec: JsonObject): [string, Json][] {
  return [...spec].flatMap(([key, value]) => splitAt(key, '|').map((each): [string, Json] => [each, value]));
}

/** Literals first, then keys with `&`, then patterns from the longest down. */
export function byPrecedence({ key: left }: { key: SpecKey }, { key: right }: { key: SpecKey }): number {
  const rank = (key: SpecKey): number => (key.literal !== undefined ? 0 : has(key.written, '*') ? 2 : 1);
  if (rank(left) !== rank(right) || rank(left) === 0) return rank(left) - rank(right);
  return right.written.length - left.written.length || (left.written < right.written ? -1 : 1);
}

/** The first rule, in order of precedence, that takes this key. */
export function firstMatch<Rule extends { key: SpecKey }>(
  rules: Rule[],
  key: string,
  trail: Trail,
): [Rule, string[]] | undefined {
  for (const rule of rules) {
    const captures = rule.key.match(key, trail);
    if (captures) return [rule, captures];
  }
  return undefined;
}
