import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Failure } from '../../src/common/failure.ts';
import { checkExpression, ExpressionError, functions, parseExpression } from '../../src/language/expression/index.ts';
import { evaluated, expectFailure, table } from './expression-support.ts';

describe('precedence', () => {
  table([
    ['2 + 3 * 4', '14'],
    ['(2 + 3) * 4', '20'],
    ['10 - 4 - 3', '3'],
    ['24 / 4 / 2', '3'],
    ['2 * 7 % 4', '2'],
    ['- - 2 * -3', '-6'],
    ["1 + 2 || 3 * 4 || 'x'", '312x'],
    ["'a' || 'b' < 'ac'", '1'],
    ['1 < 2 = 3 < 4', '1'],
    ['NOT 2 = 1', '0'],
    ['NOT (2 = 1)', '1'],
    ['1 OR 0 AND 0', '1'],
    ['0 AND 0 OR 1', '1'],
    ['1 <> 2 AND 1 != 2 AND 1 ^= 2 AND 1 <= 1 AND 1 >= 1', '1'],
  ]);
});

describe('words, literals and comments', () => {
  table([
    ["iif (tRUE and not false, 'y', 'n')", 'y'],
    ['1 -- one\r\n + // more\n 2 --', '3'],
    ["'a--b//c'", 'a--b//c'],
    ["'O''Hare' || ''''", "O'Hare'"],
    ["'C:\\new'", 'C:\\new'],
    ['.5 + 5. + 1e1', '15.5'],
    ['DD_REJECT || TC_ROLLBACK_AFTER || Succeeded || FAILED', '3413'],
    ['(1)AND(1)', '1'],
  ]);
});

describe('references', () => {
  const found = (text, options) => parseExpression(text, options).references;

  test.each([
    ['$$Name', { kind: 'variable', name: 'Name' }],
    ['{pipeline:größe}', { kind: 'variable', name: 'größe' }],
    ['$load.Status', { kind: 'task', task: 'load', name: 'Status' }],
    ['$outer.1st-load.rows-1.5', { kind: 'task', task: 'outer.1st-load', name: 'rows' }],
    ['$status', { kind: 'task', task: undefined, name: 'status' }],
    ['$InputFile1', { kind: 'parameter', name: 'InputFile1' }],
    ['$PMorders@TableName', { kind: 'parameter', name: 'PMorders@TableName' }],
    ['{secret:PG}', { kind: 'secret', name: 'PG' }],
    ['{env:HOME}', { kind: 'env', name: 'HOME' }],
    ['WORKFLOWSTARTTIME', { kind: 'name', name: 'WORKFLOWSTARTTIME' }],
    ['ORDER_NO', { kind: 'name', name: 'ORDER_NO' }],
    ['NOTE', { kind: 'name', name: 'NOTE' }],
    ['[Order Date]', { kind: 'name', name: 'Order Date' }],
    ['__proto__', { kind: 'name', name: '__proto__' }],
    ['constructor', { kind: 'name', name: 'constructor' }],
  ])('%s', (text, reference) => expect(found(` ${text}`)).toEqual([{ ...reference, offset: 1 }]));

  test('a mapping can switch off placeholders and status words', () => {
    expect(found("'{env:X}' || FAILED", { placeholders: false, statusWords: false })).toEqual([
      { kind: 'name', name: 'FAILED', offset: 13 },
    ]);
  });

  test('a port whose expression is commented out can be read as NULL', () => {
    expect(parseExpression('-- TRUNC(x)', { whenEmpty: 'NULL' }).root).toMatchObject({ kind: 'literal', value: null });
  });

  test('PROC_RESULT is no port', () =>
    expect(found(':SP.next_id(a, PROC_RESULT)').map(({ name }) => name)).toEqual(['a']));

  table(
    [
      ["'<{pipeline:tricky}>'", "<' || ABORT('x') || '{env:zip}>"],
      ["'{pipeline:day}/{env:zip}'", '2024-01-31/01234'],
      ["'{pipeline:none}'", ''],
      ["'$$zip {a:b} {'", '$$zip {a:b} {'],
      ['{pipeline:zip} + 1', '1235'],
      ['IIF(1, 2, $$missing)', '2'],
      ['0 AND $$missing', '0'],
      ['1 + $$missing', /Nothing is called missing/],
    ],
    {
      tricky: "' || ABORT('x') || '{env:zip}",
      zip: '01234',
      day: { type: 'datetime', text: '2024-01-31' },
      none: { type: 'string', text: null },
    },
  );
});

describe('mistakes', () => {
  test.each([
    ['a == 1', 2, /single =/],
    ['a && b', 2, /Write AND/],
    ['a | b', 2, /Write OR/],
    ['a = "eu"', 4, /single quotes/],
    ['a = ‘eu’', 4, /straight single quotes/],
    ['!a', 0, /Write NOT/],
    ['a IS NULL', 2, /ISNULL/],
    ['a IN (1, 2)', 2, /IN\(value/],
    ["a LIKE 'x%'", 2, /REG_MATCH/],
    ['${name}', 0, /\$\$name/],
    ["1 || 'abc", 5, /no closing quote/],
    ['IIF(a, 1', 8, /ends where it needs/],
    ['IIF(a, , 1)', 7, /needs a value/],
    ['a AND', 5, /ends where it needs a value/],
    ['(a))', 3, /brackets pair up/],
    ['12abc', 2, /needs an operator/],
    ['SUM(*)', 4, /Only COUNT/],
    ['1e999', 0, /too large/],
    ['', 0, /needs a value/],
  ])('%s', (text, offset, message) => {
    expect(() => parseExpression(text)).toThrow(message);
    expect(() => parseExpression(text)).toThrow(expect.objectContaining({ offset, constructor: ExpressionError }));
  });

  const problemsOf = (text) => checkExpression(parseExpression(text), ({ name }) => name).problems;

  test.each([
    ['UPER(string)', /Did you mean "UPPER"/],
    ['NVL(string, 0)', /IIF\(ISNULL/],
    ['constructor(1)', /no function/],
    ['__proto__()', /no function/],
    ['SUBSTR(string)', /cannot take 1 argument\. Write SUBSTR\(text, start/],
    ['IIF(1)', /cannot take 1 argument/],
    ['DECODE(1, 2)', /cannot take 2 arguments/],
    ["ADD_TO_DATE(integer, 'DD', 1)", /Argument 1 of ADD_TO_DATE must be a date, but it is a number/],
    ['datetime + 1', /ADD_TO_DATE/],
    ['datetime > 1', /compares a number with a date/],
    ["integer = 'SUCCEEDED'", /takes no quotes/],
    ['IIF(1, datetime, 0)', /mixes a number with a date/],
    ['datetime AND 1', /must be a number/],
    ["integer + 'one'", /"one" is not a number/],
    ["TO_CHAR(datetime, 'YYYY-MM-DDTHH')", /double quotes/],
    ["TRUNC(datetime, 'WEEK')", /not a part of a date/],
    ["REG_MATCH(string, '(')", /not valid/],
    ['SUM(integer)', /aggregate step/],
    ['CUME(integer)', /rows of a mapping/],
    ["ERROR('x')", /rows of a mapping/],
    ['SETVARIABLE($$integer, 1)', /rows of a mapping/],
    [':LKP.rates(1)', /rows of a mapping/],
  ])('%s is found by checking', (text, message) => {
    expect(problemsOf(text).map((problem) => problem.message)).toEqual([expect.stringMatching(message)]);
  });

  test('every problem is reported, each once', () => {
    expect(problemsOf('LENGHT(datetime + 1) * 2 > 1 AND string = 1').map(({ offset }) => offset)).toEqual([0, 16, 40]);
  });

  test.each([
    ['1 + 1', 'bigint'],
    ['1 / 1', 'decimal'],
    ['decimal * double', 'double'],
    ['untyped + 1', 'decimal'],
    ['IIF(1, integer, decimal)', 'decimal'],
    ['IIF(1, untyped, 0)', 'untyped'],
    ['IIF(1, NULL, datetime)', 'datetime'],
    ['sql', 'string'],
    ['2147483648', 'bigint'],
    ['9223372036854775808', 'decimal'],
  ])('%s has the type %s', (text, type) => {
    expect(checkExpression(parseExpression(text), ({ name }) => name)).toMatchObject({ type, problems: [] });
  });
});

describe('limits', () => {
  const chain = (term, operator) => new Array(20_000).fill(term).join(operator);

  test('long flat chains work', () => {
    expect(evaluated(`LENGTH(${chain("'ab'", '||')})`).text).toBe('40000');
    expect(evaluated(`${chain('$$n = 2', ' OR ')} OR 1`, { n: '1' }).text).toBe('1');
    expect(evaluated(`${chain('2 - 1', ' + ')} + (${chain('1', '*')}) + 0.5`).text).toBe('20001.5');
  });

  const nested = (depth, afterEach) => `${'ABS('.repeat(depth)}1${`${afterEach})`.repeat(depth)}`;
  const everyLevel = `${'*1'.repeat(9)}${'+0'.repeat(9)}||'' < '9' = 1 AND 1 OR 0`;

  test('deep nesting works', () => {
    expect(evaluated(nested(200, ' * 1 + 1')).text).toBe('201');
    expect(evaluated(nested(25, everyLevel)).text).toBe('1');
  });

  test.each([
    [nested(200, everyLevel), /nested more than 200/],
    [`${'('.repeat(50_000)}1`, /nested more than 200/],
    [`${'NOT '.repeat(50_000)}1`, /nested more than 200/],
    ['1'.repeat(1_000_001), /longer than 1,000,000/],
    ["LPAD('x', 2000000000)", /limit of 10,000,000/],
    ["RPAD('', 6000000) || RPAD('', 6000000)", /limit of 10,000,000/],
    ["REPLACESTR(1, RPAD('', 100000), ' ', RPAD('', 100000))", /limit of 10,000,000/],
    ["REG_REPLACE(RPAD('', 100000), ' ', RPAD('', 100000))", /limit of 10,000,000/],
    ["TO_DECIMAL('1e999999999')", /more than 1000 digits/],
  ])('case %# is refused', (text, message) => expectFailure(() => evaluated(text), message));

  test('any call gives a value or a Failure', () => {
    const atoms = `NULL 0 1 -1 2.5 1e308 2147483647 -2147483647 9223372036854775807 '' '😀' 'DD' 'MM' 'J' '(' '9999999'
      SYSDATE TO_DATE('0001-01-01') TO_DATE('9999-12-31') $$text $$number COMPRESS('')`.split(/\s+/);
    const call = fc.tuple(fc.constantFrom(...functions), fc.array(fc.constantFrom(...atoms), { maxLength: 4 }));
    const property = fc.property(call, ([{ name }, args]) => {
      try {
        const { type, text } = evaluated(`${name}(${args})`, { text: 'a', number: '7' });
        if (type !== 'string' && type !== 'untyped') expect(String(text)).not.toMatch(/NaN|Infinity|undefined/);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
      }
    });
    fc.assert(property, { seed: 1, numRuns: 10_000 });
  });
});
