import { expect, test } from 'vitest';
import { processors } from '../../src/flow/processors/list.ts';
import { services } from '../../src/flow/services/list.ts';
import { stepKinds } from '../../src/mapping/steps/list.ts';
import { components } from '../../src/runtime/components.ts';
import { declarations } from '../../src/server/declarations.ts';
import { addressOf, urlOf } from '../../web/designer/forms/address.ts';
import { longForm, shapeOf, shortKey } from '../../web/designer/forms/shape.ts';
import { processorGraph } from '../../web/designer/graphs/processors.ts';
import { stepGraph } from '../../web/designer/graphs/steps.ts';
import { taskGraph } from '../../web/designer/graphs/tasks.ts';
import { fromJson, isMap, isScalar, itemsOf } from '../../web/designer/yaml/data.ts';
import { read } from '../../web/designer/yaml/read.ts';
import { rewrite } from '../../web/designer/yaml/rewrite.ts';
import { dedent } from '../support/project.ts';

const declared = declarations();
const families = { tasks: components.tasks, steps: stepKinds, processors, services };
const kinds = Object.entries(families).flatMap(([family, specs]) =>
  specs.map((spec, index) => ({ family, spec, shape: shapeOf(declared[family][index].options) })),
);

function shows(shape, value) {
  if (value === null || shape.is === 'held') return true;
  if (shape.is === 'scalar') return isScalar(value);
  if (shape.is === 'either') return shape.shapes.some((each) => shows(each, value));
  if (shape.is === 'list')
    return (Array.isArray(value) || shape.allowsOne) && itemsOf(value).every((item) => shows(shape.item, item));
  if (shape.is === 'map') return isMap(value) && [...value.values()].every((each) => shows(shape.value, each));
  return (
    (isMap(value) || shape.short !== undefined) &&
    [...longForm(shape, value)].every(([name, each]) => {
      const key = shape.keys.find((known) => known.name === name);
      return key && shows(shapeOf(key.schema), each);
    })
  );
}

test("each component's form can show its example", () => {
  expect(kinds.filter(({ spec, shape }) => !shows(shape, fromJson(spec.example))).map(({ spec }) => spec.kind)).toEqual(
    [],
  );
});

test('a short form means the same as the key under which its form shows it', () => {
  const short = kinds.filter(({ shape }) => shape.short === 'value');
  expect(short.length).toBeGreaterThan(10);
  for (const { spec, shape } of short) {
    const text = spec.kind === 'timer' ? '5s' : 'a';
    expect(spec.options.parse({ [shortKey(shape, text)]: text }), spec.kind).toMatchObject(
      JSON.parse(JSON.stringify(spec.options.parse(text))),
    );
  }
});

test('an option that takes several spellings offers its choices', () => {
  const { properties } = declared.processors.find(({ kind }) => kind === 'put_file').options;
  expect(shapeOf(properties.conflict_resolution_strategy).choices).toContain('replace');
});

test.each([
  [
    'postgres://me%40corp:{secret:PG}@db:5432/shop?ssl=true',
    { user: 'me@corp', password: '{secret:PG}', server: 'db:5432' },
  ],
  ['mysql://{env:USER}@{env:HOST}/shop', { user: '{env:USER}', password: '', server: '{env:HOST}', path: 'shop' }],
  ['smtp://mail.example.com', { user: '', server: 'mail.example.com' }],
  ['file:data/', { scheme: 'file', path: 'data/' }],
])('%s is taken apart and put together', (url, parts) => {
  expect(addressOf(url)).toMatchObject(parts);
  expect(urlOf(addressOf(url))).toBe(url);
});

const changed = (text, graphOf, change) => rewrite(dedent(text), change(graphOf(read(dedent(text)).root.data)));
const renaming = (old, name) => (graph) =>
  graph.rename(
    graph.items.find((item) => item.name === old),
    name,
  );

test('a renamed task takes its links and references along', () => {
  const text = `
    hooks: {success: {command: echo $OLD.Status}}
    tasks:
      OLD: {command: a} # first
      b: {after: OLD, assign: {n: $OLD.rows + $$load.x + $loads.rows}}
      c: {after: {OLD: $OLD.Status = FAILED}, email: {attach_log: [OLD]}}
      d: {worklet: {tasks: {load: {command: a}, e: {decision: $load.x}}}}`;
  const graphOf = (data) => taskGraph(data, []);
  expect(changed(text.replaceAll('OLD', 'load'), graphOf, renaming('load', 'copy'))).toBe(
    dedent(text.replaceAll('OLD', 'copy')),
  );
});

test('a renamed step takes its links and calls along, and a step with one input changes it', () => {
  const text = `
    steps:
      OLD: {route: {big: a > 1}}
      b: {from: OLD.big, filter: ":LKP.OLD(a) > 1"}
      c: {from: [OLD.default, b], union: all}`;
  const graphOf = (data) => stepGraph(data, declared.steps);
  expect(changed(text, graphOf, renaming('OLD', 'split'))).toBe(dedent(text.replaceAll('OLD', 'split')));
  expect(changed(text, graphOf, (graph) => graph.link({ from: 'x', to: 'b' }))).toContain('b: {from: x,');
  expect(changed(text, graphOf, renaming('OLD', undefined))).toContain('c: {from: [b],');
});

test("routes follow a renamed processor, group or port, and keep their queues' settings", () => {
  const text = `
    processors:
      get: {get_file: {}, routes: {success: [{to: GROUP.PORT, expire: 1h}, LOG]}}
      LOG: {log_message: {}, routes: {success: end}}
    groups:
      GROUP:
        processors:
          PORT: {input_port: {}, routes: {success: out}}
          out: {output_port: {}, routes: {success: LOG}}`;
  for (const [old, scope] of [
    ['LOG', []],
    ['GROUP', []],
    ['PORT', ['groups', 'GROUP']],
  ]) {
    expect(changed(text, (data) => processorGraph(data, scope), renaming(old, 'x'))).toBe(
      dedent(text.replaceAll(old, 'x')),
    );
  }
  const graphOf = (data) => processorGraph(data, []);
  expect(changed(text, graphOf, renaming('LOG', undefined))).toContain('{success: {to: GROUP.PORT, expire: 1h}}');
  expect(changed(text, graphOf, (graph) => graph.link({ from: 'LOG', output: 'success', to: 'get' }))).toContain(
    '{success: get}',
  );
});
