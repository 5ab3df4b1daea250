import { expect, test } from 'vitest';
import { runProcessor } from '../flow/support.ts';

const item = (attributes) => ({ content: 'body', attributes });
const values = (items, name) => items?.map(({ attributes }) => attributes[name]);

test('update_attribute reads only incoming values, and a deletion beats a set', async () => {
  const update_attribute = {
    properties: { a: '${b}', b: '${a}', size: '${fileSize}', 'tmp.x': 'set', 'tmp.new': 'kept' },
    delete_attributes_expression: 'tmp\\..*',
  };
  const { success } = await runProcessor({ update_attribute }, [item({ a: '1', b: '2', 'tmp.x': 'old' })]);
  expect(success[0].attributes).toMatchObject({ a: '2', b: '1', size: '4', 'tmp.new': 'kept' });
  expect(success[0].attributes).not.toHaveProperty(['tmp.x']);
});

test('update_attribute keeps state, and an item whose expression fails is not lost', async () => {
  const update_attribute = {
    store_state: 'Store state locally',
    stateful_variables_initial_value: 0,
    properties: { sum: "${getStateValue('sum'):plus(${literal(6):divide(${n})})}" },
  };
  const out = await runProcessor(
    { update_attribute },
    ['1', '0', '2'].map((n) => item({ n })),
  );
  expect(values(out.success, 'sum')).toEqual(['6', '9']);
  expect(values(out['set state fail'] ?? out.dead, 'error.message')).toEqual([
    expect.stringContaining('divided by zero'),
  ]);
});

test.each([
  ['USE_CLONE', ['big', 'even']],
  ['USE_ORIGINAL', ['even']],
])('update_attribute applies rules under %s', async (flowfile_policy, kinds) => {
  const rules = [
    { name: 'big', conditions: ['${n:gt(5)}'], actions: { kind: 'big' } },
    { name: 'even', conditions: ['${n:mod(2):equals(0)}'], actions: { kind: 'even' } },
  ];
  const { success } = await runProcessor(
    { update_attribute: { rules, flowfile_policy, properties: { kind: 'plain' } } },
    [item({ n: '8' }), item({ n: '1' })],
  );
  expect(values(success, 'kind')).toEqual([...kinds, 'plain']);
  expect(values(success, 'UpdateAttribute.matchedRule')).toEqual([...kinds, undefined]);
});

test.each([
  ['Route to Property name', { big: ['8', '7'], even: ['8'], unmatched: ['1'] }],
  ["Route to 'match' if all match", { matched: ['8'], unmatched: ['7', '1'] }],
  ['any', { matched: ['8', '7'], unmatched: ['1'] }],
])('route_on_attribute: %s', async (routing_strategy, expected) => {
  const properties = { big: '${n:gt(5)}', even: '${n:mod(2):equals(0)}' };
  const out = await runProcessor(
    { route_on_attribute: { routing_strategy, properties } },
    ['8', '7', '1'].map((n) => item({ n })),
  );
  for (const [name, numbers] of Object.entries(expected)) {
    expect(values(out[name], 'n')).toEqual(numbers);
    expect(out[name][0].attributes['RouteOnAttribute.Route']).toBe(name);
  }
});

test.each([
  [
    { attributes_to_json: { attributes_list: 'a, gone', attributes_regular_expression: 'j.*' } },
    '{"a":"x,\\"y","gone":"","json":"[1.10]"}',
  ],
  [
    { attributes_to_json: { attributes_list: ['json', 'gone'], null_value: true, json_handling_strategy: 'NESTED' } },
    '{"json":[1.10],"gone":null}',
  ],
  [{ attributes_to_json: { include_core_attributes: false } }, '{"a":"x,\\"y","json":"[1.10]"}'],
  [
    { attributes_to_csv: { attribute_list: 'a,gone', include_core_attributes: false, include_schema: true } },
    'a,gone\n"x,""y",',
  ],
])('%j', async (processor, text) => {
  Object.values(processor)[0].destination = 'flowfile-content';
  const { success } = await runProcessor(processor, [item({ a: 'x,"y', json: '[1.10]' })]);
  expect(success[0].text).toBe(text);
});

test('logging passes items on, and data cannot forge a line', async () => {
  const given = [item({ a: 'one\ntwo\x1b', hidden: 'private' })];
  const message = await runProcessor(
    { log_message: { log_level: 'warn', log_prefix: '> ', log_message: '${a}' } },
    given,
  );
  expect(String(message.log)).toContain('WARN: > one\\ntwo\\x1b');
  const all = await runProcessor({ log_attribute: { attributes_to_ignore: 'hidden', log_payload: true } }, given);
  expect(String(all.log)).toMatch(/a: one\\ntwo.*content: body/s);
  expect(String(all.log)).not.toContain('private');
  expect([message.success[0].text, all.success[0].text]).toEqual(['body', 'body']);
});
