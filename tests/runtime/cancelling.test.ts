import { expect, test } from 'vitest';
import { eventually, isAlive, writtenPid } from '../support/processes.ts';
import { project } from '../support/project.ts';

const sleeper = (script, more = '') =>
  project({
    'wf.yaml': `
      workflow: wf
      stop_grace: 300ms
      tasks:
        slow: {command: ${JSON.stringify(script)}${more}}
        later: {after: {slow: always}, command: touch later}`,
  });

const GRANDCHILD = 'sleep 600 & echo $! > pid; wait';

test.each([
  ['Ctrl-C', 'STOPPED', (run) => run.child.kill('SIGINT')],
  ['SIGTERM', 'STOPPED', (run) => run.child.kill('SIGTERM')],
  ['stop from another process', 'STOPPED', (_, folder) => folder.millrace('stop', 'last')],
  ['abort from another process', 'ABORTED', (_, folder) => folder.millrace('abort', 'last')],
])("%s ends the run %s, with a command's whole process group", async (_, status, interrupt) => {
  const folder = sleeper(GRANDCHILD);
  const run = folder.start(['run', 'wf', '--json']);
  const pid = await writtenPid(folder, 'pid');
  await interrupt(run, folder);
  const result = await run.ended;
  expect(result.code).toBe(1);
  expect(result.json()).toMatchObject({ status, tasks: { slow: { status }, later: { status: 'NOTSTARTED' } } });
  expect(isAlive(pid)).toBe(false);
});

test.each([
  ['ignores the request', `trap '' TERM; ${GRANDCHILD}`],
  ['left its process group', `setsid sleep 600 & echo $! > pid; wait`],
])('a process that %s is ended too', async (_, script) => {
  const folder = sleeper(script);
  const run = folder.start(['run', 'wf']);
  const pid = await writtenPid(folder, 'pid');
  run.child.kill('SIGINT');
  await run.ended;
  expect(isAlive(pid)).toBe(false);
});

test.each([
  ['stop', true],
  ['abort', false],
])('%s lets a command tidy up: %s', async (verb, tidies) => {
  const folder = project({
    'wf.yaml': `workflow: wf\ntasks: {a: {command: "trap 'touch tidy; exit 0' TERM; ${GRANDCHILD}"}}`,
  });
  const run = folder.start(['run', 'wf', '--json']);
  await writtenPid(folder, 'pid');
  await folder.millrace(verb, 'last');
  expect((await run.ended).json().tasks.a.status).not.toBe('SUCCEEDED');
  expect(folder.has('tidy')).toBe(tidies);
});

test('a time-out ends the command and fails its task', async () => {
  const folder = sleeper(GRANDCHILD, ', timeout: 1s');
  const { tasks } = (await folder.millrace('run', 'wf', '--json')).json();
  expect(tasks.slow).toMatchObject({ status: 'FAILED', error: expect.stringContaining('timed out after 1s') });
  expect(tasks.later.status).toBe('SUCCEEDED');
  expect(isAlive(Number(folder.read('pid')))).toBe(false);
});

test('stopping a run stops the workflow that it runs', async () => {
  const folder = sleeper(GRANDCHILD);
  folder.write('outer.yaml', 'workflow: outer\ntasks: {inner: {workflow: wf}}');
  const run = folder.start(['run', 'outer']);
  const pid = await writtenPid(folder, 'pid');
  run.child.kill('SIGINT');
  await run.ended;
  expect((await folder.millrace('runs', '--json')).json().map(({ status }) => status)).toEqual(['STOPPED', 'STOPPED']);
  expect(isAlive(pid)).toBe(false);
});

test('raise reaches a wait in another process, and an unknown event is refused', async () => {
  const folder = project({ 'wf.yaml': 'workflow: wf\ntasks: {w: {wait: {event: approved, external: true}}}' });
  const run = folder.start(['run', 'wf']);
  await eventually(async () => (await folder.millrace('runs', '--json')).json()[0]?.tasks.w?.status === 'STARTED');
  expect(await folder.millrace('raise', 'last', 'aproved')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"approved"'),
  });
  expect((await folder.millrace('raise', 'last', 'approved')).code).toBe(0);
  expect((await run.ended).code).toBe(0);
});
