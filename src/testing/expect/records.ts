// Compares things with named parts, such as mails and items, by the parts that a test names.
import type { Path } from '../../definition/component.ts';
import type { Matcher } from './fields.ts';
import { type Difference, textDifference } from './text.ts';

type Scalar = string | number | null | undefined;
export type Found = Record<string, Scalar | Record<string, Scalar>>;
export type Wanted = Record<string, Matcher | number | Record<string, Matcher> | undefined>;

/** Its path starts at `expect`. */
export type Mismatch = Difference & { path: Path };

/** The parts that are maps themselves. A run's variables and outputs ignore letter case. */
const MAPS = /^(attributes|attachments|options|outputs|variables)$/;
const BY_VALUE = /^(outputs|variables|started_at|ended_at)$/;

function memberOf(map: Found[string], name: string, ignoresCase: boolean): Scalar {
  const fold = (key: string): string => (ignoresCase ? key.replace(/^\$\$/, '').toLowerCase() : key);
  return Object.entries<Scalar>(Object(map)).find(([key]) => fold(key) === fold(name))?.[1];
}

export function recordMismatches(wanted: Wanted, found: Found, path: Path): Mismatch[] {
  return Object.entries(wanted).flatMap(([key, expected]) => {
    if (expected === undefined) return [];
    const byValue = BY_VALUE.test(key);
    const compare = (matcher: Matcher | number, value: Found[string], ...steps: Path): Mismatch[] => {
      const text = value === undefined || value === null ? null : String(value);
      const difference = textDifference(typeof matcher === 'number' ? String(matcher) : matcher, text, byValue);
      return difference ? [{ ...difference, path: [...path, key, ...steps] }] : [];
    };
    if (!MAPS.test(key)) return compare(expected as Matcher, found[key]);
    return Object.entries(expected as Record<string, Matcher>).flatMap(([name, matcher]) =>
      compare(matcher, memberOf(found[key], name, byValue), name),
    );
  });
}

/** For each found one, the wanted one that it stands for. A loose expectation gives way to a stricter one. */
function pairUp(wanted: Wanted[], found: Found[]): Map<number, number> {
  const fits = wanted.map((each) =>
    [...found.keys()].filter((at) => recordMismatches(each, found[at] as Found, []).length === 0),
  );
  const pairs = new Map<number, number>();
  function place(index: number, tried: Set<number>): boolean {
    const free = fits[index]?.find((at) => !pairs.has(at));
    const chosen = free ?? fits[index]?.find((at) => !tried.has(at) && place(pairs.get(at) as number, tried.add(at)));
    if (chosen !== undefined) pairs.set(chosen, index);
    return chosen !== undefined;
  }
  for (const index of wanted.keys()) place(index, new Set());
  return pairs;
}

/** In any order. `summary` tells of one that was found, in a line. */
export function listMismatches(
  wanted: Wanted[] | number,
  found: Found[],
  path: Path,
  summary: (one: Found) => string,
): Mismatch[] {
  const list = typeof wanted === 'number' ? [] : wanted;
  const count = typeof wanted === 'number' ? wanted : wanted.length;
  const pairs = pairUp(list, found);
  const [matched, spare] = [new Set(pairs.values()), found.filter((_, at) => !pairs.has(at))];
  const mismatches: Mismatch[] = [];
  if (found.length !== count) {
    const diff = spare.slice(0, 10).map((one) => `+${summary(one)}`);
    mismatches.push({ path, says: `has ${found.length}, and should have ${count}.`, diff });
  }
  for (const [index, each] of list.entries()) {
    if (matched.has(index)) continue;
    const [nearest] = spare
      .map((one, at) => ({ at, faults: recordMismatches(each, one, [...path, index]) }))
      .sort((a, b) => a.faults.length - b.faults.length);
    if (nearest) spare.splice(nearest.at, 1);
    mismatches.push(...(nearest?.faults ?? [{ path: [...path, index], says: 'is missing.' }]));
  }
  return mismatches;
}
