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
    expect(await pmcmd('recoverworkflow -wait wf')).toMatchObject(saying(0, 'Workflow run status: [Succeeded]'));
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
});

test('a call that cannot be honoured starts nothing', async () => {
  const folder = project(FILES);
  const pmcmd = caller(project(), { MILLRACE_PROJECT: folder.root, EMPTY: '' });
  const expected = {
    pingservice: 0,
    'startworkflow -rin eu wf': 4,
    'startworkflow -wiat wf': 4,
    'startworkflow wf slow': 4,
    'recoverworkflow -paramfile p.txt wf': 4,
    'unscheduleworkflow wf': 4,
    'startworkflow -uv EMPTY wf': 13,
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
