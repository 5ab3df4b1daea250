import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

// Nothing listens there: validate needs neither server.
const CLUSTER = { MILLRACE_TEMPORAL: '127.0.0.1:9', MILLRACE_STORE: 'postgres://127.0.0.1:9/none' };
const sql = (connection, more = '') => `{sql: {connection: ${connection}, query: SELECT 1}${more}}`;

// biome-ignore format: a table
const CASES = [
  ['one SQLite file', `tasks: {a: ${sql('shop')}, b: ${sql('"sqlite:./shop.db"')}}`, '"a" and "b" both use shop.db'],
  ['different labels', `tasks: {a: ${sql('shop', ', runs_on: x')}, b: ${sql('shop', ', runs_on: y')}}`, 'both use shop.db'],
  ['one label of two', `tasks: {a: ${sql('shop', ', runs_on: x')}, b: ${sql('shop')}}`, 'both use shop.db'],
  ['a file in a folder', 'tasks: {w: {wait: {file: in/a.csv}}, r: {replicate: {from: "file:in/", to: pg, tables: [a]}}}', '"w" and "r" both use in/a.csv'],
  ['rounds', `tasks: {e: {for_each: {items: [1, 2], tasks: {a: ${sql('shop')}}}}}`, 'Each round of "a" uses shop.db'],
  ['a hook', `tasks: {a: ${sql('shop', `, hooks: {success: ${sql('shop')}}`)}}`, '"a" and "success" both use'],
  ['a common label', `tasks: {a: ${sql('shop', ', runs_on: x')}, b: ${sql('shop', ', runs_on: x')}}`],
  ["the workflow's label", `runs_on: x\ntasks: {a: ${sql('shop')}, b: ${sql('shop')}}`],
  ['a server', `tasks: {a: ${sql('pg')}, b: ${sql('pg')}}`],
  ['one task', `tasks: {a: ${sql('shop')}, b: ${sql('pg')}}`],
];

test("validate points out tasks that share one machine's files with no common label", async () => {
  const folder = project({
    'millrace.yaml': 'connections: {shop: "sqlite:shop.db", pg: "postgres://db.example.com/x"}',
    ...Object.fromEntries(CASES.map(([, yaml], n) => [`w${n}.yaml`, `workflow: w${n}\n${yaml}`])),
  });
  const { code, output } = await folder.start(['validate'], { env: CLUSTER }).ended;
  expect(code).toBe(0);
  for (const [n, [name, , warning]] of CASES.entries()) {
    const lines = output.split('\n').filter((line) => line.startsWith(`w${n}.yaml`));
    expect(lines, name).toEqual(warning ? [expect.stringContaining(warning)] : []);
  }
  expect((await folder.millrace('validate', 'w0')).output).not.toContain('machine');
});
