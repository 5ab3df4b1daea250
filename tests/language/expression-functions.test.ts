import { createCipheriv } from 'node:crypto';
import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Abort, RowError } from '../../src/language/expression/functions/choice.ts';
import { functions } from '../../src/language/expression/index.ts';
import { evaluated, expectFailure, overRows, table } from './expression-support.ts';

describe('declarations', () => {
  test.each(functions)('the example of $name', ({ name, example, needs }) => {
    expect(example.expression).toContain(name);
    expect(needs ? overRows(example.expression, [1, 2, 6]).at(-1) : evaluated(example.expression).text).toBe(
      example.result,
    );
  });

  const seeNull = ['IIF', 'DECODE', 'ISNULL', 'CONCAT', 'ABORT', 'SYSDATE', 'UUID4'];
  test.each(functions.filter(({ name, needs }) => !needs && !seeNull.includes(name)))(
    '$name of NULL is NULL',
    ({ name, signature }) => {
      const required = signature
        .replace(/\[, old\]…/, '')
        .split('[')[0]
        .split(',').length;
      expect(evaluated(`${name}(${new Array(required).fill('NULL')})`).text).toBeNull();
    },
  );
});

describe('choices', () => {
  table([
    ["IIF(NULL, 'a', 'b')", 'b'],
    ['IIF(0, 1.5)', '0'],
    ["IIF(0, 'a')", ''],
    ['IIF(0, SYSDATE)', null],
    ['IIF(1, 1, 1 / 0)', '1'],
    ["IIF(0, 1, ABORT('No rows came.'))", /^No rows came\.$/],
    ["DECODE(NULL, 1, 'one', NULL, 'none')", 'none'],
    ["DECODE('a', 'A', 1)", null],
    ["DECODE('a', 'b', 1, 2.5)", '2.5'],
    ["DECODE(TRUE, 1 > 2, 'a', 2 > 1, 'b', 1 / 0, 'c')", 'b'],
    ["CHOOSE(0, 'a') || CHOOSE(2, 'a')", null],
    ["IN('a', 'A', NULL)", '0'],
    ["IN('a', 'A', 1)", '0'],
    ["IN('é', 'É', 0)", '1'],
    ['IN(0, 1, 0)', '1'],
    ['INDEXOF(2, 1.5, 2.0)', '2'],
    ["INDEXOF('c', 'a')", '0'],
    ['GREATEST(1, NULL)', null],
    ["GREATEST('a', 'B', 0)", 'B'],
    ["LEAST(SYSDATE, '2020-01-01')", '2020-01-01T00:00:00.000Z'],
    ["IS_SPACES('') || IS_SPACES(CHR(9) || CHR(11)) || IS_SPACES(CHR(160))", '010'],
  ]);
});

describe('conversions', () => {
  table([
    ["TO_DECIMAL('  711A1')", '711'],
    ["TO_DECIMAL('A12') || TO_DECIMAL('')", '00'],
    ["TO_DECIMAL('-0.005', 2)", '-0.01'],
    ["TO_DECIMAL('1234567890123456789012345.678')", '1234567890123456789012345.678'],
    ['TO_DECIMAL(1e38)', /38 digits/],
    ["TO_INTEGER('-15.68', TRUE)", '-15'],
    ['TO_INTEGER(2.5)', '3'],
    ['TO_INTEGER(2147483647.5)', /does not fit an integer/],
    ['TO_INTEGER(SYSDATE)', /must be a number/],
    ["TO_BIGINT('-9223372036854775808')", '-9223372036854775808'],
    ["TO_FLOAT('x')", '0'],
    ['TO_CHAR(1.50)', '1.5'],
    ['TO_CHAR(-0.5)', '-0.5'],
    ['TO_CHAR(1234567890123456.78)', '1234567890123456.78'],
    ['TO_CHAR(1234567890123456e0)', '1.23456789012346e+015'],
    ['TO_CHAR(1e-1 + 2e-1)', '0.3'],
    ['TO_CHAR(-1.5e-20)', '-1.5e-020'],
    ["IS_NUMBER(' -1.5e+3 ') || IS_NUMBER('.68') || IS_NUMBER('5.')", '111'],
    ["IS_NUMBER('') || IS_NUMBER(' ') || IS_NUMBER('3.45E-') || IS_NUMBER('.') || IS_NUMBER('0x1')", '00000'],
  ]);
});

describe('text', () => {
  table([
    ["SUBSTR('abc', 0, 2)", 'ab'],
    ["SUBSTR('abc', -2, 1)", 'b'],
    ["SUBSTR('abc', -9, 2)", 'ab'],
    ["SUBSTR('abc', 4) || SUBSTR('abc', 1, 0) || SUBSTR('abc', 1, -1)", ''],
    ['SUBSTR(12345, 2, 2)', '23'],
    ["SUBSTR('a😀b', 2, 1)", '😀'],
    ["LENGTH('😀') || LENGTH('')", '10'],
    ["LPAD('😀', 4, '🙂-')", '🙂-🙂😀'],
    ["LPAD('abcdef', 3) || RPAD('abcdef', 2) || RPAD('a', -1)", 'abcab'],
    ["LPAD('a', 3, '')", 'a'],
    ["LTRIM('   ') || RTRIM('a' || CHR(9))", 'a\t'],
    ["RTRIM('😁😀', '😀')", '😁'],
    ["UPPER('straße') || LOWER('ΟΔΟΣ')", 'STRAßEοδοσ'],
    ["INITCAP('o''neil 2ND élan')", "O'Neil 2nd Élan"],
    ["REVERSE('a😀')", '😀a'],
    ["CONCAT('a', NULL)", 'a'],
    ["CHR(128512) || CHRCODE('😀') || ASCII('')", '😀1285120'],
    ['CHR(55296)', /not the code of a character/],
    ["INSTR('aaa', 'aa', 0, 2)", '2'],
    ["INSTR('abab', 'a', -1, 2) || INSTR('abab', 'a', -1, 3) || INSTR('abab', 'a', -3)", '101'],
    ["INSTR('😀a😀a', 'a', 3)", '4'],
    ["INSTR('a', 'A') || INSTR('a', '') || INSTR('a', 'a', 2) || INSTR('a', 'a', -2)", '0000'],
    ["INSTR('a', 'a', 1, 0)", /from 1/],
    ["REPLACECHR(NULL, 'aAb', 'a', '😀x')", '😀😀b'],
    ["REPLACECHR(1, 'aAb', 'a', '')", 'Ab'],
    ["REPLACECHR(1, 'a', '', 'x') || REPLACECHR(1, 'a', NULL, 'x')", 'aa'],
    ["REPLACESTR(1, 'a.b', '.', '$&')", 'a$&b'],
    ["REPLACESTR(0, 'İ Mr. MRS.', 'mrs.', '', 'mr.', NULL)", 'İ  '],
    ["SOUNDEX('Ashcraft') || SOUNDEX('Tymczak') || SOUNDEX('Pfister') || SOUNDEX('Lee')", 'A261T522P236L000'],
    ["SOUNDEX('123') || METAPHONE('')", null],
    ["METAPHONE('Smith') || ' ' || METAPHONE('Lamb') || ' ' || METAPHONE('Phoenix')", 'SM0 LM FNKS'],
    ["METAPHONE('School') || ' ' || METAPHONE('Edge') || ' ' || METAPHONE('Nation', 2)", 'SKL EJ NX'],
  ]);
});

describe('patterns', () => {
  table([
    ["REG_MATCH('ab', 'a') || REG_MATCH('ab', 'a|ab') || REG_MATCH('😀', '.') || REG_MATCH('A', '(?i)a')", '0111'],
    ["REG_MATCH(RPAD('', 5000, 'a') || '!', '(a+)+')", '0'],
    ["REG_EXTRACT('a b c', '(.*?) (.*?)', 2)", 'b c'],
    ["REG_EXTRACT('ab12', '\\d+')", '12'],
    ["REG_EXTRACT('ab12', '(\\d+)', 1, 1)", null],
    ["REG_EXTRACT('a', '(x)?a')", null],
    ["REG_EXTRACT('a', '(a)', 2)", /no group 2/],
    ["REG_REPLACE('a  b  c', ' +', '_', 1)", 'a_b  c'],
    ["REG_REPLACE('a😀', '', '-')", '-a-😀-'],
    ["REG_REPLACE('ab', '(a)', '\\1\\$1$2')", 'a$1$2b'],
    ["REG_MATCH('aa', '(a)\\1')", /back-reference/],
    ["REG_MATCH('a', '(?=a)a')", /look-around/],
    ["REG_MATCH('a', '(?<!b)a')", /look-around/],
  ]);
});

describe('numbers', () => {
  table([
    ['ROUND(-2.5)', '-3'],
    ['ROUND(1250, -2)', '1300'],
    ['ROUND(2.675e0, 2)', '2.68'],
    ['ROUND(1.5, 2147483647) || ROUND(1.5, -2147483647)', '1.50'],
    ['ROUND(9223372036854775807, -1)', /does not fit/],
    ['TRUNC(-1.99, 1) || TRUNC(199.9, -2)', '-1.9100'],
    ['CEIL(1.01) || FLOOR(1.99) || CEIL(-0.5e0)', '210'],
    ['ABS(-9223372036854775807 - 1)', /does not fit/],
    ['SIGN(0) || SIGN(1e-300)', '01'],
    ['MOD(7, -3)', '1'],
    ['MOD(1, 0)', /divides by zero/],
    ['SQRT(-1)', /not a real number/],
    ['LN(0)', /no logarithm/],
    ['LOG(2, 8)', '3'],
    ['EXP(1000)', /too large/],
    ['ROUND(SIN(1), 4) || ROUND(COS(1), 4) || ROUND(TAN(1), 4)', '0.84150.54031.5574'],
    ['ROUND(SINH(1), 4) || ROUND(COSH(1), 4) || ROUND(TANH(1), 4)', '1.17521.54310.7616'],
    ['RAND()', '0.75'],
    ["CONVERT_BASE('ffffffffffffffffff', 16, 10)", '4722366482869645213695'],
    ['CONVERT_BASE(-5, 10, 2)', '-101'],
    ["CONVERT_BASE('12', 2, 10)", /not a whole number in base 2/],
    ['PMT(0, 10, 1000) || NPER(0, 1000, -100) || RATE(10, -100, 1000)', '-100100'],
    ['ROUND(FV(0.05, 10, -100, 0, TRUE), 2)', '1320.68'],
    ['ROUND(RATE(360, PMT(0.004, 360, 250000), 250000), 10)', '0.004'],
    ['RATE(10, 100, 1000)', /No interest rate/],
  ]);
});

describe('encodings', () => {
  table([
    ["MD5('')", 'd41d8cd98f00b204e9800998ecf8427e'],
    ["MD5(1) = MD5('1')", '1'],
    ["CRC32('')", '0'],
    ["DEC_BASE64('AP8=')", '\\x00ff'],
    ["DEC_BASE64('YQ==') = 'a'", '1'],
    ["TO_CHAR(DEC_BASE64('AP8='))", /not UTF-8/],
    ["DEC_BASE64('a!')", /not Base64/],
    ["AES_DECRYPT(AES_ENCRYPT('a', 'right'), 'wrong')", /cannot be decrypted/],
    ["AES_ENCRYPT('a', '')", /1 to 32 bytes/],
    ["DECOMPRESS('plain text')", /not whole zlib/],
    ['UUID4()', 'cccccccc-cccc-4ccc-bccc-cccccccccccc'],
  ]);

  const binary = (bytes) => ({ type: 'binary', text: `\\x${Buffer.from(bytes).toString('hex')}` });

  test('any bytes come back', () => {
    const property = fc.property(fc.uint8Array({ maxLength: 6000, size: 'max' }), (bytes) => {
      const there = "ENC_BASE64(AES_ENCRYPT(COMPRESS(b), 'k'))";
      expect(evaluated(`DECOMPRESS(AES_DECRYPT(DEC_BASE64(${there}), 'k'))`, { b: binary(bytes) })).toEqual(
        binary(bytes),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 20 });
  });

  test('AES agrees with OpenSSL', () => {
    const cipher = createCipheriv('aes-128-ecb', 'key'.padEnd(16, '\0'), null);
    expect(evaluated("AES_ENCRYPT('é', 'key')")).toEqual(binary(Buffer.concat([cipher.update('é'), cipher.final()])));
  });

  test('DECOMPRESS refuses damaged and oversized data', () => {
    const damaged = deflateSync('some text', { level: 0 }).fill('!', 8, 9);
    expectFailure(() => evaluated('DECOMPRESS(b)', { b: binary(damaged) }), /not whole zlib/);
    expectFailure(() => evaluated('DECOMPRESS(b)', { b: binary(deflateSync(Buffer.alloc(11_000_000))) }), /limit/);
  });
});

describe('over rows', () => {
  test.each([
    ['SUM(x)', [null, 1, null, 2], [null, '1', '1', '3']],
    ['SUM(6 / x, x <> 0)', [0, 2, 3], [null, '3', '5']],
    ['SUM(x * 0.1) / COUNT(*)', [1, 2], ['0.1', '0.15']],
    ['COUNT(x) || COUNT(*) || COUNT(x, x > 1)', [null, 1, 2], ['010', '120', '231']],
    ['AVG(x)', [null, 1, 0, 0], [null, '1', '0.5', '0.333333333333333333']],
    ['FIRST(x) || LAST(x) || MIN(TO_CHAR(x)) || MAX(x)', [null, 9, 10, null], [null, '9999', '9101010', '9101010']],
    ['MEDIAN(x)', [null, 10, 1, 2], [null, '10', '5.5', '2']],
    ['MEDIAN(x * 1e0)', [10, 1], ['10', '5.5']],
    ["PERCENTILE(x, 0) || '-' || PERCENTILE(x, 100, x < 9)", [2, 1, 9], ['2-2', '1-2', '1-2']],
    ['STDDEV(x)', [null, 5], [null, '0']],
    ['VARIANCE(x + 1000000000)', [1, 2, 3], ['0', '0.5', '1']],
    ['CUME(x, x < 5)', [null, 1, 9, 2], [null, '1', '1', '3']],
    ['MOVINGSUM(x, 2)', [1, null, 2, 4], [null, null, '3', '6']],
    ['MOVINGAVG(x, 2)', [1, 2, 4], [null, '1.5', '3']],
    ["SETVARIABLE($$v, x) || '/' || $$v", [4, null], ['4/0', '4/0']],
    ['SETMAXVARIABLE($$v, x)', [-1, 5, null, 3], ['0', '5', '5', '5']],
    [':LKP.twice(x) + 1', [1, 2], ['3', '5']],
  ])('%s', (text, values, results) => expect(overRows(text, values)).toEqual(results));

  test('variables follow the type of the row', () => {
    const rowTypes = ['insert', 'update', 'delete', 'reject'];
    expect(overRows('SETCOUNTVARIABLE($$v)', [1, 1, 1, 1], { rowTypes })).toEqual(['1', '1', '0', '0']);
    expect(overRows('SETMAXVARIABLE($$v, x)', [1, 2, 3, 4], { rowTypes })).toEqual(['1', '1', '1', '1']);
    expect(overRows('SETVARIABLE($$v, x)', [1, 2, 3, null], { rowTypes })).toEqual(['1', '2', '3', '2']);
  });

  test('a seed gives a series', () => expect(new Set(overRows('RAND(1)', [1, 1, 1])).size).toBe(3));

  test('ERROR and ABORT can be told apart', () => {
    expect(() => overRows("ERROR('bad')", [1])).toThrow(RowError);
    expect(() => overRows("ABORT('bad')", [1])).toThrow(Abort);
  });

  test.each([
    ['SUM(MAX(x))', /outside any other aggregate/],
    ['SETVARIABLE(x, 1)', /must first name a variable/],
    [':LKP.other(x)', /not defined in this mapping/],
    [':LKP.twice(x, x)', /cannot take 2 arguments/],
    ['PERCENTILE(x, 101)', /from 0 to 100/],
    ['MOVINGSUM(x, 0)', /1 or more/],
  ])('%s is refused', (text, message) => expectFailure(() => overRows(text, [1]), message));
});
