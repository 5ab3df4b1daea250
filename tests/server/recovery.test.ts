import { expect, test } from 'vitest';
import { eventually, isAlive, writtenPid } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { serve } from '../support/server.ts';

const hangsOnce = (name) =>
  `"echo ${name} >> trace; test -e ${name}.pid || { sleep 600 & echo $! > ${name}.pid; wait; }"`;

test('after a crash, only tasks that have retry or are safe are repeated', async () => {
  const first = await serve({
    'workflows/wf.yaml': `
      workflow: wf
      tasks:
        plain: {command: ${hangsOnce('plain')}, hooks: {failure: {command: touch told}}}
        retried: {command: ${hangsOnce('retried')}, retry: 2}
        file: {wait: {file: ready, settle: 10ms}}`,
  });
  const id = await first.run('wf');
  const orphans = [await writtenPid(first.folder, 'plain.pid'), await writtenPid(first.folder, 'retried.pid')];
  await first.kill();
  first.folder.write('ready', '');
  const second = await serve(first.folder);
  expect((await second.ended(id)).tasks).toMatchObject({
    plain: { status: 'FAILED', attempts: 1, error: expect.stringContaining('interrupted') },
    retried: { status: 'SUCCEEDED', attempts: 2 },
    file: { status: 'SUCCEEDED' },
  });
  expect([orphans.map(isAlive), second.folder.has('told')]).toEqual([[false, false], true]);
  await second.call('POST', `runs/${id}/resume`);
  await eventually(async () => (await second.get(`runs/${id}`)).status === 'SUCCEEDED');
});

test.each([
  ['in the server', ''],
  ['in a process of its own', ', rows: {after: b, sql: {connection: "sqlite:x.db", query: CREATE TABLE t (a)}}'],
])('SIGTERM lets a working task %s end, and the next server goes on', async (_, more) => {
  const first = await serve({
    'workflows/wf.yaml': `
      workflow: wf
      tasks: {a: {command: "echo a >> trace; until test -e go; do sleep 0.02; done; sleep 0.3"}, b: {after: a, command: echo b >> trace}${more}}`,
  });
  const id = await first.run('wf');
  await eventually(() => first.folder.has('trace'));
  const exited = first.kill('SIGTERM');
  await eventually(async () => (await first.call('GET', '/healthz')).status === 503);
  expect((await first.call('POST', 'workflows/wf/runs')).status).toBe(503);
  first.folder.write('go', '');
  expect([(await exited).code, first.folder.read('trace')]).toEqual([0, 'a\n']);
  const second = await serve(first.folder);
  expect([(await second.ended(id)).status, second.folder.read('trace')]).toEqual(['SUCCEEDED', 'a\nb\n']);
});

test('a task that outlasts the drain is ended', async () => {
  const server = await serve(
    { 'workflows/wf.yaml': `workflow: wf\ntasks: {a: {command: ${hangsOnce('a')}}}` },
    { args: ['--drain', '200ms'] },
  );
  await server.run('wf');
  const pid = await writtenPid(server.folder, 'a.pid');
  expect([(await server.kill('SIGTERM')).code, isAlive(pid)]).toEqual([0, false]);
});

test('kills under load lose no accepted run, and fire no slot twice', async () => {
  const tasks = 'tasks: {a: {timer: 30ms}, b: {after: a, assign: {n: 1}}}';
  const folder = project({
    'workflows/hook.yaml': `workflow: hook\noverlap: allow\ntriggers: {webhook: {secret: "{secret:HOOK}"}}\n${tasks}`,
    'workflows/tick.yaml': `workflow: tick\nschedule: {every: 1s, missed: all}\n${tasks}`,
    '.env': 'HOOK=hook-secret',
  });
  const accepted = [];
  for (let round = 1; round <= 5; round++) {
    const server = await serve(folder);
    const press = async () => {
      for (;;)
        accepted.push(
          (await server.call('POST', 'webhooks/hook', '', { authorization: 'Bearer hook-secret' })).json.id,
        );
    };
    const pressing = Promise.allSettled(Array.from({ length: 8 }, press));
    const enough = accepted.length + 37 * round;
    await eventually(async () => accepted.length > enough && (await server.runs('workflow=tick')).length >= round);
    await server.kill();
    await pressing;
  }
  const last = await serve(folder);
  await last.call('PUT', 'workflows/tick/paused', { paused: true });
  await eventually(
    async () => (await last.runs('status=STARTED')).length + (await last.runs('status=NOTSTARTED')).length === 0,
  );
  const runs = (await folder.millrace('runs', '--json')).json();
  const succeeded = new Set(runs.filter(({ status }) => status === 'SUCCEEDED').map(({ id }) => id));
  expect(accepted.filter((id) => !succeeded.has(id))).toEqual([]);
  const slots = runs
    .filter(({ workflow }) => workflow === 'tick')
    .map(({ variables }) => Date.parse(variables.scheduledfor) / 1000)
    .sort();
  expect(slots).toEqual(slots.map((_, index) => slots[0] + index));
});

const calling = (child) => ({
  'workflows/wf.yaml': 'workflow: wf\ntasks: {call: {workflow: child}}',
  'workflows/child.yaml': `workflow: child\ntasks: {${child}}`,
});

test('a crash repeats no unsafe task of a workflow that a task runs', async () => {
  const server = await serve(
    calling(`a: {command: "echo a >> trace; test -e killed || { touch killed; kill -9 $PPID; }"}`),
  );
  expect(await server.ended(await server.run('wf'))).toMatchObject({
    status: 'FAILED',
    error: expect.stringContaining('interrupted'),
  });
  expect(server.folder.read('trace')).toBe('a\n');
});

test('a drain reaches a workflow that a task runs, and the next server goes on with both', async () => {
  const first = await serve(
    calling(
      'a: {command: "echo a >> trace; until test -e go; do sleep 0.02; done; sleep 0.5"}, b: {after: a, command: echo b >> trace}',
    ),
  );
  const id = await first.run('wf');
  await eventually(() => first.folder.has('trace'));
  const exited = first.kill('SIGTERM');
  await eventually(async () => (await first.call('GET', '/healthz')).status === 503);
  first.folder.write('go', '');
  expect([(await exited).code, first.folder.read('trace')]).toEqual([0, 'a\n']);
  const second = await serve(first.folder);
  expect([(await second.ended(id)).status, second.folder.read('trace')]).toEqual(['SUCCEEDED', 'a\nb\n']);
});

test('a server comes back with a broken millrace.yaml, and tasks run the last good version of a workflow', async () => {
  const first = await serve(calling('a: {command: touch ran}'));
  await first.kill();
  first.folder.write('millrace.yaml', 'connections: {');
  first.folder.write('workflows/child.yaml', 'workflow: child\ntasks: {a: {comand: x}}');
  const second = await serve(first.folder);
  expect([(await second.ended(await second.run('wf'))).status, second.folder.has('ran')]).toEqual(['SUCCEEDED', true]);
  expect(second.output()).toContain('millrace.yaml:1:');
});

test('an interrupted run is found by the status that it shows', async () => {
  const server = await serve({ 'workflows/wf.yaml': 'workflow: wf\ntasks: {a: {command: kill -9 $PPID}}' });
  await server.folder.millrace('run', 'wf');
  expect([await server.runs('status=FAILED'), await server.runs('status=STARTED')]).toMatchObject([
    [{ interrupted: true }],
    [],
  ]);
  expect((await server.get('overview')).counts).toMatchObject({ FAILED: 1, STARTED: 0 });
});

test('a run that the command line started and the API resumed is taken up after a crash', async () => {
  const first = await serve({
    'workflows/wf.yaml':
      'workflow: wf\ntasks: {a: {command: test -e mended}, b: {after: a, wait: {file: ready, settle: 10ms}}}',
  });
  const { id } = (await first.folder.millrace('run', 'wf', '--json')).json();
  first.folder.write('mended', '');
  await first.call('POST', `runs/${id}/resume`);
  await eventually(async () => (await first.get(`runs/${id}`)).tasks.b.status === 'STARTED');
  await first.kill();
  first.folder.write('ready', '');
  const second = await serve(first.folder);
  expect((await second.ended(id)).status).toBe('SUCCEEDED');
});

test('a queued resume outlasts a crash, unless it was stopped', async () => {
  const tasks = (command) =>
    `workflow: wf\nvariables: {gate: millrace.yaml}\ntasks: {a: {wait: {file: "{pipeline:gate}", settle: 10ms}}, b: {after: a, command: "${command}"}}`;
  const first = await serve({ 'workflows/wf.yaml': tasks('exit 1') });
  const [kept, stopped] = [await first.run('wf'), await first.run('wf')];
  await first.ended(stopped);
  await first.run('wf', { params: { gate: 'open' } });
  first.folder.write('workflows/wf.yaml', tasks('true'));
  for (const id of [stopped, kept]) await first.call('POST', `runs/${id}/resume`, { corrected: true });
  await first.call('POST', `runs/${stopped}/stop`);
  await first.kill();
  first.folder.write('open', '');
  const second = await serve(first.folder);
  await eventually(async () => (await second.runs()).every(({ live }) => !live));
  expect(await Promise.all([kept, stopped].map((id) => second.get(`runs/${id}`)))).toMatchObject([
    { status: 'SUCCEEDED', tasks: { b: { attempts: 2 } } },
    { status: 'FAILED', tasks: { b: { attempts: 1 } } },
  ]);
});

test.each([
  ['in the server', ''],
  ['in a process of its own', ', rows: {after: b, sql: {connection: "sqlite:x.db", query: SELECT 1}}'],
])("a resume %s that is stopped behind another process's run stays stopped", async (_, more) => {
  const first = await serve({
    'workflows/wf.yaml': `
      workflow: wf
      variables: {gate: millrace.yaml}
      tasks: {a: {wait: {file: "{pipeline:gate}", settle: 10ms}}, b: {after: a, command: exit 1}${more}}`,
  });
  const { id } = await first.ended(await first.run('wf'));
  const blocker = first.folder.start(['run', 'wf', '--param', 'gate=open']);
  await eventually(async () => (await first.runs('status=STARTED')).length === 1);
  await first.call('POST', `runs/${id}/resume`);
  await eventually(async () => (await first.call('GET', `runs/${id}/log.txt`)).text.includes('Waiting for the run'));
  await first.call('POST', `runs/${id}/stop`);
  await first.kill('SIGTERM');
  first.folder.write('open', '');
  await blocker.ended;
  const second = await serve(first.folder);
  await eventually(async () => (await second.runs()).every(({ live }) => !live));
  expect((await second.get(`runs/${id}`)).tasks.b.attempts).toBe(1);
});
