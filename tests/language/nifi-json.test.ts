import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileJolt } from '../../src/language/nifi/jolt/index.ts';
import { parseJson } from '../../src/language/nifi/json/parse.ts';
import { jsonPath } from '../../src/language/nifi/json/path.ts';
import { writeJson } from '../../src/language/nifi/json/value.ts';
import { recordPath, setField } from '../../src/language/nifi/record-path/index.ts';

test('JSON comes back as it was', () => {
  const exact = '{"9":1.10,"1":-0,"__proto__":[1E400,12345678901234567890]}';
  expect(writeJson(parseJson(exact))).toBe(exact);
  fc.assert(
    fc.property(fc.json({ stringUnit: 'binary' }), (text) => writeJson(parseJson(text)) === text),
    { seed: 1 },
  );
  expect(writeJson(parseJson('{"a":[1,{"b":[]}],"c":{}}'), true)).toBe(
    '{\n  "a" : [ 1, {\n    "b" : [ ]\n  } ],\n  "c" : { }\n}',
  );
});

test.each(['', '{"a":1,}', '[01]', '"\\x"', '"open', '{} {}', "{'a':1}", '['.repeat(9999)])(
  'bad JSON %# is refused',
  (text) => {
    expect(() => parseJson(text)).toThrow(/not valid JSON: at line 1|nested more than/);
  },
);

const shop =
  '{"name":"Mill Shop","none":null,"at":"2024-01-31T23:00:00Z","items":[{"id":9007199254740993,"price":0.10,"tags":["a"]},{"id":9007199254740992,"price":0.20,"note":"Gift"}]}';

test.each([
  ['name', '"Mill Shop"'],
  ['$.none', 'null'],
  ['$.gone', undefined],
  ['$.gone[*]', undefined],
  ['$.items[-1].price', '0.20'],
  ['$.items[*].note', '["Gift"]'],
  ['$.items[:1].tags[0,1]', '["a"]'],
  ["$['name','none']", '{"name":"Mill Shop","none":null}'],
  ['$..price', '[0.10,0.20]'],
  ['$..[?(@.note)].price', '[0.20]'],
  ['$.items[?(@.id == 9007199254740993)].price', '[0.10]'],
  ["$.items[?(@.price < 1 && !(@.note =~ /gi.*/i) || @.note in ['x'])].price", '[0.10]'],
  ['$.items[?(@.price > $.items[0].price)].note', '["Gift"]'],
  ['$.items[?(@.tags.length() > 5)]', '[]'],
  ['$.items.length()', '2'],
  ['$..price.sum()', '0.30'],
])('JSONPath %s gives %s', (path, expected) => {
  const found = jsonPath(path).read(parseJson(shop));
  expect(found === undefined ? found : writeJson(found)).toBe(expected);
});

const host = { timeZone: 'UTC' };

test.each([
  ['/name', '["Mill Shop"]'],
  ['/items[-1]/price', '[0.20]'],
  ['/items[0..-1]/price', '[0.10,0.20]'],
  ["/items[1]['note','price']", '["Gift",0.20]'],
  ['//tags[*]', '["a"]'],
  ['/items[*][./id > 9007199254740992]/price', '[0.10]'],
  ["/items[*]/price[../note = 'Gift']", '[0.20]'],
  ['/items[*][not(isEmpty(./note))]/price', '[0.20]'],
  ["fieldName(/*[startsWith(., 'Mill')])", '["name"]'],
  ["/name = 'x'", '[false]'],
  ["concat(substringBefore(/name, ' '), '-', toUpperCase(substring(/name, 5, -1)))", '["Mill-SHOP"]'],
  ["replaceRegex(/name, '(\\w+) (\\w+)', '$2 $1')", '["Shop Mill"]'],
  ["coalesce(/gone, /none, padLeft('7', 3, '0'))", '["007"]'],
  ["join('|', anchored(/items, /price))", '["0.10|0.20"]'],
  ['count(/items[*]/note)', '[1]'],
  ['add(/items[0]/price, /items[1]/price)', '[0.30]'],
  ['divide(multiply(/items[0]/id, 3), 6)', '[4503599627370496.5]'],
  ["format(/at, 'dd/MM HH', 'Asia/Tokyo')", '["01/02 08"]'],
  ["toDate('31.01.2024', 'dd.MM.yyyy')", '["2024-01-31T00:00:00Z"]'],
  ["toString(toBytes('é', 'UTF-16'), 'UTF-16')", '["é"]'],
  ["toString(toBytes('\u0080', 'ISO-8859-1'), 'windows-1252')", '["€"]'],
  ["unescapeJson(escapeJson(recordOf('p', /items[0]/price)))", '[{"p":0.10}]'],
])('RecordPath %s gives %s', (path, expected) => {
  expect(
    writeJson(
      recordPath(path)
        .select(parseJson(shop), host)
        .map(({ value }) => value),
    ),
  ).toBe(expected);
});

test('RecordPath updates in place, and makes what is missing', () => {
  const record = parseJson('{"a":[{"n":1},{"n":2}],"s":"text"}');
  for (const path of ['/a[*][./n > 1]/n', "/b/c['d','e']", '/s/under'])
    for (const field of recordPath(path).select(record, host)) setField(field, 'x');
  expect(writeJson(record)).toBe('{"a":[{"n":1},{"n":"x"}],"s":"text","b":{"c":{"d":"x","e":"x"}}}');
});

test.each([
  ['name', 'character 5'],
  ['/a[', 'character 4'],
  ['concatt(/a)', 'Did you mean "concat"'],
  ['trim(/a, /b)', 'Write trim(subject)'],
])('RecordPath %s is refused', (path, message) => expect(() => recordPath(path)).toThrow(message));

test.each([
  ['shift', '{"a":{"b":"x.y"},"c":["p","q[]"]}', '{"c":1.50,"a":{"b":2}}', '{"x":{"y":2},"p":1.50,"q":[1.50]}'],
  ['shift', '{"nope":"x"}', '{"a":1}', 'null'],
  ['shift', '{"*":"all"}', '{"a":1,"b":2,"c":3}', '{"all":[1,2,3]}'],
  ['shift', '{"tag-*-*":"&(0,2).&(0,1)","*":"rest.&"}', '{"tag-a-b":1,"z":2}', '{"b":{"a":1},"rest":{"z":2}}'],
  [
    'shift',
    '{"*":{"$":"[#2].key","v":"[#2].value","#k":"[#2].kind"}}',
    '{"a":{"v":1},"b":{"v":2}}',
    '[{"key":"a","kind":"k","value":1},{"key":"b","kind":"k","value":2}]',
  ],
  [
    'shift',
    '{"rows":{"*":{"id|n":"[&1].&","@(2,day)":"[&1].day"}}}',
    '{"day":"Mon","rows":[{"id":1},{"n":2}]}',
    '[{"day":"Mon","id":1},{"day":"Mon","n":2}]',
  ],
  ['shift', '{"data":{"@name":"books.@id"}}', '{"data":{"id":7,"name":"N"}}', '{"books":{"7":"N"}}'],
  ['shift', '{"*":{"v":"@(1,k)"}}', '[{"k":"a","v":1},{"v":2}]', '{"a":1}'],
  ['shift', '{"*":{"on":{"true":{"@2":"kept[]"},"*":null}}}', '[{"on":true},{"on":false}]', '{"kept":[{"on":true}]}'],
  ['shift', '{"\\\\@id":"a\\\\.b","in":{"@":"copy"}}', '{"@id":1,"in":[2]}', '{"a.b":1,"copy":[2]}'],
  ['shift', '{"in":""}', '{"in":[1]}', '[1]'],
  [
    'default',
    '{"a":1,"b":2,"c":{"d":[]},"l[]":{"*":{"x":0}}}',
    '{"a":null,"b":5,"l":[{},{"x":1}]}',
    '{"a":1,"b":5,"l":[{"x":0},{"x":1}],"c":{"d":[]}}',
  ],
  [
    'remove',
    '{"tmp*":"","l":{"0":"","*":{"x":""}}}',
    '{"tmp1":1,"k":2,"l":[1,{"x":1,"y":2}]}',
    '{"k":2,"l":[{"y":2}]}',
  ],
  [
    'cardinality',
    '{"a":"ONE","b":{"@":"MANY","*":{"c":"MANY"}}}',
    '{"a":[1,2],"b":{"c":3}}',
    '{"a":1,"b":[{"c":[3]}]}',
  ],
  ['sort', '', '{"b":1,"a":{"z":1,"~id":2}}', '{"a":{"~id":2,"z":1},"b":1}'],
  [
    'modify-overwrite',
    `{"a":"=toUpper","s":"=doubleSum(@(1,l))","t":"=concat(@(1,a),', ',@(1,l[0]))","u":["=toInteger",0],"v?":1}`,
    '{"a":"x","l":[0.1,"0.2"]}',
    '{"a":"X","l":[0.1,"0.2"],"s":0.3,"t":"X, 0.1","u":0}',
  ],
  [
    'modify-overwrite',
    `{"*":{"p":"=split(',',@(1,p))","n":"=size(@(1,p))","d":"=divideAndRound(2,2,3)"}}`,
    '[{"p":"a,b"}]',
    '[{"p":["a","b"],"n":2,"d":0.67}]',
  ],
  ['modify-overwrite', '{"*":"=recursivelySquashNulls"}', '{"a":{"b":null,"c":[null,1]}}', '{"a":{"c":[1]}}'],
  ['modify-default', '{"a":1,"b":1,"+c":1}', '{"a":null,"b":0,"c":0}', '{"a":1,"b":0,"c":1}'],
  ['modify-define', '{"a":1,"b":{"c":1}}', '{"a":null}', '{"a":null,"b":{"c":1}}'],
  [
    'chain',
    '[ // first\n{"operation":"shift","spec":{"a":"b"}},{"operation":"modify-default-beta","spec":{"u":"http://x"}}]',
    '{"a":1}',
    '{"b":1,"u":"http://x"}',
  ],
])('Jolt %s %s', (operation, spec, input, expected) => {
  const transform = compileJolt(operation, spec);
  // Twice, since a transform must not change its own spec.
  for (const _ of [1, 2]) expect(writeJson(transform(parseJson(input)))).toBe(expected);
});

test.each([
  ['chain', '{"a":"b"}', 'not an array'],
  ['chain', '[{"operation":"shfit"}]', 'Did you mean "shift"'],
  ['modify-default', '{"a":"=uper"}', 'unknown function'],
  ['shift', '{"a":"[999999999]"}', '100,000 past'],
])('Jolt %s %s is refused', (operation, spec, message) => {
  expect(() => compileJolt(operation, spec)(parseJson('{"a":1}'))).toThrow(message);
});
