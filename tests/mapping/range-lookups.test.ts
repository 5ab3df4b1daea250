import { expect, test } from 'vitest';
import { csv, mappingProject, outputsOf } from './support.ts';

const HOLDS = {
  '=': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};
const scattered = (n, prime, most) => ((n * prime) % 97 < 9 ? null : (n * n * prime) % most);
const table = Array.from({ length: 3300 }, (_, id) => {
  const low = scattered(id, 31, 1009);
  return { id, kind: [1, 2, null][id % 3], low, high: low === null ? 5 : low + (id % 4) };
});
const asked = Array.from({ length: 60 }, (_, n) => ({
  k: [1, 2, null, 3][n % 4],
  x: [0, 1008, 1020][n] ?? scattered(n, 53, 1013),
}));
const asCsv = (rows) => csv(Object.keys(rows[0]), ...rows.map((row, n) => Object.values(row).join() || `${n}`));

const matchesOf = (on, row) =>
  table.filter((each) =>
    on.every((term) => {
      const [left, operator, right] = term.split(' ');
      const [own, given] = [each[left], row[right]];
      return (operator === '=' || (own !== null && given !== null)) && HOLDS[operator](own, given);
    }),
  );

test('a lookup by range finds what trying each row would, connected or not', async () => {
  const rows = asked.map((row, n) => ({ n, ...row }));
  const conditions = [
    ['low <= x'],
    ['low > x'],
    ['kind = k', 'low < x'],
    ['low >= x', 'kind = k'],
    ['low <= x', 'high >= x'],
    ['low != x'],
  ];
  const [cases, expected] = [{}, {}];
  for (const [index, on] of conditions.entries()) {
    for (const multiple of ['first', 'last']) {
      const [name, options] = [`${multiple}${index}`, `on: ${JSON.stringify(on)}, returns: id, multiple: ${multiple}`];
      cases[`_${name}`] = `{lookup: {file: table.csv, arguments: [k, x], ${options}}}`;
      cases[`_${name}_joined`] = `{from: [rows, table], lookup: {${options}}}`;
      cases[name] = `{from: _${name}_joined, expression: {called: ":LKP._${name}(k, x)"}}`;
      const found = rows.map((row) => matchesOf(on, row).at(multiple === 'last' ? -1 : 0)?.id ?? null);
      expected[name] = asCsv(rows.map((row, n) => ({ ...row, id: found[n], called: found[n] })))
        .trim()
        .replaceAll('\n', ' ');
    }
  }
  expect((await outputsOf({ table: asCsv(table), rows: asCsv(rows) }, cases)).outputs).toEqual(expected);
});

test('several matches of a range are a row error, and one or none is not', async () => {
  const made = mappingProject(
    `max_errors: any
steps:
  rows: {source: {file: rows.csv}}
  joined: {from: rows, lookup: {file: table.csv, on: low <= x, returns: id}}
  band: {lookup: {file: table.csv, arguments: [x], on: [low <= x, high >= x], returns: id}}
  called: {from: rows, expression: {id: ":LKP.band(x)"}}
  first: {from: joined, target: {file: joined.csv}}
  second: {from: called, target: {file: called.csv}}`,
    { 'rows.csv': csv('x', 1, 10, 20, 35, 45), 'table.csv': csv('id,low,high', '1,30,40', '2,10,20', '3,20,25') },
  );
  await made.run();
  expect(made.lines('joined.csv')).toEqual(['x,id', '1,', '10,2']);
  expect(made.lines('called.csv')).toEqual(['x,id', '1,', '10,2', '35,1', '45,']);
});

test("a table's first match goes by all its columns, even those that no step reads", async () => {
  const made = mappingProject(
    `steps:
  rows: {source: {file: rows.csv}}
  found: {from: rows, lookup: {connection: db, table: t, on: x, returns: name, multiple: first}}
  out: {from: found, target: {file: out.csv, columns: [name]}}`,
    { 'rows.csv': csv('x', 1), 't.csv': csv('x,place,name', '1,2,a', '1,1,b') },
  );
  await made.millrace('copy', 't.csv', 'db');
  await made.run();
  expect(made.lines('out.csv')).toEqual(['name', 'b']);
});
