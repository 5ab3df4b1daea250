import { expect, test } from 'vitest';
import { runProcessor } from '../flow/support.ts';

const texts = (items) => items?.map(({ text }) => text);
const causes = (items) => items.map(({ attributes }) => attributes['error.message']);

test.each([
  ['$', '[{"n":1.10}, "text", null]'],
  ['$.*', '\ufeff[{"n":1.10}, "text", null]'],
  ['$.a', '{"a":[{"n":1.10}, "text", null]}'],
  ['$.*', '{"a":{"n":1.10}, "b":"text", "c":null}'],
])('split_json %s on %s', async (jsonpath_expression, content) => {
  const { split, original } = await runProcessor({ split_json: { jsonpath_expression } }, [content]);
  expect(texts(split)).toEqual(['{"n":1.10}', 'text', '']);
  expect(split[0].attributes).toMatchObject({ 'fragment.index': '0', 'fragment.count': '3' });
  expect(texts(original)).toEqual([content]);
});

test('split_json gives no fragment of a document that turns out bad', async () => {
  const out = await runProcessor({ split_json: { jsonpath_expression: '$' } }, ['[1, 2, oops]', '{}', '[]']);
  expect(out.split).toBeUndefined();
  expect(causes(out.failure)).toEqual([
    expect.stringContaining('line 1, column 8'),
    expect.stringContaining('not an array'),
  ]);
  expect(texts(out.original)).toEqual(['[]']);
});

test('evaluate_json_path to attributes', async () => {
  const evaluate_json_path = {
    destination: 'flowfile-attribute',
    null_value_representation: "the string 'null'",
    properties: { id: '$.id', gone: '$.gone', none: '$.none' },
  };
  const out = await runProcessor({ evaluate_json_path }, ['{"id":12345678901234567890.10,"none":null}', '{"id":[1]}']);
  expect(out.matched[0].attributes).toMatchObject({ id: '12345678901234567890.10', gone: '', none: 'null' });
  expect(causes(out.failure)).toEqual([expect.stringContaining('Set return_type to json')]);
});

test('evaluate_json_path to content', async () => {
  const out = await runProcessor({ evaluate_json_path: { properties: { it: '$.a' } } }, ['{"a": {"b": 1}}', '{}']);
  expect([out.matched, out.unmatched].map(texts)).toEqual([['{"b":1}'], ['{}']]);
});

test.each([
  [{ jolt_transform: 'jolt-transform-shift', jolt_specification: '{"a":"${key}"}' }],
  [{ jolt_specification: 'spec.json' }],
])('jolt_transform_json %j', async (jolt_transform_json) => {
  const files = { 'spec.json': '[{"operation":"shift","spec":{"a":"b"}}]' };
  const out = await runProcessor(
    { jolt_transform_json },
    [{ content: '{"a":1.0}', attributes: { key: 'b' } }, 'nope'],
    { files },
  );
  expect(out.success).toMatchObject([{ text: '{"b":1.0}', attributes: { 'mime.type': 'application/json' } }]);
  expect(texts(out.failure)).toEqual(['nope']);
});

test('validate_json', async () => {
  const out = await runProcessor({ validate_json: { json_schema: '{"properties":{"id":{"type":"integer"}}}' } }, [
    '{"id":1}',
    '{"id":"x"}',
    '{',
  ]);
  expect([out.valid, out.invalid, out.failure].map(texts)).toEqual([['{"id":1}'], ['{"id":"x"}'], ['{']]);
  expect(out.invalid[0].attributes['json.validation.errors']).toContain('#/id');
});

const order = '<?xml version="1.0" encoding="ISO-8859-1"?><order id="007"><line>café &amp; tea</line><line/></order>';

test('evaluate_xpath to attributes, in the declared encoding', async () => {
  const evaluate_xpath = {
    destination: 'flowfile-attribute',
    properties: { id: '/order/@id', first: '//line', lines: 'count(//line)', gone: '/x' },
  };
  const declared = '<!DOCTYPE a [<!ENTITY e "text">]><a>&e;</a>';
  const out = await runProcessor({ evaluate_xpath }, [
    { content: Buffer.from(order, 'latin1') },
    '<a><b></a>',
    declared,
  ]);
  expect(out.matched[0].attributes).toMatchObject({ id: '007', first: 'café & tea', lines: '2', gone: '' });
  expect(texts(out.failure)).toEqual(['<a><b></a>', declared]);
});

test('evaluate_xpath to content', async () => {
  const out = await runProcessor({ evaluate_xpath: { properties: { it: '/a/b' } } }, [
    '<a><b c="1"/></a>',
    '<a/>',
    '<a><b/><b/></a>',
  ]);
  expect([out.matched, out.unmatched].map(texts)).toEqual([['<b c="1"/>'], ['<a/>']]);
  expect(causes(out.failure)).toEqual([expect.stringContaining('finds 2 nodes')]);
});

test.each([
  ['{"maximum":9007199254740992}', ['9007199254740992', '1', '"x"'], ['9007199254740993', '1e400']],
  ['{"const":9007199254740993}', ['9007199254740993.0'], ['9007199254740992']],
  ['{"type":"integer"}', ['12345678901234567890'], ['1.00000000000000000001', '9007199254740993.5']],
  ['{"uniqueItems":true,"minItems":2}', ['[9007199254740992,9007199254740993]'], ['[9007199254740993]', '[1,1.0]']],
  ['{"items":{"multipleOf":0.02}}', ['[1234567890123456789.02,4]'], ['[1234567890123456789.01]', '[0.03]']],
  [
    '{"properties":{"enum":{"minLength":2,"pattern":"^[a\\\\_]+$"}}}',
    ['{"enum":"a_"}'],
    ['{"enum":"ab"}', '{"enum":"a"}'],
  ],
  ['{"pattern":"^(a+)+$"}', ['"aa"'], [`"${'a'.repeat(60)}!"`]],
])('validate_json is exact and quick with %s', async (json_schema, valid, invalid) => {
  const out = await runProcessor({ validate_json: { json_schema } }, [...valid, ...invalid]);
  expect([texts(out.valid), texts(out.invalid)]).toEqual([valid, invalid]);
});

test('validate_json gives up on a name that a pattern would take for ever over', async () => {
  const json_schema = '{"patternProperties":{"^(a+)+$":{"type":"string"}}}';
  const out = await runProcessor({ validate_json: { json_schema } }, [`{"${'a'.repeat(60)}!":1}`, '{"a":1}']);
  expect(out.failure[0].attributes['error.message']).toContain('took over 2 seconds');
  expect(texts(out.invalid)).toEqual(['{"a":1}']);
});
