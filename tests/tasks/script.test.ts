import { expect, test } from 'vitest';
import { until, workflow } from './support.ts';

test('a script reads variables and its values, logs, and gives outputs', async () => {
  const home = workflow(
    `
    variables: {Region: eu, limit: {type: integer, default: 21}}
    tasks:
      score: {script: {file: score.ts, with: {limit: $$limit, list: [a, 1.0], key: "{secret:KEY}"}}}
      old: {after: [score], script: old.cjs}
      named: {script: {file: named.mjs, export: count}}`,
    {
      '.env': 'KEY=t0ps3cret',
      'twice.ts': 'export const twice = (n: number): number => n * 2;',
      'score.ts': `
        import { twice } from './twice';
        export default async function ({ variables, with: given, log, run }: any) {
          log('key', given.key, given.key.length);
          setInterval(() => {}, 1000);
          return { total: twice(given.limit), region: variables.Region, big: 2n ** 60n, list: given.list, task: run.task };
        }`,
      'old.cjs': 'module.exports = ({ variables }) => ({ next: variables.total + 1 });',
      'named.mjs': 'await 0; export const count = () => 7;',
    },
  );
  const { tasks } = await home.run();
  const big = '1152921504606846976';
  expect(tasks.score).toMatchObject({ outputs: { total: 42, region: 'eu', big, list: '["a",1]', task: 'score' } });
  expect([tasks.old.outputs, tasks.named.outputs]).toEqual([{ next: 43 }, { result: 7 }]);
  expect((await home.millrace('logs', 'last')).stdout).toContain('key {secret:KEY} 9');
});

test("a fault shows the user's file and line", async () => {
  const scripts = {
    'throws.ts': [
      'interface A {\n  a: 1;\n}\n\nexport default () => {\n  throw new Error("no rows");\n};',
      'throws.ts:6: no rows',
    ],
    'syntax.ts': ['const a = 1;\nconst b = ;\n', 'syntax.ts:2: ParseError: Unexpected token'],
    'late.mjs': [
      'export default () => new Promise(() => {\n  setTimeout(() => null.a);\n});',
      'late.mjs:2: Cannot read',
    ],
    'imports.ts': ['\nimport a from "./none";\nexport default () => a;', "imports.ts: Cannot find module './none'"],
    'empty.js': ['export const a = 1;', 'empty.js: It has no default export'],
    'exits.cjs': ['module.exports = () => process.exit(0);', 'ended before its function returned'],
  };
  const names = Object.keys(scripts);
  const home = workflow(
    `tasks: {${[...names, 'none.ts'].map((name, index) => `t${index}: {script: ${name}}`).join(', ')}}`,
    Object.fromEntries(names.map((name) => [name, scripts[name][0]])),
  );
  const { tasks } = await home.run();
  expect(Object.values(tasks).map(({ error }) => error)).toEqual(
    [...names.map((name) => scripts[name][1]), 'There is no script none.ts'].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test('a stop ends a busy loop, and lets a script that took its signal clean up', async () => {
  const home = workflow('tasks: {busy: {script: busy.cjs}, tidy: {script: tidy.cjs}}', {
    'busy.cjs': 'module.exports = () => { require("fs").writeFileSync("pid", String(process.pid)); for (;;); };',
    'tidy.cjs': `
      const { writeFileSync } = require('fs');
      module.exports = async ({ signal }) => {
        writeFileSync('began', '');
        await require('timers/promises').setTimeout(60_000, 0, { signal }).finally(() => writeFileSync('tidied', ''));
      };`,
  });
  const running = home.run();
  await until(() => home.has('pid') && home.has('began'));
  await home.millrace('stop', 'last');
  const { tasks } = await running;
  expect([tasks.busy.status, tasks.tidy.status, home.has('tidied')]).toEqual(['STOPPED', 'STOPPED', true]);
  expect(() => process.kill(Number(home.read('pid')), 0)).toThrow('ESRCH');
});
