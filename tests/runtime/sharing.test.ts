// Several processes in one project.
import { expect, test } from 'vitest';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';

const HELD = 'echo in >> trace; until [ -e go ]; do sleep 0.02; done; echo out >> trace';

async function overlapping(policy) {
  const folder = project({ 'wf.yaml': `workflow: wf\n${policy}\ntasks: {a: {command: "${HELD}"}}` });
  const first = folder.start(['run', 'wf']);
  await eventually(() => folder.has('trace'));
  return { folder, first, second: folder.start(['run', 'wf']) };
}

test('by default a second run waits for the first', async () => {
  const { folder, first, second } = await overlapping('');
  await eventually(() => second.output().includes('Waiting for the run'));
  folder.write('go', '');
  expect([(await first.ended).code, (await second.ended).code]).toEqual([0, 0]);
  expect(folder.read('trace')).toBe('in\nout\nin\nout\n');
});

test('a run that waits can be stopped, and then runs nothing', async () => {
  const { folder, first, second } = await overlapping('');
  await eventually(() => second.output().includes('Waiting for the run'));
  await folder.millrace('stop', 'last');
  expect((await second.ended).code).toBe(1);
  folder.write('go', '');
  expect((await first.ended).code).toBe(0);
  expect(folder.read('trace')).toBe('in\nout\n');
});

test('overlap: refuse turns a second run away', async () => {
  const { folder, first, second } = await overlapping('overlap: refuse');
  expect(await second.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('already running') });
  folder.write('go', '');
  await first.ended;
  expect((await folder.millrace('runs', '--json')).json()).toHaveLength(1);
});

test('overlap: allow runs both', async () => {
  const { folder, first, second } = await overlapping('overlap: allow');
  await eventually(() => folder.read('trace') === 'in\nin\n');
  folder.write('go', '');
  expect([(await first.ended).code, (await second.ended).code]).toEqual([0, 0]);
});

test('a pool limits its tasks across runs', async () => {
  const task = '{pool: db, command: "echo in >> trace; sleep 0.1; echo out >> trace"}';
  const tasks = `tasks: {a: ${task}, b: ${task}, c: ${task}}`;
  const folder = project({
    'millrace.yaml': 'pools: {db: 2}',
    'workflows/one.yaml': `workflow: one\n${tasks}`,
    'workflows/two.yaml': `workflow: two\n${tasks}`,
  });
  await Promise.all([folder.millrace('run', 'one'), folder.millrace('run', 'two')]);
  let inside = 0;
  const depths = folder
    .read('trace')
    .trim()
    .split('\n')
    .map((line) => (line === 'in' ? ++inside : --inside));
  expect(depths).toHaveLength(12);
  expect(Math.max(...depths)).toBeLessThanOrEqual(2);
});

test('runs that start together in a new project each add to a persistent counter', async () => {
  const folder = project({
    'wf.yaml': 'workflow: wf\nvariables: {n: {type: integer, persistent: true}}\ntasks: {a: {assign: {n: $$n + 1}}}',
  });
  const results = await Promise.all(Array.from({ length: 6 }, () => folder.millrace('run', 'wf', '--json')));
  expect(results.map((result) => result.json().variables.n).sort()).toEqual([1, 2, 3, 4, 5, 6]);
  expect((await folder.millrace('variables', 'wf', '--json')).json()).toEqual({ n: 6 });
  await folder.millrace('variables', 'wf', '--reset');
  expect((await folder.millrace('run', 'wf', '--json')).json().variables.n).toBe(1);
});

test('each environment has its own values, saved variables and history', async () => {
  const folder = project({
    'millrace.yaml': 'environments: {prod: {variables: {n: 100}}}',
    'workflows/wf.yaml':
      'workflow: wf\nvariables: {n: {type: integer, persistent: true}}\ntasks: {a: {assign: {n: $$n + 1}}}',
  });
  const count = async (args, env) =>
    (await folder.start(['run', 'wf', '--json', ...args], { env }).ended).json().variables.n;
  expect([await count([]), await count(['--env', 'prod']), await count([], { MILLRACE_ENV: 'prod' })]).toEqual([
    1, 101, 102,
  ]);
  expect((await folder.millrace('runs', '--json')).json()).toHaveLength(1);
  expect(await folder.millrace('run', 'wf', '--env', 'prd')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"prod"'),
  });
});
