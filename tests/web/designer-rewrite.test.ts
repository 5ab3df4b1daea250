import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Problems } from '../../src/definition/problems.ts';
import { readYaml } from '../../src/definition/read-yaml.ts';
import { fromJson, get, isMap, isScalar, put, renameKey } from '../../web/designer/yaml/data.ts';
import { memberAt, read } from '../../web/designer/yaml/read.ts';
import { rewrite } from '../../web/designer/yaml/rewrite.ts';

/** What the engine, which has another parser, makes of a text. */
function asTheEngineReads(text) {
  const problems = new Problems();
  const node = readYaml({ path: 'a.yaml', text }, problems);
  expect(problems.list()).toEqual([]);
  const dataOf = (each) => {
    if (each.kind === 'scalar') return each.value;
    if (each.kind === 'list') return each.items.map(dataOf);
    return new Map(Array.from(each.entries, ([key, entry]) => [key, dataOf(entry.node)]));
  };
  return dataOf(node);
}

const inOrder = (data) => (isScalar(data) ? data : Array.from(data.entries(), ([key, value]) => [key, inOrder(value)]));
const setting = (path, json) => (data) => put(data, path, json === undefined ? undefined : fromJson(json));

test.each([
  ['a value beside a comment', 'a:   1   # why\nb: 2\n', setting(['a'], 'x: y'), 'a:   "x: y"   # why\nb: 2\n'],
  ['a quoted value', "a: 'x'\n", setting(['a'], "it's"), "a: 'it''s'\n"],
  ['lines under a comment', 'a: 1 # why\nb: 2\n', setting(['a'], 'x\ny'), 'a: |- # why\n  x\n  y\nb: 2\n'],
  ['a placeholder', 'a: 1\n', setting(['a'], '{pipeline:x}'), 'a: "{pipeline:x}"\n'],
  [
    'digits that a float would round',
    'a: [19.90, 9007199254740993]',
    setting(['a', 2], '007'),
    'a: [19.90, 9007199254740993, 007]\n',
  ],
  ['an entry in brackets', 'a: {b: 1,   c: 2} # why\n', setting(['a', 'b'], undefined), 'a: {c: 2} # why\n'],
  ['four spaces', 'a:\n    b: 1\n\n# end\n', setting(['c'], { d: [1] }), 'a:\n    b: 1\nc:\n    d: [1]\n\n# end\n'],
  ['the first key of an item', 'a:\n- b: 1\n  c: 2\n', setting(['a', 0, 'b'], undefined), 'a:\n- c: 2\n'],
  ['a list that becomes a map', 'a:\n  - b # why\n', setting(['a'], { b: 'always' }), 'a:\n  b: always\n# why\n'],
  ['an empty file', '# Mine\n', setting(['a'], { b: 1 }), '# Mine\na:\n  b: 1\n'],
  ['an empty map', '{}', setting(['a'], { b: 1 }), 'a:\n  b: 1\n'],
  ['an alias', 'a: &x {b: 1}\nc: *x\n', setting(['c', 'b'], 2), 'a: &x {b: 1}\nc:\n  b: 2\n'],
  ['an anchor', 'a: &x 1\nc: *x\n', setting(['a'], undefined), 'c: 1\n'],
  ['a merge', 'a: &x {b: 1}\nc:\n  <<: *x\n', setting(['c', 'b'], 2), 'a: &x {b: 1}\nc:\n  <<: *x\n  b: 2\n'],
  [
    'a merged key',
    'a: &x {b: 1, d: 2}\nc:\n  <<: *x\n',
    setting(['c', 'b'], undefined),
    'a: &x {b: 1, d: 2}\nc:\n  d: 2\n',
  ],
  ['a name', 'a: # why\n  b: 1\nc: 2\n', (data) => renameKey(data, 'a', '1'), '"1": # why\n  b: 1\nc: 2\n'],
  ['the order', 'a: 1 # one\nb: 2 # two\n', (data) => new Map([...data].reverse()), 'b: 2 # two\na: 1 # one\n'],
])('changes %s', (_, text, change, expected) => {
  expect(rewrite(text, change(read(text).root.data))).toBe(expected);
});

const word = fc.stringMatching(/^[a-z][a-z_]{0,6}$/).filter((text) => !/^(null|true|false)$/.test(text));
const awkward = fc.oneof(
  fc.string({ unit: fc.constantFrom(...'ab \n\t#:-"\'\\{}[],&*!|>%@`?~0.1é山\r\0\u0085\u2028'), maxLength: 12 }),
  fc.constantFrom(
    '',
    'null',
    'true',
    '12',
    '19.90',
    '---',
    '...',
    '{a:b}',
    'a\nb\n',
    'a\n  b',
    '# a\n# b',
    '__proto__',
  ),
);
const value = fc.letrec((tie) => ({
  any: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(awkward, word, fc.integer(), fc.boolean(), fc.constant(null)),
    fc.array(tie('any'), { maxLength: 3 }),
    fc.array(fc.tuple(fc.oneof(word, awkward), tie('any')), { maxLength: 3 }).map((entries) => new Map(entries)),
  ),
})).any;

/** A file as people write them, with "#?" wherever a comment stands. */
const file = fc
  .letrec((tie) => {
    const beside = fc.constantFrom('', '', ' #?', '    #?');
    const above = fc.constantFrom([], [], [''], ['#?'], ['', '#?']);
    const scalar = fc.oneof(word, fc.constantFrom('19.90', '"a # b"', "'x: y'", '12', 'a b'));
    const entries = (of) =>
      fc.uniqueArray(fc.tuple(word, of, above), { minLength: 1, maxLength: 4, selector: ([key]) => key });
    const indented = (lines, by) => lines.map((line) => line && ' '.repeat(by) + line);
    return {
      inline: fc.oneof(
        { maxDepth: 2 },
        scalar,
        fc.array(tie('inline'), { maxLength: 3 }).map((items) => `[${items.join(', ')}]`),
        entries(tie('inline')).map((all) => `{ ${all.map(([key, text]) => `${key}: ${text}`).join(',  ')} }`),
      ),
      rest: fc.oneof(
        { maxDepth: 3 },
        fc.tuple(tie('inline'), beside).map(([text, comment]) => [` ${text}${comment}`]),
        fc.tuple(fc.constantFrom(' |', ' >-'), beside).map(([head, comment]) => [head + comment, '  a: # b', '  c']),
        beside.map((comment) => [comment]),
        fc
          .tuple(scalar, scalar, beside)
          .map(([a, b, comment]) => [' [', `  ${a},${comment}`, `  ${b}${comment}`, '  ]']),
        fc
          .tuple(beside, fc.oneof(tie('map'), tie('list')), fc.constantFrom(2, 4))
          .map(([comment, lines, by]) => [comment, ...indented(lines, by)]),
      ),
      map: entries(tie('rest')).map((all) =>
        all.flatMap(([key, [first, ...rest], lines]) => [...lines, `${key}:${first}`, ...rest]),
      ),
      list: fc
        .array(fc.oneof(tie('rest'), fc.constant([' k: 1 #?', '  l: 2'])), { minLength: 1, maxLength: 3 })
        .map((items) => items.flatMap(([first, ...rest]) => [`-${first}`, ...rest])),
    };
  })
  .map.map((lines) => lines.map((line, index) => `${line.replace('#?', `# note ${index}.`)}\n`).join(''));

const pathsIn = (data) =>
  isScalar(data)
    ? []
    : [...data.entries()].flatMap(([key, inner]) => [[key], ...pathsIn(inner).map((path) => [key, ...path])]);

test('any change gives what was wanted, and keeps the other lines, the comments and the order', () => {
  const action = fc.constantFrom('set', 'remove', 'add', 'rename');
  const property = fc.property(file, fc.nat(), action, value, awkward, (text, pick, chosen, given, name) => {
    const { root } = read(text);
    expect(inOrder(root.data)).toEqual(inOrder(asTheEngineReads(text)));
    const paths = pathsIn(root.data);
    const path = paths[pick % paths.length];
    const [outer, key] = [path.slice(0, -1), path.at(-1)];
    const parent = get(root.data, ...outer);
    fc.pre(!(isMap(parent) && parent.has(name)));
    const wanted = {
      set: () => put(root.data, path, given),
      remove: () => put(root.data, path, undefined),
      add: () => put(root.data, [...outer, isMap(parent) ? name : parent.length], given),
      rename: () => (isMap(parent) ? put(root.data, outer, renameKey(parent, key, name)) : root.data),
    }[chosen]();

    const written = rewrite(text, wanted);
    expect(inOrder(asTheEngineReads(written))).toEqual(inOrder(wanted));

    // Equal items cannot be told apart, and the last member takes its collection's place with it.
    const isWhole = chosen === 'remove' && (!isMap(parent) || parent.size === 1);
    const {
      start,
      value: { end },
    } = memberAt(root, isWhole || chosen === 'add' ? outer : path) ?? { start: 0, value: root };
    const [before, after] = [text.slice(0, text.lastIndexOf('\n', start) + 1), text.slice(text.indexOf('\n', end) + 1)];
    expect(written.slice(0, before.length)).toBe(before);
    expect(written.slice(written.length - after.trimStart().length)).toBe(after.trimStart());
    const losesMembers =
      chosen === 'remove' || (chosen === 'set' && !isScalar(get(root.data, ...path)) && !isScalar(given));
    if (!losesMembers) expect(written.match(/# note \d+\./g)).toEqual(text.match(/# note \d+\./g));
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});

test('many changes at once give what was wanted', () => {
  const property = fc.property(
    file,
    fc.array(fc.tuple(fc.nat(), fc.option(value, { nil: undefined }))),
    (text, changes) => {
      let wanted = read(text).root.data;
      for (const [pick, given] of changes) {
        const paths = pathsIn(wanted);
        if (paths.length > 0) wanted = put(wanted, paths[pick % paths.length], given);
      }
      expect(inOrder(asTheEngineReads(rewrite(text, wanted)))).toEqual(inOrder(wanted));
    },
  );
  fc.assert(property, { seed: 7, numRuns: 300 });
});
