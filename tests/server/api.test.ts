import { expect, test } from 'vitest';
import { eventually, isAlive, writtenPid } from '../support/processes.ts';
import { example } from '../support/project.ts';
import { serve, TOKEN } from '../support/server.ts';

const FILES = {
  'workflows/greet.yaml': `
    workflow: greet
    variables: {who: {type: string, required: true}, n: {type: integer, default: 1}}
    tasks: {a: {command: "echo hello {pipeline:who}; test -e go"}, b: {after: a, assign: {n: $$n + 1}}}`,
  'workflows/slow.yaml': 'workflow: slow\ntasks: {a: {command: "sleep 600 & echo $! > pid; wait"}}',
  'workflows/gate.yaml': 'workflow: gate\noverlap: refuse\ntasks: {w: {wait: {event: go, external: true}}}',
};

test('a run starts, fails, is mended and resumes, and reads as on the command line', async () => {
  const server = await serve(FILES);
  const id = await server.run('greet', { params: { who: 'you', n: 4 } });
  expect(await server.ended(id)).toMatchObject({ status: 'FAILED', variables: { who: 'you', n: 4 } });
  expect((await server.call('GET', `runs/${id}/log.txt?task=a`)).text).toContain('hello you');
  expect((await server.get('overview')).failed).toMatchObject([{ id, trigger: 'api' }]);

  server.folder.write('go', '');
  await server.call('POST', `runs/${id}/resume`);
  await eventually(async () => (await server.get(`runs/${id}`)).status === 'SUCCEEDED');
  expect([await server.get(`runs/${id}`)]).toEqual((await server.folder.millrace('runs', '--json')).json());
  expect(await server.get(`runs/${id}/details`)).toMatchObject({
    graph: [{ path: 'a' }, { path: 'b', after: [{ from: 'a' }] }],
    attempts: { a: [{ status: 'FAILED' }, { status: 'SUCCEEDED' }] },
    variables: expect.arrayContaining([expect.objectContaining({ name: 'n', value: 5, origin: 'assigned by b' })]),
  });
});

test('a run that moves data goes in a process of its own', async () => {
  const server = await serve(example('parallel-pipeline'));
  expect(await server.ended(await server.run('sales'))).toMatchObject({
    status: 'SUCCEEDED',
    tasks: { orders: { rowsWritten: 4 } },
  });
});

test('bad calls say what is wrong, and start nothing', async () => {
  const server = await serve(FILES);
  for (const [path, body, status, message] of [
    ['workflows/gret/runs', {}, 404, /Did you mean "greet"/],
    ['workflows/greet/runs', {}, 400, /"who" is required/],
    ['workflows/greet/runs', { params: { who: 'x', m: 1 } }, 400, /no variable "m"/],
    ['workflows/greet/runs', { params: { who: 'x', n: 'many' } }, 400, /type integer/],
    ['workflows/greet/runs', '{"params": {"who": 12345678901234567890}}', 400, /as text/],
    ['workflows/greet/runs', { prams: {} }, 400, /prams/],
    ['workflows/greet/runs', '{', 400, /not JSON/],
    ['workflows/greet/runs', { params: { who: 'x' }, task: 'z' }, 400, /no task "z"/],
    ['runs/nothing/stop', {}, 404, /no run/],
  ]) {
    expect(await server.call('POST', path, body)).toMatchObject({
      status,
      json: { error: expect.stringMatching(message) },
    });
  }
  expect(await server.runs()).toEqual([]);
});

test('a key that is sent again starts nothing new, even over a restart', async () => {
  const first = await serve(FILES);
  const start = async (server, key) =>
    (await server.call('POST', 'workflows/gate/runs', {}, { 'idempotency-key': key })).json;
  const answers = await Promise.all([start(first, 'a'), start(first, 'a')]);
  await first.kill();
  const second = await serve(first.folder);
  expect([answers[1], await start(second, 'a')]).toEqual([answers[0], answers[0]]);
  expect((await start(second, 'b')).error).toContain('overlap: refuse');
  await second.call('POST', `runs/${answers[0].id}/events/go`);
  expect((await second.ended(answers[0].id)).status).toBe('SUCCEEDED');
});

test('a queued run and a running one can each be stopped', async () => {
  const server = await serve(FILES);
  const [running, queued] = [await server.run('slow'), await server.run('slow')];
  const pid = await writtenPid(server.folder, 'pid');
  expect((await server.call('POST', `runs/${queued}/stop`)).json).toMatchObject({
    status: 'STOPPED',
    tasks: { a: { attempts: 0 } },
  });
  expect((await server.call('POST', `runs/${running}/abort`)).json.status).toBe('ABORTED');
  expect([isAlive(pid), (await server.call('POST', `runs/${running}/stop`)).status]).toEqual([false, 409]);
});

test('runs are filtered and paged', async () => {
  const server = await serve(FILES);
  const ids = [];
  for (let count = 0; count < 5; count++) ids.unshift(await server.run('greet', { params: { who: 'x' } }));
  await server.run('gate');
  await server.ended(ids[0]);
  const first = await server.get('runs?workflow=greet&status=FAILED&limit=3');
  const second = await server.get(`runs?workflow=greet&status=FAILED&limit=3&cursor=${first.next}`);
  expect([[...first.runs, ...second.runs].map(({ id }) => id), second.next]).toEqual([ids, null]);
  expect([await server.runs('since=2999-01-01'), await server.runs('until=2001-01-01')]).toEqual([[], []]);
  expect(await server.runs('since=2001-01-01&until=2999-01-01')).toHaveLength(6);
  await eventually(async () =>
    (await server.call('GET', 'metrics')).text.includes('millrace_runs_total{workflow="greet",status="FAILED"} 5'),
  );
});

test("events tell of runs, another process's too, and of each task", async () => {
  const server = await serve(FILES);
  const all = await server.open('GET', 'events');
  const cli = server.folder.start(['run', 'gate']);
  await eventually(() => all.text.includes('"status":"STARTED"'));
  const one = await server.open('GET', 'runs/last/events');
  await eventually(() => /"w":\{[^}]*"STARTED"/.test(one.text));
  await server.call('POST', 'runs/last/events/go');
  await eventually(() => /"w":\{[^}]*"SUCCEEDED"/.test(one.text) && all.text.includes('"status":"SUCCEEDED"'));
  expect((await cli.ended).code).toBe(0);
});

test('a changed file is loaded, and a broken one keeps its last good version, over a restart too', async () => {
  const workflow = (value) => `workflow: wf\ntasks: {a: {assign: {v: ${value}}}}`;
  let server = await serve();
  const value = async () => (await server.ended(await server.run('wf'))).variables.v;
  server.folder.write('workflows/deep/wf.yaml', workflow(1));
  await eventually(async () => (await server.get('workflows')).workflows.length === 1);
  server.folder.write('workflows/deep/wf.yaml', workflow(2));
  await eventually(async () => (await value()) === 2);
  server.folder.write('workflows/deep/wf.yaml', workflow('[oops'));
  await eventually(async () => (await server.get('workflows/wf')).stale);
  await server.kill();
  server = await serve(server.folder);
  expect(await value()).toBe(2);
  expect((await server.get('overview')).problems).toMatchObject([{ at: { file: 'workflows/deep/wf.yaml', line: 2 } }]);
});

test('a file is checked as a draft, and is not saved over a change that was made meanwhile', async () => {
  const server = await serve(FILES);
  const path = 'file?path=workflows/slow.yaml';
  const { text, version } = await server.get(path);
  const { json } = await server.call('POST', 'validate?path=workflows/slow.yaml', { text: `${text}\noverlp: allow` });
  expect(json.problems).toMatchObject([{ at: { line: 3 }, fix: 'Did you mean "overlap"?' }]);
  expect((await server.call('PUT', path, { text: `${text}\ndescription: one`, version })).status).toBe(200);
  expect((await server.call('PUT', path, { text: 'lost', version })).status).toBe(409);
  expect((await server.call('PUT', path, { text: 'lost', version: null })).status).toBe(409);
  expect((await server.get('workflows/slow')).description).toBe('one');
});

test('the command line can address the server', async () => {
  const server = await serve({ ...FILES, go: '' });
  const env = { MILLRACE_SERVER: server.url, MILLRACE_TOKEN: TOKEN };
  server.folder.write('elsewhere/millrace.yaml', '{}');
  const remote = (...args) => server.folder.start(args, { env, cwd: 'elsewhere' }).ended;
  const run = await remote('run', 'greet', '--param', 'who=far', '--json');
  expect([run.code, run.json().status, run.stderr]).toEqual([0, 'SUCCEEDED', expect.stringContaining('hello far')]);
  expect((await remote('runs', '--json')).json()).toEqual([run.json()]);
  expect((await remote('logs', 'last', 'a')).stdout).toContain('hello far');
  expect(await remote('run', 'greet')).toMatchObject({ code: 2, stderr: expect.stringContaining('"who" is required') });
  expect((await remote('list')).stdout).toContain('workflows/gate.yaml');
  await server.run('slow');
  expect((await remote('stop', 'last')).stdout).toContain('STOPPED');
  expect(server.folder.has('elsewhere/.millrace')).toBe(false);
});

test('a second server for one project is refused', async () => {
  const { folder } = await serve();
  expect(await folder.millrace('serve', '--port', '0')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Another server'),
  });
});
