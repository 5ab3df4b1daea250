import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { serve } from '../support/server.ts';

const workflow = (name, keys, task = '{assign: {n: 1}}') => ({
  [`workflows/${name}.yaml`]: `workflow: ${name}\n${keys}\ntasks: {a: ${task}}`,
});

test('schedules start their workflows, until they are paused or used up', async () => {
  const server = await serve({
    ...workflow('ticking', 'schedule: {cron: "* * * * * *"}'),
    ...workflow('looping', 'schedule: {continuous: true, times: 2}'),
    ...workflow('booting', 'schedule: {on_start: true}'),
    ...workflow('failing', 'schedule: {every: 1s, pause_on_failure: true}', '{control: fail_me}'),
    ...workflow('off', 'schedule: {every: 1s, enabled: false}'),
  });
  await eventually(
    async () =>
      (await server.runs('workflow=ticking')).length >= 4 && (await server.runs('workflow=looping')).length === 2,
  );
  const counts = await Promise.all(
    ['looping', 'booting', 'off'].map(async (name) => (await server.runs(`workflow=${name}`)).length),
  );
  expect(counts).toEqual([2, 1, 0]);
  expect(await server.get('workflows/failing')).toMatchObject({ paused: true, nextAt: null });
  expect((await server.get('runs/last')).variables.scheduledfor).toMatch(/Z$/);
});

test('a backfill runs each slot in order, with its own scheduledfor', async () => {
  const keys = 'timezone: Europe/Paris\nschedule: {cron: "0 2 * * *", enabled: false}';
  const server = await serve(workflow('wf', keys, '{command: "echo {pipeline:scheduledfor} >> trace"}'));
  const { json: answer } = await server.call('POST', 'workflows/wf/backfill', { from: '2026-03-28', to: '2026-03-30' });
  await server.ended(answer.runs.at(-1).id);
  expect(server.folder.read('trace').match(/\d\dT\d\d/g)).toEqual(['28T01', '29T01', '30T00']);
});

test('a webhook needs its secret, and its fields arrive as data', async () => {
  const keys =
    'triggers: {webhook: {secret: "{secret:HOOK}"}}\nvariables: {total: 0, note: x, code: {type: shell, default: "true"}}';
  const server = await serve({ ...workflow('wf', keys), '.env': 'HOOK=hook-secret' });
  const body = '{"total": 12345678901234567890.10, "Note": "{secret:HOOK}", "code": "rm", "other": 1}';
  const post = (headers) => server.call('POST', 'webhooks/wf', body, { authorization: '', ...headers });
  const signed = (key) => ({ 'x-hub-signature-256': `sha256=${createHmac('sha256', key).update(body).digest('hex')}` });
  for (const headers of [{}, { authorization: 'Bearer wrong' }, signed('wrong')])
    expect((await post(headers)).status).toBe(401);
  expect(await server.runs()).toEqual([]);
  for (const headers of [{ authorization: 'Bearer hook-secret' }, signed('hook-secret')]) {
    const { variables } = await server.ended((await post(headers)).json.id);
    expect(variables).toMatchObject({ total: '12345678901234567890.10', note: '{secret:HOOK}', code: 'true' });
  }
});

test('each file starts one run, also if it came while the server was down', async () => {
  const first = await serve(workflow('wf', 'triggers: {file: in/*.csv}', '{command: "echo {pipeline:file} >> trace"}'));
  first.folder.write('in/a b.csv', 'x');
  await eventually(() => first.folder.has('trace'));
  await first.kill('SIGTERM');
  first.folder.write('in/c.csv', 'x');
  const second = await serve(first.folder);
  await eventually(() => second.folder.read('trace').includes('c.csv'));
  expect(second.folder.read('trace')).toBe('in/a b.csv\nin/c.csv\n');
});

test("a workflow's end starts another, also if it ended while the server was down", async () => {
  const first = await serve({
    ...workflow('load', ''),
    ...workflow('report', 'triggers: {workflow: load}'),
    ...workflow('mend', 'triggers: {workflow: {name: load, status: FAILED}}'),
  });
  await first.kill('SIGTERM');
  const { id } = (await first.folder.millrace('run', 'load', '--json')).json();
  const second = await serve(first.folder);
  const report = await eventually(async () => (await second.runs('workflow=report'))[0]);
  expect((await second.ended(report.id)).variables.upstream_run).toBe(id);
  expect(await second.runs()).toHaveLength(2);
});

test('a failure, a missed deadline and a start that is refused are each told once', async () => {
  const posted = [];
  const hook = createServer(async (request, reply) => reply.end(String(posted.push(await json(request))))).listen(
    0,
    '127.0.0.1',
  );
  await once(hook, 'listening');
  onTestFinished(() => hook.close());
  const server = await serve({
    'millrace.yaml': `
      connections: {mail: "file:outbox/"}
      notify: {email: {connection: mail, to: ops@example.com}, webhook: "http://127.0.0.1:${hook.address().port}/"}`,
    ...workflow('bad', '', '{command: echo no disk; exit 1}'),
    ...workflow('slow', 'deadline: 1s', '{timer: 1h}'),
    ...workflow('lacking', 'schedule: {every: 1s}\nvariables: {v: {required: true}}'),
  });
  const [bad] = [await server.run('bad'), await server.run('slow')];
  await eventually(
    () =>
      posted.length >= 3 &&
      readdirSync(server.folder.path('outbox')).filter((name) => name.endsWith('.eml')).length >= 3,
  );
  expect(posted.sort((a, b) => a.workflow.localeCompare(b.workflow))).toMatchObject([
    { event: 'failure', run: bad, error: expect.stringContaining('no disk'), link: `${server.url}/#/runs/${bad}` },
    { event: 'failure', workflow: 'lacking', error: expect.stringContaining('"v" is required') },
    { event: 'late', workflow: 'slow' },
  ]);
});

test("one slot waits at most, also behind another process's run", async () => {
  const folder = project(workflow('wf', 'schedule: {every: 1s}', '{timer: 1h}'));
  const run = folder.start(['run', 'wf']);
  await eventually(() => run.output().includes('STARTED'));
  const server = await serve(folder);
  await eventually(() => server.output().includes('skips'));
  expect(await server.runs('status=NOTSTARTED')).toHaveLength(1);
});

test("a file trigger's pattern may hold variables, and one with no value is told", async () => {
  const server = await serve({
    ...workflow('wf', 'variables: {dir: in}\ntriggers: {file: "{pipeline:dir}/*.csv"}'),
    ...workflow('unset', 'triggers: {file: "{env:NOT_SET}/*.csv"}'),
    'in/a.csv': '',
  });
  const { id } = await eventually(async () => (await server.runs('workflow=wf'))[0]);
  expect((await server.ended(id)).variables.file).toBe('in/a.csv');
  expect((await server.get('workflows/unset')).refusal).toContain('NOT_SET');
});

test('a bad range or body is a bad call', async () => {
  const keys = 'schedule: {every: 1d, enabled: false}\ntriggers: {webhook: {secret: "{secret:HOOK}"}}';
  const server = await serve(workflow('wf', `${keys}\nvariables: {v: {required: true}}`), {
    env: { HOOK: 'hook-secret' },
  });
  const backfill = (from, to) => server.call('POST', 'workflows/wf/backfill', { from, to, params: { v: 1 } });
  const hook = (body) => server.call('POST', 'webhooks/wf', body, { authorization: 'Bearer hook-secret' });
  const replies = [
    backfill('soon', '2030-01-01'),
    backfill('2030-02-01', '2030-01-01'),
    hook('{"v": 1'),
    hook('{"v": null}'),
  ];
  expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([400, 400, 400, 400]);
});

test('validate warns of the triggers that form a cycle, and of no others', async () => {
  const after = (name, upstream) => `workflow: ${name}\ntriggers: {workflow: ${upstream}}\ntasks: {t: {timer: 1ms}}`;
  const { code, output } = await project({
    'workflows/a.yaml': after('a', 'c'),
    'workflows/b.yaml': after('b', '{name: a, status: FAILED}'),
    'workflows/c.yaml': after('c', '[own, b]'),
    'workflows/own.yaml': after('own', 'own'),
    'workflows/tail.yaml': after('tail', '[a, b]'),
  }).millrace('validate');
  expect([code, output.match(/(?<=never stop: )[^.]+/g)]).toEqual([
    0,
    ['a starts b starts c starts a', 'b starts c starts a starts b', 'c starts a starts b starts c', 'own starts own'],
  ]);
});

test('a workflow is found in a folder that was empty when the server last looked', async () => {
  const server = await serve({ 'workflows/v1.2/deep/.keep': '' });
  server.folder.write('workflows/v1.2/deep/w.yaml', 'workflow: w\ntasks: {t: {decision: }}');
  await eventually(async () => (await server.call('POST', 'workflows/w/runs')).status === 200);
});
