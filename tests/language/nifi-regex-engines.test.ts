import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JavaPattern } from '../../src/language/nifi/java/pattern.ts';

const joined = (parts, maxLength) => fc.array(parts, { maxLength }).map((all) => all.join(''));
const count = fc.constantFrom('', '', '', '?', '*', '+', '*?', '??', '{2}', '{1,2}');
const counted = (atom) => fc.tuple(atom, count).map((parts) => parts.join(''));
const simple = fc.oneof(
  { weight: 5, arbitrary: counted(fc.constantFrom('a', 'b', '.', '\\d', '\\s', '[^a]', '\\W', '[a\\n]', '😀')) },
  fc.constantFrom('^', '$', '\\z', '|'),
);
const pattern = joined(fc.oneof(simple, counted(joined(simple, 3).map((body) => `(${body})`))), 4);
const text = joined(fc.constantFrom('a', 'b', '1', ' ', '\n', '\r', '\u2028', 'é', '😀'), 7);

function resultsOf(source, subject) {
  const compiled = new JavaPattern(source, '');
  const next = compiled.searcher(subject);
  const found = [compiled.matches(subject), compiled.wholeMatch(subject)];
  for (let match = next(); match; match = next()) found.push(match);
  return found;
}

test('a pattern matches the same on whichever engine takes it', () => {
  fc.assert(
    fc.property(pattern, text, (source, subject) => {
      // An empty look-ahead changes nothing, and only our own engine takes it.
      expect(resultsOf(source, subject)).toEqual(resultsOf(`(?=)(?:${source})`, subject));
    }),
    { seed: 5, numRuns: 3000 },
  );
});
