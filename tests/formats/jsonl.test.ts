import { expect, test } from 'vitest';
import { jsonLinesFormat } from '../../src/connectors/formats/jsonl/format.ts';
import { filesOf } from './support.ts';

async function column(values, options) {
  const { types, rows } = await filesOf(jsonLinesFormat).read(
    values.map((value) => `{"v":${value}}\n`).join(''),
    options,
  );
  return [types[0], rows.flat()];
}

test.each([
  [['9007199254740993', 'null'], 'integer', ['9007199254740993', null]],
  [['9223372036854775808'], 'decimal(38,0)', ['9223372036854775808']],
  [['7', '19.90', '1e-3', '1E2'], 'decimal(15,3)', ['7', '19.90', '0.001', '100']],
  [['1e308', '-0.0'], 'json', ['1e308', '-0.0']],
  [['1.25', '-0.0'], 'decimal(15,2)', ['1.25', '0.0']],
  [['true', 'false'], 'boolean', ['true', 'false']],
  [['null'], 'text', [null]],
  [['"1"', '""', '"a\\"\\n\\u00e9"'], 'text', ['1', '', 'a"\né']],
  [['"2024-01-31"'], 'date', ['2024-01-31']],
  [['"2024-01-31T10:00:00Z"'], 'timestamptz', ['2024-01-31T10:00:00Z']],
  [['"2024-01-31T10:00:00+02:00"'], 'text', ['2024-01-31T10:00:00+02:00']],
  [['"2024-01-31 10:00:00"'], 'text', ['2024-01-31 10:00:00']],
  [['1.50', '"n/a"', 'true'], 'text', ['1.50', 'n/a', 'true']],
  [['1', '"1"'], 'json', ['1', '"1"']],
  [['{"id": 7088992364139642880}', '["]"]', '"x"'], 'json', ['{"id": 7088992364139642880}', '["]"]', '"x"']],
])('%j is %s', async (values, type, expected) => {
  expect(await column(values)).toEqual([type, expected]);
});

test('takes declared types', async () => {
  expect(await column(['"12"', '7.0'], { types: { v: 'integer' } })).toEqual(['integer', ['12', '7']]);
  expect(await column(['"x"'], { types: 'json' })).toEqual(['json', ['"x"']]);
  expect(await column(['"03/04/2024"'], { types: 'date', date_format: 'DD/MM/YYYY' })).toEqual([
    'date',
    ['2024-04-03'],
  ]);
});

test('keys may come in any order, or not at all', async () => {
  const content = '\ufeff{"a":1,"b":2}\r\n\n  \n { "b" : 3 , "\\u0061" : 4 } \r{}\n{"__proto__":"x"}';
  const { read, inspect } = filesOf(jsonLinesFormat);
  expect(await read(content)).toMatchObject({
    names: ['a', 'b', '__proto__'],
    rows: [
      ['1', '2', null],
      ['4', '3', null],
      [null, null, null],
      [null, null, 'x'],
    ],
  });
  expect(await (await inspect(content)).lineOf(2)).toBe(4);
});

test.each([
  ['[{"a":1}]', /expected an object/],
  ['{"a":1,}', /expected a key/],
  ['{"a":1},', /expected the end of the line/],
  ['{"a":01}', /expected "," or "}"/],
  ['{"a":NaN}', /expected a JSON value, but found "NaN}"/],
  ['{"a":1.}', /expected a JSON value/],
  ['{"a":"x', /closing quote.*the line ends/],
  ['{"a":"x\\', /closing quote/],
  ['{"a":[1', /closing bracket/],
  ['{"a":[1,]}', /not valid JSON/],
  ['{"a":"\\q"}', /escape/],
  ['{"a":"\\ud800"}', /surrogate/],
  ['{"a":1,"a":2}', /"a" is given twice/],
  [`{"a":${'['.repeat(501)}`, /limit of 500/],
])('refuses %s with its line', async (line, message) => {
  const failure = await filesOf(jsonLinesFormat)
    .read(`{"a":0}\n${line}`)
    .catch((error) => error);
  expect(failure.message).toMatch(/^t.jsonl, line 2: /);
  expect(failure.message).toMatch(message);
});

test.each([
  ['decimal', '1234567890123456789.10', '1234567890123456789.10'],
  ['decimal', '-.5', '-0.5'],
  ['float', '1e+308', '1e+308'],
  ['float', 'NaN', '"NaN"'],
  ['float', '-inf', '"-Infinity"'],
  ['boolean', 't', 'true'],
  ['text', '', '""'],
  ['text', null, 'null'],
  ['binary', '\\x00', '"\\\\x00"'],
  ['json', '{"a":\n[9007199254740993]}', '{"a": [9007199254740993]}'],
  ['timestamp', '2024-01-31 10:00:00.5', '"2024-01-31T10:00:00.5"'],
  ['timestamp', '-infinity', '"-infinity"'],
  ['timestamptz', '2024-01-31 10:00:00+00', '"2024-01-31T10:00:00+00:00"'],
])('writes the %s %j', async (kind, wire, json) => {
  expect(await filesOf(jsonLinesFormat).write({ v: kind }, [[wire]])).toBe(`{"v":${json}}\n`);
});

test('refuses to write broken JSON', async () => {
  await expect(filesOf(jsonLinesFormat).write({ v: 'json' }, [['1'], ['{']])).rejects.toThrow(/Row 2: .*"v"/);
});
