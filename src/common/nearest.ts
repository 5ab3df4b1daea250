import { distance } from 'fastest-levenshtein';

const sorted = (name: string): string => [...name].sort().join('');

/** The known name that `name` most likely is a slip for, if any is close enough. */
export function nearest(name: string, known: Iterable<string>): string | undefined {
  const wanted = name.toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(wanted.length > 3 ? 2 : 1, Math.floor(wanted.length / 4)) + 1;
  for (const candidate of known) {
    const other = candidate.toLowerCase();
    const edits = distance(wanted, other);
    // Two letters typed in the wrong order are one slip.
    const apart = edits === 2 && sorted(wanted) === sorted(other) ? 1 : edits;
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best;
}

const MOST_LISTED = 20;

/** A fix for an unknown name: the nearest known one, else the choices. */
export function suggest(name: string, known: Iterable<string>): string {
  const names = [...known];
  const guess = nearest(name, names);
  if (guess !== undefined) return `Did you mean "${guess}"?`;
  if (names.length === 0) return 'There are none.';
  return `Choose from: ${names.slice(0, MOST_LISTED).join(', ')}${names.length > MOST_LISTED ? ', …' : '.'}`;
}
