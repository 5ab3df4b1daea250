// What a mapping asks of the language, and the quick paths that it relies on.
import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { dateOf, fieldsOf, weekday } from '../../src/language/expression/calendar.ts';
import { everyMatch } from '../../src/language/expression/functions/every-match.ts';
import { checkExpression, parseExpression } from '../../src/language/expression/index.ts';
import { compileExpression, toPort } from '../../src/language/expression/sql/index.ts';
import { evaluated, expectFailure } from './expression-support.ts';

function through(text, port, dialect = {}) {
  const { tree, problems } = checkExpression(parseExpression(text), () => 'string', { rows: true, ...dialect });
  if (problems[0]) throw problems[0];
  const typed = port ? toPort(tree, port, dialect) : tree;
  const value = compileExpression(typed, {}, { now: 0, timeZone: 'UTC' })();
  return `${typed.type} ${value}`;
}

test.each([
  ['2.675', { type: 'decimal', precision: 5, scale: 2 }, {}, 'decimal 2.68'],
  ['83807.86', { type: 'decimal', precision: 9, scale: 0 }, { lowPrecision: true }, 'double 83807.86'],
  ['421138378.88', { type: 'string', precision: 10 }, { lowPrecision: true }, 'string 421138379'],
  ['12.3456', { type: 'string', precision: 5 }, {}, 'string 12.35'],
  ["'12.3456'", { type: 'string', precision: 5 }, {}, 'string 12.34'],
  ['-2.5', { type: 'integer' }, {}, 'integer -3'],
  ["'711A1'", { type: 'integer' }, { lenientNumbers: true }, 'integer 711'],
  ["'A12' + 1", undefined, { lenientNumbers: true }, 'decimal 1'],
  ['0.1 + 0.2', undefined, { lowPrecision: true }, 'double 0.30000000000000004'],
  ['1 / 3', undefined, { lowPrecision: true }, 'double 0.3333333333333333'],
  ['1 / 524288', undefined, {}, 'decimal 0.000001907348632812'],
])('%s into %o with %o', (text, port, dialect, expected) => {
  expect(through(text, port, dialect)).toBe(expected);
});

test('a port refuses what does not fit it', () => {
  expectFailure(() => through('999.995', { type: 'decimal', precision: 5, scale: 2 }), /does not fit/);
  expectFailure(() => through('SYSDATE', { type: 'integer' }), /is a date, where a number is needed/);
});

test("a sequence's port is one name", () => {
  expect(parseExpression('seq_key.NEXTVAL + 1').references).toEqual([
    { kind: 'name', name: 'seq_key.NEXTVAL', offset: 0 },
  ]);
});

test("the calendar agrees with JavaScript's", () => {
  const wrong = [];
  for (let days = -719_162; days < 2_932_897; days += days > -30_000 && days < 50_000 ? 1 : 29) {
    const date = BigInt(days) * 86_400_000_000n + 1n;
    const [fields, known] = [fieldsOf(date), new Date(days * 86_400_000)];
    const expected = [known.getUTCFullYear(), known.getUTCMonth() + 1, known.getUTCDate(), known.getUTCDay() + 1, date];
    if (String([fields.year, fields.month, fields.day, weekday(fields), dateOf(fields)]) !== String(expected))
      wrong.push(days);
  }
  expect(wrong).toEqual([]);
});

test('REG_REPLACE finds the matches that RE2 finds', () => {
  const { pattern } = fc.letrec((tie) => ({
    pattern: fc.oneof(
      { maxDepth: 3, depthSize: 'xlarge' },
      fc.constantFrom('a', 'b', '.', '(?s:.)', '(?i:A)', '[^a]', '\\b', '\\B', '^', '$', '(?m:^)', '(?m:$)', '😀', ''),
      fc.tuple(tie('pattern'), fc.constantFrom('', '|'), tie('pattern')).map((parts) => parts.join('')),
      fc
        .tuple(tie('pattern'), fc.constantFrom('', '*', '+', '?', '*?', '{2}'))
        .map(([inner, times]) => `(${inner})${times}`),
    ),
  }));
  const texts = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '\n', '😀') });
  const agrees = fc.property(pattern, texts, (source, text) => {
    const compiled = RE2JS.compile(source);
    const matcher = compiled.matcher(text);
    const expected = [];
    while (matcher.find())
      expected.push(
        Array.from({ length: compiled.groupCount() + 1 }, (_, group) => [
          matcher.start(group),
          matcher.end(group),
        ]).flat(),
      );
    expect([...everyMatch(compiled, text)]).toEqual(expected);
  });
  fc.assert(agrees, { seed: 1, numRuns: 2000 });
});

test('REG_REPLACE does not read the text again for each match', () => {
  expect(evaluated("LENGTH(REG_REPLACE(RPAD('', 300000, 'a'), 'a*b|a', 'xy'))").text).toBe('600000');
});
