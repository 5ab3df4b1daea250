import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { convertValue, isTrue } from '../../src/language/expression/index.ts';
import { evaluated, expectFailure, table } from './expression-support.ts';

describe('NULL', () => {
  table([
    ['NULL + 1', null],
    ['-NULL', null],
    ['NOT NULL', null],
    ['NULL = NULL', null],
    ['NULL / 0', null],
    ["'a' || NULL || 'b'", 'ab'],
    ['NULL || NULL', null],
    ['NULL AND FALSE', '0'],
    ['NULL AND TRUE', null],
    ['NULL OR TRUE', '1'],
    ['NULL OR FALSE', null],
    ["ISNULL('')", '0'],
    ['0.1 AND -1', '1'],
    ['0.0 OR 0e0', '0'],
  ]);
});

describe('numbers', () => {
  table([
    ['0.1 + 0.2', '0.3'],
    ['1234567890123456.78 + 0.01', '1234567890123456.79'],
    ['19.90 * 3', '59.7'],
    ['7 / 2', '3.5'],
    ['-2 / 3', '-0.666666666666666667'],
    ['0.00000000000000000000001 / 1', '0.00000000000000000000001'],
    ['(1000 / 3) * (1000 / 3)', '111111.11111111111111088888888888888889'],
    ['-7.5 % 2', '-1.5'],
    ['2147483647 + 1', '2147483648'],
    ['9007199254740992 + 1', '9007199254740993'],
    ['9007199254740993 > 9007199254740992.5', '1'],
    ['1.50 = 1.5', '1'],
    ['0e0 * -1', '0'],
    ['9223372036854775807 + 1', /does not fit a bigint/],
    ['99999999999999999999999999999999999999 + 1', /38 digits/],
    ['1e308 * 10', /too large for a double/],
    ['1 / 0', /divides by zero/],
    ['1 % 0', /divides by zero/],
    ['1e0 / 0', /divides by zero/],
    ["'5' * 2", '10'],
    ["('5' || 'x') * 2", /"5x" is not a number/],
  ]);

  test('decimal arithmetic undoes itself', () => {
    const decimal = fc
      .tuple(fc.bigInt(-(10n ** 15n), 10n ** 15n), fc.nat(9))
      .map(([units, scale]) => `${units}e-${scale}`);
    const property = fc.property(decimal, decimal, (a, b) => {
      expect(evaluated('$$a + $$b - $$b = +$$a AND ($$b = 0 OR $$a * $$b / $$b = +$$a)', { a, b }).text).toBe('1');
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('text', () => {
  table([
    ["'a' = 'a '", '0'],
    ["'B' < 'a'", '1'],
    ["'' < 'a'", '1'],
    ["'😀' > '\uFFFD'", '1'],
    ["'10' < '9'", '1'],
  ]);

  test('sorts as its UTF-8 bytes do', () => {
    const text = fc.string({ unit: fc.constantFrom('a', '\uFFFD', '😀', '😁', '𐀀'), maxLength: 3 });
    const property = fc.property(text, text, (a, b) => {
      expect(evaluated(`'${a}' < '${b}'`).text).toBe(Buffer.compare(Buffer.from(a), Buffer.from(b)) < 0 ? '1' : '0');
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('untyped values', () => {
  table(
    [
      ['$$zip', '01234'],
      ['IIF(1, $$zip, 0)', '01234'],
      ['DECODE(1, 1, $$zip, 0.5)', '01234'],
      ['CHOOSE(1, $$zip, 2)', '01234'],
      ["$$zip || ''", '01234'],
      ['TO_CHAR($$zip)', '01234'],
      ['IIF(0, $$zip, 2.5) * 2', '5'],
      ['$$zip = 1234', '1'],
      ["$$zip = '1234'", '0'],
      ['$$zip = $$plain', '0'],
      ['$$plain > $$nine', '1'],
      ['$$padded + 1', '43'],
      ['$$yes AND $$yes = TRUE', '1'],
      ['$$word > 1', /"eu" is not a number/],
      ["$$day < TO_DATE('2024-02-01')", '1'],
      ['$$word < SYSDATE', /"eu" is not a date/],
      ['TRUNC($$day)', '2024-01-31T00:00:00.000Z'],
      ['ROUND($$fraction)', '3'],
      ['ROUND($$fraction, $$one)', '2.6'],
      ["$$price || ' EUR'", '19.90 EUR'],
      ['$$price', '19.90'],
    ],
    {
      zip: '01234',
      plain: '1234',
      nine: '9',
      one: '1',
      fraction: '2.55',
      padded: '  42',
      yes: 'true',
      word: 'eu',
      day: '2024-01-31T18:00:00Z',
      price: { type: 'decimal', text: '19.90' },
    },
  );

  test('an expression cannot make a value that is spliced', () => {
    expect(evaluated('$$clause', { clause: { type: 'sql', text: '1=1' } })).toEqual({ type: 'string', text: '1=1' });
  });
});

test.each([
  ['integer', null, false],
  ['integer', '0', false],
  ['decimal', '0.001', true],
  ['untyped', '0.0', false],
  ['untyped', '-1', true],
  ['string', 'yes', /not a number/],
  ['datetime', '2024-01-31', /is a date, where a number/],
])('isTrue of the %s %s', (type, text, expected) => {
  if (expected instanceof RegExp) expectFailure(() => isTrue({ type, text }), expected);
  else expect(isTrue({ type, text })).toBe(expected);
});

test.each([
  ['untyped', '19.90', 'decimal', '19.90'],
  ['untyped', '007', 'integer', '007'],
  ['untyped', ' 5 ', 'bigint', '5'],
  ['untyped', '5.00', 'integer', '5'],
  ['untyped', 'true', 'integer', '1'],
  ['untyped', ' a ', 'string', ' a '],
  ['untyped', '2024-01-31', 'datetime', '2024-01-31'],
  ['untyped', '01/31/2024 18:30', 'datetime', '01/31/2024 18:30'],
  ['untyped', null, 'identifier', null],
  ['untyped', 'sales.Größe_2', 'identifier', 'sales.Größe_2'],
  ['untyped', '\\x00ff', 'binary', '\\x00ff'],
  ['untyped', '12abc', 'integer', /"12abc" is not a number/],
  ['untyped', '1.5', 'integer', /"1.5" is not a whole number/],
  ['untyped', '1,5', 'decimal', /no grouping/],
  ['untyped', '', 'double', /not a number/],
  ['untyped', '0x10', 'double', /not a number/],
  ['untyped', '2147483648', 'integer', /Use a bigint/],
  ['untyped', '31/01/2024', 'datetime', /month first/],
  ['untyped', '2023-02-29', 'datetime', /not a date/],
  ['untyped', 'a; DROP TABLE b', 'identifier', /not a plain name/],
  ['untyped', 'a..b', 'identifier', /not a plain name/],
  ['decimal', '2.5', 'integer', '3'],
  ['bigint', '2147483648', 'integer', /does not fit/],
  ['double', '1e+21', 'decimal', '1000000000000000000000'],
  ['double', '0.30000000000000004', 'string', '0.30000000000000004'],
  ['datetime', '2024-01-31', 'string', '01/31/2024 00:00:00.000000'],
  ['integer', '20240131', 'datetime', /is a number, where a date/],
  ['binary', '\\x6162', 'string', 'ab'],
])('the %s %j as %s', (from, text, type, expected) => {
  const converted = () => convertValue({ type: from, text }, type, 'UTC');
  if (expected instanceof RegExp) expectFailure(converted, expected);
  else expect(converted()).toEqual({ type, text: expected });
});
