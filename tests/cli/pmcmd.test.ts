import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, test } from 'vitest';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { serve, TOKEN } from '../support/server.ts';

const FILES = {
  'millrace.yaml': '{}',
  'workflows/wf.yaml': `
    workflow: wf
    folder: Sales
    schedule: {cron: "0 0 1 1 *"}
    variables: {region: none}
    tasks:
      first: {command: "echo {pipeline:region} >> trace"}
      second: {after: first, command: test -e mended}`,
  'workflows/slow.yaml': `
    workflow: slow
    overlap: refuse
    tasks: {a: {timer: 1m}, b: {timer: 1m}}`,
  'workflows/many.yaml': `
    workflow: many
    overlap: allow
    tasks: {name: {command: echo $PMWorkflowRunInstanceName >> names}, a: {after: name, timer: 1m}}`,
  'workflows/needs.yaml': 'workflow: needs\ntasks: {a: {sql: {connection: $DBConnectionSource, query: SELECT 1}}}',
  'params/p.txt': '[Service:other]\n$$region=wrong\n[Service:IS]\n$$region=eu\n',
};

const caller =
  (folder, env = {}, cwd = '.') =>
  (line, more = {}) =>
    folder.start(line.split(' '), { program: 'pmcmd', cwd, env: { ...env, ...more } }).ended;
const codes = (calls) => Promise.all(calls.map(async (call) => (await call).code));
const saying = (code, text) => ({ code, output: expect.stringContaining(text) });

const places = {
  async locally() {
    const folder = project(FILES);
    return { folder, pmcmd: caller(folder, {}, 'params') };
  },
  async 'on a server'() {
    const { folder, url } = await serve(FILES);
    const elsewhere = project({ 'p.txt': FILES['params/p.txt'] });
    return { folder, pmcmd: caller(elsewhere, { MILLRACE_SERVER: url, MILLRACE_TOKEN: TOKEN }) };
  },
};

describe.each(Object.keys(places))('%s', (place) => {
  test('a workflow fails, is recovered, and one task of it is run again', async () => {
    const { folder, pmcmd } = await places[place]();
    expect(
      await pmcmd('StartWorkflow -sv IS -d Domain -u me -p -pw -f Sales -paramfile $PMRootDir/params/p.txt -wait wf'),
    ).toMatchObject(saying(3, 'Workflow run status: [Failed]'));
    folder.write('mended', '');
    expect(
      await pmcmd(place === 'locally' ? 'recoverworkflow -wait wf' : 'startworkflow -recovery -wait wf'),
    ).toMatchObject(saying(0, 'Workflow run status: [Succeeded]'));
    expect(await pmcmd('starttask -sv IS -w wf -lpf p.txt -wait first')).toMatchObject(
      saying(0, 'Task run status: [Succeeded]'),
    );
    expect(folder.read('trace')).toBe('eu\neu\n');
    expect(await pmcmd('gettaskdetails -w wf second')).toMatchObject(saying(0, 'Task run status: [Succeeded]'));
    const refused = [
      'recoverworkflow wf',
      'startworkflow -f Other wf',
      'startworkflow missing',
      'starttask -w wf missing',
      'startworkflow -paramfile missing.txt wf',
      'startworkflow -wait needs',
      'getworkflowdetails slow',
    ];
    expect(await codes(refused.map((line) => pmcmd(line)))).toEqual([12, 2, 2, 2, 17, 18, 23]);
  });

  test('a run goes on after pmcmd has left, and can be ended a task at a time', async () => {
    const { pmcmd } = await places[place]();
    const id = /run id \[(\S+)\]/.exec((await pmcmd('startworkflow -nowait slow')).stdout)[1];
    await eventually(async () => (await pmcmd('getworkflowdetails slow')).stdout.includes('run status: [Running]'));
    expect(await pmcmd('startworkflow slow')).toMatchObject(saying(3, 'already running'));
    expect(await pmcmd('aborttask -w slow a')).toMatchObject(saying(0, 'Task run status: [Aborted]'));
    expect(await pmcmd('waittask -w slow a')).toMatchObject(saying(3, 'Task run status: [Aborted]'));
    const waiting = pmcmd(`waitworkflow -wfrunid ${id} slow`);
    expect(await pmcmd('stopworkflow slow')).toMatchObject(saying(0, 'Workflow run status: [Stopped]'));
    expect(await waiting).toMatchObject(saying(3, 'Workflow run status: [Stopped]'));
  });

  test('concurrent runs are told apart by their instance names', async () => {
    const { folder, pmcmd } = await places[place]();
    expect(await codes(['eu', 'us'].map((name) => pmcmd(`startworkflow -rin ${name} -o etl many`)))).toEqual([0, 0]);
    await eventually(() => folder.has('names') && folder.read('names').length === 6);
    expect((await pmcmd('stopworkflow many')).code).toBe(22);
    expect(await pmcmd('stopworkflow -rin eu many')).toMatchObject(saying(0, 'Run instance name: [eu]'));
    expect(await pmcmd('abortworkflow many')).toMatchObject(saying(0, 'Run instance name: [us]'));
    expect(folder.read('names').split('\n').sort()).toEqual(['', 'eu', 'us']);
  });
});

test('a call that cannot be honoured starts nothing', async () => {
  const folder = project(FILES);
  const pmcmd = caller(project(), { MILLRACE_PROJECT: folder.root, EMPTY: '' });
  const expected = {
    pingservice: 0,
    'startworkflow -wiat wf': 4,
    'startworkflow wf slow': 4,
    'unscheduleworkflow wf': 4,
    'startworkflow -uv EMPTY wf': 13,
    'startworkflow -pv EMPTY wf': 14,
    'startworkflow -uv NOT_SET wf': 15,
    'startworkflow -pv NOT_SET wf': 16,
  };
  expect(await codes(Object.keys(expected).map((line) => pmcmd(line)))).toEqual(Object.values(expected));
  expect([(await pmcmd('pingservice', { MILLRACE_PROJECT: '' })).code, folder.has('.millrace')]).toEqual([1, false]);
});

test('a server checks the login, and keeps the schedule', async () => {
  const server = await serve(FILES);
  const viewer = (await server.folder.millrace('tokens', 'add', 'watcher')).stdout.trim();
  const pmcmd = caller(project(), { MILLRACE_SERVER: server.url, MILLRACE_TOKEN: '', PW: TOKEN });
  const lines = ['pingservice -p wrong', `startworkflow -p ${viewer} wf`, 'scheduleworkflow -pv PW slow'];
  expect(await codes(lines.map((line) => pmcmd(line)))).toEqual([7, 8, 3]);
  expect(await pmcmd('getservicedetails -pv PW')).toMatchObject(saying(0, 'Workflow run status: [Scheduled]'));
  await pmcmd('unscheduleworkflow -pv PW wf');
  expect((await server.get('workflows/wf')).paused).toBe(true);
  await server.kill();
  expect((await pmcmd('pingservice -pv PW')).code).toBe(1);
});

test('a damaged history, a silent server and an interruption each have their code', async () => {
  const damaged = project({ ...FILES, '.millrace': 'a file in the place of the folder' });
  expect((await caller(damaged)('startworkflow wf')).code).toBe(20);
  const silent = createServer((socket) => socket.on('error', () => {})).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  const env = { MILLRACE_SERVER: `http://127.0.0.1:${silent.address().port}`, MILLRACE_TOKEN: TOKEN };
  const waiting = damaged.start(['pingservice'], { program: 'pmcmd', env });
  await once(silent, 'connection');
  waiting.child.kill('SIGINT');
  expect(await codes([waiting.ended, caller(damaged, env)('pingservice -timeout 1')])).toEqual([25, 9]);
  silent.close();
});

test('a server that is shutting down starts nothing', async () => {
  const hold = 'workflow: hold\ntasks: {a: {command: "touch held; until test -e done; do sleep 0.1; done"}}';
  const server = await serve({ ...FILES, 'workflows/hold.yaml': hold });
  const pmcmd = caller(project(), { MILLRACE_SERVER: server.url, MILLRACE_TOKEN: TOKEN });
  await pmcmd('startworkflow hold');
  await eventually(() => server.folder.has('held'));
  const ended = server.kill('SIGTERM');
  await eventually(async () => (await (await fetch(`${server.url}/healthz`)).json()).status === 'draining');
  const { code } = await pmcmd('startworkflow wf');
  server.folder.write('done', '');
  await ended;
  expect(code).toBe(21);
});
