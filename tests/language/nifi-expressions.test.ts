import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Failure } from '../../src/common/failure.ts';
import { functions } from '../../src/language/nifi/functions/list.ts';
import { compileProperty, fillParameters } from '../../src/language/nifi/index.ts';

const host = {
  timeZone: 'America/New_York',
  now: () => Date.UTC(2025, 0, 2, 3, 4, 5, 678),
  random: () => 0.5,
  uuid: () => 'an-id',
  nextInt: () => 7,
  environment: (name) => (name === 'REGION' ? 'eu' : undefined),
  hostname: (full) => (full ? 'mill.example' : 'mill'),
  ip: () => '192.0.2.1',
};

const attributes = new Map(
  Object.entries({
    file: 'Sales 2024.final.csv',
    n: '41',
    blank: ' ',
    list: ',b,,a,b,',
    day: '2025-06-01',
    pointer: 'REGION',
    line: 'x,"y, \\"z\\"",w',
    json: '{"2":1.10,"1":[12345678901234567890,{"k":"v"}]}',
    self: '${self:evaluateELString()}',
    greeting: 'n=${n}${REGION}',
  }),
);

const evaluate = (text) => compileProperty(text, host).evaluate(attributes);

test.each([
  ['plain $5 ${unclosed', 'plain $5 ${unclosed'],
  ['$${foo}$${bar}', '${foo}${bar}'],
  ['foo$${foo}bar$${bar}', 'foo${foo}bar${bar}'],
  ['$$${n} ${gone}.', '$41 .'],
  ["${ 'n' # a comment\n :append('}${n}') }", '41}41'],
  ['${REGION} ${${pointer}}', 'eu '],
  ['${constructor}${__proto__}', ''],
  ['${greeting:evaluateELString()}', 'n=41'],
  ["${blank:isEmpty():and(${gone:isNull()}):ifElse('y', ${n:divide(0)})}", 'y'],
  ["${n:in('40', 41)} ${n:gt('5')} ${file:le(1)} ${gone:equals(${gone})}", 'true true false false'],
  ["${file:substringBeforeLast('.'):substringAfter(' '):toUpper():padLeft(12, 'ab')}", 'ab2024.FINAL'],
  ["${file:substring(6, 10)} ${file:lastIndexOf('.')} ${file:replace('.', '$&')}", '2024 16 Sales 2024$&final$&csv'],
  ["${file:replaceAll('(?<year>\\d+)\\.(\\w+)', '$2\\$$10')}", 'Sales final$20240.csv'],
  ["${file:replaceByPattern('.*txt:text, .*csv:table')}", 'table'],
  ["${line:getDelimitedField(2, ',', '\"', '\\\\', true)}", 'y, "z"'],
  ["${list:unique(',')} ${list:compactDelimitedList(',')} ${list:trimDelimitedList(',')}", ',b,a b,a,b b,,a,b'],
  ['${n:divide(-2)} ${n:divide(2.0)} ${n:multiply(1000000.0)} ${n:toDecimal():divide(0)}', '-20 20.5 4.1E7 Infinity'],
  [
    '${literal(9223372036854775807):plus(2)} ${literal(9007199254740993):plus(0)}',
    '-9223372036854775807 9007199254740993',
  ],
  [
    "${n:toRadix(2, 8)} ${literal('-zz'):fromRadix(36)} ${n:math('floorMod', -7)} ${literal(2.5):math('rint')}",
    '00101001 -1295 -1 2.0',
  ],
  ["${day:toDate('yyyy-MM-dd', 'UTC'):toNumber()}", '1748736000000'],
  ["${day:toDate('yyyy-MM-dd')}", 'Sun Jun 01 00:00:00 EDT 2025'],
  ["${now():format('EEEE d MMM yy, h:mm:ss.SS a XXX')}", 'Wednesday 1 Jan 25, 10:04:05.67 PM -05:00'],
  ["${literal('20240131'):toDate('yyyyMMdd'):plusDuration('1 month'):format('yyyy-MM-dd')}", '2024-02-29'],
  ["${literal('3 jan 2024 12:30 am +0530'):toInstant('d MMM yyyy hh:mm a Z', 'UTC')}", '2024-01-02T19:00:00Z'],
  ["${literal('2024-03-10 02:30'):toDate('yyyy-MM-dd HH:mm[:ss]'):format('HH:mm z')}", '03:30 EDT'],
  ["${literal('1969-12-31T23:59:59.999999999Z'):toInstant():toMicros()}", '-1'],
  ["${literal('2023-02-29'):isValidDate('yyyy-MM-dd')} ${day:isValidInstant()}", 'false false'],
  [
    "${literal('<é/\"&'):escapeJson()} ${literal('<é♣'):escapeHtml3()} ${literal('&#x41;&apos;&x;'):unescapeXml()}",
    '<\\u00E9\\/\\"& &lt;&eacute;♣ A\'&x;',
  ],
  ["${literal('é ~*'):urlEncode()} ${literal('é😀'):base64Encode():base64Decode()}", '%C3%A9+%7E* é😀'],
  ["${literal('abc'):hash('MD2')}", 'da853b0d3f88d99b30283a69e6ded6bb'],
  [
    "${literal('www.example.com'):UUID5('6ba7b810-9dad-11d1-80b4-00c04fd430c8')}",
    '2ed6657d-e927-568b-95e1-2665a8aea6a2',
  ],
  ["${json:jsonPath('$.1[0]')} ${json:jsonPath('$..k')}", '12345678901234567890 v'],
  [
    "${json:jsonPathDelete('$.1[1]'):jsonPathAdd('$.1', true):jsonPathPut('$', 'n', 2)}",
    '{"2":1.10,"1":[12345678901234567890,true],"n":2}',
  ],
  [
    "${allDelineatedValues(${list}, ','):toUpper():join('-')} ${anyMatchingAttribute('f.*'):endsWith('csv')}",
    '-B--A-B true',
  ],
  ["${allAttributes('n', 'gone'):count()}", '1'],
  ['${UUID()} ${nextInt()} ${hostname(true)} ${ip()} ${n:repeat(1, 3)}', 'an-id 7 mill.example 192.0.2.1 4141'],
  ["${getUri('https', null, 'example.com', -1, '/a b', 'q=1 2', null)}", 'https://example.com/a%20b?q=1%202'],
])('%s gives %s', (text, expected) => expect(evaluate(text)).toBe(expected));

test.each([
  ['ab ${n:toUper()}', 7, 'Did you mean "toUpper"?'],
  ['${n:constructor()}', 4, 'There is no function "constructor"'],
  ['${n:plus(1 2)}', 11, 'at character 12'],
  ['${n:substring()}', 4, 'Write substring(start, end?)'],
  ['${toUpper()}', 2, 'needs a subject'],
  ['${n:now()}', 4, 'takes no subject'],
  ["${n:find('(a')}", 4, 'a group is never closed'],
  ["${n:format('yyyy-bb')}", 4, 'unknown letter "b"'],
  ["${n:format('yyyy', 'Mars/Base')}", 4, 'not a time zone'],
  ["${anyAttribute('a'):trim()}", 20, 'must end in a test'],
  [`${'${'.repeat(300)}a${'}'.repeat(300)}`, 400, 'nested more than 200'],
])('%s is refused before any item runs', (text, offset, message) => {
  expect(() => compileProperty(text, host)).toThrow(
    expect.objectContaining({ offset, message: expect.stringContaining(message) }),
  );
});

test.each([
  ['${n:mod(0)}', 'divided by zero'],
  ['${gone:not()}', 'is missing'],
  ["${file:toDate('yyyy')}", 'is not a date of the form'],
  ['${n:repeat(99999999)}', '10,000,000'],
  ['${self:evaluateELString()}', 'calls itself'],
  ["${literal('/w=='):base64Decode()}", 'not UTF-8'],
])('%s fails', (text, message) => expect(() => evaluate(text)).toThrow(message));

test('a constant is known, and evaluated parts stay apart from the text', () => {
  expect(compileProperty('a $${b}', host).constant).toBe('a ${b}');
  const property = compileProperty("id = '${n}'", host);
  expect(property.constant).toBeUndefined();
  expect(property.parts(attributes)).toEqual([
    "id = '",
    { source: '${n}', value: { type: 'string', text: '41' } },
    "'",
  ]);
});

test.each([
  ["#{p} ##{p} #{'a b'} $${n} #{", "it's \\n #{p} 41 ${n} #{"],
  ['${#{p}:toUpper()}', "IT'S \\N"],
  ["${n:append(#{p}):append('<#{p}>')}", "41it's \\n<it's \\n>"],
])('parameters fill %s', (text, expected) => {
  expect(evaluate(fillParameters(text, (name) => ({ p: "it's \\n", 'a b': '${n}' })[name]))).toBe(expected);
});

test('an unknown parameter is refused', () => {
  expect(() => fillParameters('a #{nope}', () => undefined)).toThrow(expect.objectContaining({ offset: 2 }));
});

test('any function on any values gives text or a Failure', () => {
  const value = fc.constantFrom(
    "''",
    "'a'",
    "'$'",
    "'%'",
    "'UTC'",
    "'yyyy'",
    "'9999999999999 years'",
    '0',
    '-1',
    '2',
    '1e308',
    '9223372036854775807',
    'true',
    'null',
    '${gone}',
    '${json}',
    '${now()}',
  );
  fc.assert(
    fc.property(
      value,
      fc.constantFrom(...functions.keys()),
      fc.array(value, { maxLength: 2 }),
      (subject, name, args) => {
        try {
          evaluate(`\${literal(${subject}):${name}(${args})}`);
        } catch (error) {
          expect(error).toBeInstanceOf(Failure);
        }
      },
    ),
    { seed: 1, numRuns: 8000 },
  );
});
