// Holds every SQL form equal to its TypeScript meaning, on real DuckDB. The columns are in the support file.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { functions } from '../../src/language/expression/index.ts';
import { INFIX_OPERATORS } from '../../src/language/expression/operators.ts';
import { compare, database, prepare, queryOf, SEED } from './expression-sql-support.ts';

/** Every combination of the choices between « and », which ¦ separates. */
function expand(template) {
  const [, before, choices, after] = /^(.*?)«(.*?)»(.*)$/s.exec(template) ?? [];
  return choices === undefined ? [template] : choices.split('¦').flatMap((choice) => expand(before + choice + after));
}

const PARTS = "«'YYYY'¦'Q'¦'MM'¦'DD'¦'HH'¦'MI'¦'SS'¦'MS'¦'US'¦'NS'»";

const EXACT = [
  '«i¦b¦d¦e¦w¦f» «+¦-¦*¦/¦%» «k¦b¦e¦g»',
  '«d¦r¦w¦n» «+¦*¦/» «r¦100¦3¦0¦$$rate»',
  '«-¦+¦NOT »«i¦b¦d¦w¦f¦n»',
  'd / k «* d¦+ e¦/ 7¦> 1»',
  `«i¦d¦e»${' + i'.repeat(120)}`,
  'k + k + k + i + b + k + k + d + k + k + f',
  'd «<¦<=¦>¦>=¦=¦<>¦!=¦^=» «j¦w»',
  '«s < u¦s = u¦t >= v¦f > d¦f = w¦b = g¦y < s¦t > dt¦k = $$code¦s = $$code¦k = NULL»',
  "«k¦d¦f¦j > 0¦NULL» «AND¦OR» «j¦1 / j > 0¦ERROR('!no')» «¦AND 1 / k¦OR ABORT(s)»",
  "«s¦'x'¦NULL» || «u¦i¦d¦r¦d * r¦f¦t¦y¦$$rate»",
  "IIF(«j¦f¦s = u», «d¦s¦t¦1 / k¦ERROR('!a')»«¦, NULL¦, ABORT('b')»)",
  'IIF(j, «d¦w¦i¦s», «e¦f¦b¦IIF(k > 3, 1 / (k - 5), r)»)',
  "DECODE(«j¦d¦NULL», 1, «d¦'one'», «NULL¦6 / k», 1 / j«¦, e»)",
  "DECODE(TRUE, j > 0, 'a', 1 / j < 0, ERROR('!b'), ABORT('c'))",
  "DECODE(s, u, 1, '', 2, 3)",
  'CHOOSE(«j¦d», «s, u¦d, 1 / k, w»)',
  "«IN¦INDEXOF¦GREATEST¦LEAST»(«k, 1, 2¦j, k, NULL¦d, 1 / j, e¦t, v¦f, g, 1¦s, u, 'ABC'¦s, u, 'ABC', 0¦s, 'A', 'abc', j»)",
  'ISNULL(«s¦d¦1 / j¦j > 0»)',
  '«IS_SPACES¦IS_NUMBER¦LENGTH¦UPPER¦LOWER¦INITCAP¦REVERSE¦ASCII¦CHRCODE¦SOUNDEX¦MD5¦ENC_BASE64¦DEC_BASE64¦LTRIM¦RTRIM»(«s¦n»)',
  '«MD5¦ENC_BASE64»(y)',
  'TO_CHAR(«b¦d¦r¦w * 1¦f¦f / 3¦t¦y»)',
  `TO_CHAR(t, «''¦$$format¦'YYY YY Y RR Q MONTH MON WW W J DDD DAY DY D'¦'AM P.M. HH24 HH MI SSSSS SS MS US NS "100%"'»)`,
  "«TO_DATE¦IS_DATE»(dt«¦, 'YYYY-MM-DD'¦, $$format¦, 'MM/DD/YYYY HH24:MI:SS'¦, 'MM/DD/YYYY HH24:MI:SS.MS'¦, 'MM/DD/YYYY HH24:MI:SS.US'¦, 'DD-MON-RR'¦, 'MM/DD/YY'¦, 'DAY DD MONTH YYYY'¦, 'YYYY DDD'¦, 'J'¦, 'HH:MI AM'¦, 'SSSSS'¦, 'YYYY Q'»)",
  '«TO_DATE¦IS_DATE»(t)',
  "TO_DATE(TO_CHAR(t, 'J SSSSS NS'), 'J SSSSS NS')",
  'TO_DECIMAL(«n¦e¦w¦f¦b», «0¦2¦7»)',
  'TO_DECIMAL(«n¦e»)',
  '«TO_INTEGER¦TO_BIGINT»(«n¦d¦e¦w¦f¦b»«¦, TRUE»)',
  'TO_FLOAT(«n¦d¦e¦w¦b¦d / 7»)',
  'SUBSTR(s, «k¦0¦2¦-2¦i¦d¦n»«¦, j¦, 2¦, i»)',
  'CONCAT(s, u)',
  "«LPAD¦RPAD»(s, «k¦5¦-1»«¦, u¦, '0'¦, ''»)",
  'LPAD(s, 20000000 * j, u)',
  '«LTRIM¦RTRIM»(s, u)',
  'CHR(«i¦k»)',
  "INSTR(s, «u¦'a'»«¦, 2¦, -1¦, k¦, k, j¦, 1, 2»)",
  "«REPLACECHR¦REPLACESTR»(«1, s, u¦0, s, 'Ab'¦NULL, s, 'ké'¦0, s, 'ß'¦0, s, ' '¦1, s, NULL», «u¦NULL¦'\\1'»)",
  "REPLACESTR(«0¦1», s, 'a', 'B', 'bb')",
  "«REG_MATCH¦REG_EXTRACT»(s, «'a.*'¦'(\\w+) (.)'¦'(a)?b'¦'(?i)(A+?)'¦'.'¦'a*'¦'\\s'»)",
  "REG_EXTRACT(s, '(a)(b)?', «0¦2»«¦, 1»)",
  "REG_REPLACE(s, «'a'¦'(\\w)(.)'¦'^.'¦'[^a]+'», «''¦'$2\\1\\$\\x$9'»«¦, 1»)",
  `ADD_TO_DATE(t, ${PARTS}, «k¦b»)`,
  `DATE_DIFF(t, v, ${PARTS})`,
  `«GET_DATE_PART¦ROUND¦TRUNC»(t, ${PARTS})`,
  `SET_DATE_PART(t, ${PARTS}, «k¦i»)`,
  '«LAST_DAY¦ROUND¦TRUNC»(t)',
  'DATE_COMPARE(t, «v¦SYSDATE¦SYSTIMESTAMP()»)',
  'MAKE_DATE_TIME(«i, k, j¦2023, k, 29 + j¦2024, 2, k, k, j, k, b»)',
  '«ROUND¦TRUNC»(«b¦d¦r¦w¦f¦d / 7»«¦, 2¦, 9¦, -1¦, -12»)',
  '«CEIL¦FLOOR¦ABS¦SIGN¦SQRT»(«i¦b¦d¦r¦w¦f»)',
  'MOD(«b¦d¦f», j)',
  '«RAND() < 1¦RAND() = RAND()¦LENGTH(UUID4())¦UUID4() = UUID4()»',
];

/** The two sides use different mathematics libraries, which may differ in the last bit. */
const TRANSCENDENTAL = ['«LN¦EXP¦SIN¦COS¦TAN¦SINH¦COSH¦TANH»(«f¦k»)', '«POWER¦LOG»(«f¦k», «g¦j»)'];

const AGGREGATES = [
  '«SUM¦AVG¦MEDIAN»(«i¦b¦d¦w¦d * r¦d / j»«¦, j > 0»)',
  'SUM(e / 3 * r)',
  '«MIN¦MAX¦FIRST¦LAST¦COUNT»(«i¦d¦f¦s¦t¦y¦NULL»«¦, j»)',
  'COUNT(*«¦, 1 / j»)',
  'PERCENTILE(«d¦k», «0¦25¦62.5¦100»)',
  "SUM(d) / SUM(j) || s || IIF(COUNT(k) < 3, ERROR('!few'), MAX(u))",
];
const APPROXIMATE_AGGREGATES = ['«SUM¦AVG¦MEDIAN¦VARIANCE¦STDDEV»(TO_FLOAT(«k¦d»)«¦, j»)'];

async function expectSame(text, options = {}, tolerance = 0) {
  const prepared = prepare(text, options);
  expect.soft(prepared.result.reason, `${text}: ${prepared.result.reason}`).toBeUndefined();
  if (prepared.result.reason) return;
  const { differences, outOfDigits } = await compare(prepared, tolerance).catch((error) => ({
    differences: [error.message],
    outOfDigits: 0,
  }));
  expect.soft(differences.length, [text, ...differences].join('\n')).toBe(0);
  // Only the widest values may run out of digits.
  if (!/\b[wbfn]\b|e \/|\/ [ej]/.test(text)) expect.soft(outOfDigits, text).toBe(0);
}

function holds(title, templates, options = {}, tolerance = 0) {
  describe(title, () => {
    test.each(templates)('%s', async (template) => {
      for (const text of expand(template)) await expectSame(text, options, tolerance);
    });
  });
}

holds('rows', EXACT);
holds('transcendental functions', TRANSCENDENTAL, {}, 1e-15);
holds('aggregates', AGGREGATES, { groups: true });
holds('aggregates of doubles', APPROXIMATE_AGGREGATES, { groups: true }, 1e-12);
holds("a session's zone and format", ['TO_DATE(dt)', "t || ''"], {
  timeZone: 'Europe/Paris',
  dateFormat: 'DD/MM/YYYY',
});
holds('low precision', ['«d¦k¦n» «*¦/» «1.1¦j»', 'TO_DECIMAL(«n¦e»«¦, 2»)', 'IIF(j, d, 0.5) || s'], {
  lowPrecision: true,
  lenientNumbers: true,
});

test.each([
  { type: 'decimal', precision: 5, scale: 2 },
  { type: 'decimal', precision: 28, scale: 10 },
  { type: 'decimal', precision: 18, scale: 0 },
  { type: 'integer' },
  { type: 'bigint' },
  { type: 'double' },
  { type: 'string', precision: 4 },
  { type: 'string', precision: 10 },
])('a port of %o', async (port) => {
  for (const text of expand('«i¦b¦d¦r¦w¦f¦n¦1.5¦NULL»')) await expectSame(text, { port });
  await expectSame('n', { port, lenientNumbers: true });
});

test('every function and operator has a SQL form that is tested here, or a reason that the manual gives', () => {
  const tested = [...EXACT, ...TRANSCENDENTAL, ...AGGREGATES, ...APPROXIMATE_AGGREGATES].flatMap(expand).join('\n');
  const manual = readFileSync('docs/languages/expressions.md', 'utf8').split('### What runs row by row')[1];
  const missing = functions.filter(
    ({ name, sql }) =>
      !new RegExp(`\\b${name}\\b`).test(tested) && !('reason' in sql && manual?.includes(`\`${name}\``)),
  );
  expect(missing.map(({ name }) => name)).toEqual([]);
  expect(Object.keys(INFIX_OPERATORS).filter((name) => !tested.includes(` ${name} `))).toEqual([]);
});

test('random nested expressions', async () => {
  const shapes = (tie, ...templates) =>
    templates.map((template) => {
      const pieces = template.split(/#(\w)/);
      return fc
        .tuple(...pieces.map((piece, index) => (index % 2 ? tie(piece) : fc.constant(piece))))
        .map((parts) => parts.join(''));
    });
  const { N, S, T, C } = fc.letrec((tie) => {
    const kind = (leaves, ...templates) =>
      fc.oneof(
        { maxDepth: 4, depthIdentifier: 'all', depthSize: 'xlarge' },
        fc.constantFrom(...leaves),
        ...shapes(tie, ...templates),
      );
    return {
      N: kind(
        ['i', 'k', 'j', 'b', 'd', 'e', 'r', 'f', '2', '0.5', 'NULL'],
        '(#N + #N)',
        '(#N - #N)',
        '(#N * #N)',
        '(#N / #N)',
        'MOD(#N, #N)',
        'ROUND(#N, 1)',
        'ABS(#N)',
        'IIF(#C, #N, #N)',
        "IIF(#C, ERROR('!e'), #N)",
        'LENGTH(#S)',
        'TO_DECIMAL(#S, 2)',
        'TO_INTEGER(#N)',
        "DATE_DIFF(#T, #T, 'DD')",
        'GREATEST(#N, #N)',
        'DECODE(#S, #S, #N, #N)',
      ),
      S: kind(
        ['s', 'u', 'n', "'a'", "''"],
        '(#S || #S)',
        'TO_CHAR(#N)',
        'UPPER(#S)',
        'SUBSTR(#S, #N, j)',
        'LPAD(#S, k, #S)',
        'IIF(#C, #S)',
        "IIF(#C, #S, ABORT('a'))",
        "TO_CHAR(#T, 'YYYYMMDD')",
        'LTRIM(#S, #S)',
      ),
      T: kind(
        ['t', 'v', 'SYSDATE'],
        "ADD_TO_DATE(#T, 'MM', #N)",
        'TRUNC(#T)',
        "TO_DATE(#S, 'YYYYMMDD')",
        'IIF(#C, #T, #T)',
      ),
      C: kind(
        ['j', '(k > 2)'],
        '(#N < #N)',
        '(#S = #S)',
        '(#T > #T)',
        '(#C AND #C)',
        '(#C OR #C)',
        '(NOT #C)',
        'ISNULL(#N)',
        'IN(#N, #N, 1)',
        'IS_NUMBER(#S)',
      ),
    };
  });
  const texts = fc.sample(fc.oneof(N, S, T, C), { seed: SEED, numRuns: Number(process.env.RUNS ?? 200) });
  let compared = 0;
  for (const text of texts) {
    const prepared = prepare(text);
    if (prepared.result.reason) continue;
    const { differences, agreed } = await compare(prepared).catch((error) => ({
      differences: [error.message],
      agreed: 0,
    }));
    expect.soft(differences.length, [text, ...differences].join('\n')).toBe(0);
    if (agreed > 0) compared++;
  }
  expect(compared).toBeGreaterThan(texts.length * 0.7);
});

test.each([
  "UPPER(LTRIM(s)) || 'x'",
  'd * d + i',
  'ROUND(d * 1.2, 2) / 100',
  'IIF(ISNULL(t), SYSDATE, t)',
  'k + 1 > d',
])('%s cannot fail', (text) => {
  expect(prepare(text).result).toMatchObject({ value: expect.any(String), error: undefined });
});

test.each([
  ['a ladder of IIF', (inner, level) => `IIF(d / k > ${level}, b + ${level}, ${inner})`, 150],
  ['DECODE in its own subject', (inner, level) => `DECODE(${inner}, ${level}, b * 2, 0, 1, k)`, 24],
  ['arithmetic that can fail', (inner) => `(${inner} * b + 1)`, 24],
  ['text functions', (inner) => `UPPER(SUBSTR(${inner} || s, k))`, 10],
])('the SQL for %s grows linearly, and runs as a filter', async (_, wrap, depth) => {
  const nested = (levels) =>
    prepare(Array.from({ length: levels }).reduce((inner, _, level) => wrap(inner, level), 'k'));
  const deep = nested(depth);
  expect(queryOf(deep).length).toBeLessThan(queryOf(nested(depth / 2)).length * 2.3);
  expect((await compare(deep)).differences).toEqual([]);
  const { error = 'NULL', value } = deep.result;
  await database.run(`SELECT id FROM ${deep.select.rows('given')} WHERE ${error} IS NULL AND ${value} IS NOT NULL`);
});

test.each([
  ['CUME(d) * r', /CUME: It depends on the rows before/, { type: 'decimal', precision: 38, scale: 5 }],
  ['TO_CHAR(t, s)', /format changes from row to row/, { type: 'string' }],
  ['(d / k) * (d / j)', /more than 38 digits/, { type: 'decimal', precision: 38, scale: 18 }],
])('%s has no SQL form, and leaves no columns behind', (text, why, type) => {
  const { result, select } = prepare(text);
  expect(result).toEqual({ type, reason: expect.stringMatching(why) });
  expect(select.rows('given')).toBe('given');
});
