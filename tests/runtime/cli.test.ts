import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { project, repository } from '../support/project.ts';

const FILES = {
  'millrace.yaml': 'variables: {region: eu}',
  'workflows/wf.yaml': `
    workflow: wf
    description: Greets.
    variables: {customer: {type: string, required: true}, days: {type: integer, default: 7}}
    tasks:
      a: {command: "echo noise; echo who={pipeline:customer} >> $MILLRACE_OUTPUT"}
      b: {after: a, use: greet, command: {env: {GREETING: Hi}}}
      c: {after: b, worklet: wl}`,
  'tasks/greet.yaml': `
    task: greet
    command: {run: "echo $GREETING {pipeline:who}$MARK > seen", env: {GREETING: Hello, MARK: "!"}}`,
  'worklets/wl.yaml': 'worklet: wl\ntasks: {d: {decision: "TRUE"}}',
};

test('--json prints one document in the shape of the contract, and nothing else', async () => {
  const folder = project(FILES);
  const run = (await folder.millrace('run', 'wf', '--param', 'customer=a=b', '--for', '2030-01-02', '--json')).json();
  const time = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/);
  const counts = { rowsRead: 0, rowsWritten: 0, rowsRejected: 0 };
  expect(run).toMatchObject({
    status: 'SUCCEEDED',
    startedAt: time,
    endedAt: time,
    variables: {
      region: 'eu',
      days: 7,
      runid: run.id,
      runstartdate: run.startedAt,
      scheduledfor: '2030-01-02T00:00:00.000Z',
    },
    tasks: {
      a: { startedAt: time, endedAt: time, ...counts, outputs: { who: 'a=b' }, error: null },
      'c.d': { status: 'SUCCEEDED' },
    },
  });
  expect(folder.read('seen')).toBe('Hi a=b!\n');
  expect((await folder.millrace('runs', '--json')).json()).toEqual([run]);
});

test('paths start at the project, wherever the call is made', async () => {
  const folder = project(FILES);
  expect((await folder.start(['run', 'wf.yaml', '--param', 'customer=x'], { cwd: 'workflows' }).ended).code).toBe(0);
  expect(folder.has('seen')).toBe(true);
});

describe('a bad call exits with 2, says how to mend it, and runs nothing', () => {
  test.each([
    ['run wff', /no workflow, task or flow "wff".*Did you mean "wf"/s],
    ['run gone.yaml', /gone\.yaml does not exist/],
    ['run wf', /"customer" is required.*--param customer=/s],
    ['run wf --param customer', /name=value/],
    ['run wf --param customer=x --param dayz=1', /Did you mean "days"/],
    ['run wf --param customer=x --param days=soon', /"days" has the type integer/],
    ['run wf --param customer=x --param runid=1', /system variable/],
    ['run wf --param customer=x --task z', /no task "z"/],
    ['run wl', /worklet, which runs only inside a workflow/],
    ['resume nothing', /no runs?/],
    ['runn', /Did you mean/],
  ])('%s', async (call, message) => {
    const folder = project(FILES);
    const { code, stderr } = await folder.millrace(...call.split(' '));
    expect([code, folder.has('.millrace')]).toEqual([2, false]);
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^\s+at /m);
  });
});

test.each([
  ['a reusable task run alone', 'run greet'],
  ['a task picked with --task', 'run wf --param customer=x --task b'],
])('%s fails if it needs a name that nothing gave', async (_, call) => {
  const folder = project(FILES);
  const { code, output } = await folder.millrace(...call.split(' '));
  expect([code, folder.has('seen')]).toEqual([1, false]);
  expect(output).toContain('"who"');
  expect((await folder.millrace(...call.split(' '), '--param', 'who=you')).code).toBe(0);
});

test('--dry-run tells where each value came from, warns of slips, and runs nothing', async () => {
  const folder = project({ ...FILES, 'p.txt': '[WF:wf]\n$$customer=Acme\n$$dais=1\n[WF:wff]\n$$days=2' });
  const { code, stdout, stderr } = await folder.millrace(
    'run',
    'wf',
    '--dry-run',
    '--param-file',
    'p.txt',
    '--param',
    'region=us',
  );
  expect([code, folder.has('.millrace')]).toEqual([0, false]);
  expect(stdout).toMatch(/customer +"Acme" .*WF:wf, line 2/);
  expect(stdout).toMatch(/region +"us" .*--param/);
  expect(stderr).toMatch(/p\.txt:3:.*dais.*days.*p\.txt:4:.*wff/s);
});

test('list shows descriptions and uses', async () => {
  expect((await project(FILES).millrace('list', '--json')).json()).toMatchObject([
    { kind: 'task', name: 'greet', usedBy: ['wf.b'] },
    { kind: 'workflow', name: 'wf', description: 'Greets.' },
    { kind: 'worklet', name: 'wl', usedBy: ['wf.c'] },
  ]);
});

test("every command's help has examples", async () => {
  const folder = project();
  const commands = (await folder.millrace('--help')).stdout
    .split('Commands:')[1]
    .match(/^ {2}(?!help|millrace)[a-z-]+/gm);
  expect(commands.length).toBeGreaterThan(10);
  for (const command of commands) {
    expect((await folder.millrace(command.trim(), '--help')).stdout, command).toMatch(/Examples?:\n +millrace /);
  }
});

test.each([
  [['run', 'nosuch'], 'no workflow'],
  [['run', 'nosuch', '--nosuch'], 'unknown option'],
  [['resume', 'last'], 'no run'],
])('--json gives one document for the bad call %j', async (call, error) => {
  const result = await project({ 'millrace.yaml': '{}' }).millrace(...call, '--json');
  expect([result.code, result.json()]).toEqual([2, { error: expect.stringContaining(error) }]);
});

test.each(['latin1', 'utf16le'])('a file in %s stops only its own runs', async (encoding) => {
  const folder = project({
    'workflows/good.yaml': 'workflow: good\ntasks: {a: {assign: {n: 1}}}',
    'workflows/bad.yaml': Buffer.from('workflow: bad\n# café\ntasks: {a: {assign: {n: 1}}}', encoding),
  });
  const [good, bad] = await Promise.all(['good', 'bad'].map((name) => folder.millrace('run', name)));
  expect([good.code, bad.code, bad.stderr]).toEqual([0, 2, expect.stringMatching(/bad.yaml:1:1: .*not UTF-8/)]);
});

test.each(['sqlite', 'duckdb'])('a query that needs no table runs before its %s file exists', async (scheme) => {
  const folder = project({
    'wf.yaml': `
      workflow: wf
      connections: {db: "${scheme}:new.db"}
      tasks: {a: {sql: {connection: db, query: SELECT 7 AS n}}, b: {sql: {connection: db, query: SELECT * FROM t}}}`,
  });
  const { a, b } = (await folder.millrace('run', 'wf', '--json')).json().tasks;
  expect([a.outputs, b.error, folder.has('new.db')]).toEqual([
    { n: 7 },
    expect.stringContaining('new.db, which does not exist'),
    false,
  ]);
});

test.each(['default: "{pipeline:out}"', 'default: $a.out', 'expr: $a.ErrorMsg', 'default: "{env:OUT}"'])(
  "a task's text cannot become code through %s",
  async (value) => {
    const folder = project({
      'wf.yaml': `
        workflow: wf
        tasks:
          a: {command: x}
          b:
            after: a
            hooks: {before: {command: x}}
            worklet: {variables: {code: {type: shell, ${value}}}, tasks: {c: {command: $$code}}}`,
    });
    expect((await folder.millrace('run', 'wf')).stderr).toContain('would become code');
  },
);

test("runs takes a lone file's path, as run does", async () => {
  const folder = project({ 'jobs/one.yaml': 'workflow: wf\ntasks: {a: {assign: {n: 1}}}' });
  await folder.millrace('run', 'jobs/one.yaml');
  expect((await folder.millrace('runs', 'jobs/one.yaml', '--json')).json()).toMatchObject([{ workflow: 'wf' }]);
});

test.skipIf(process.platform !== 'linux')('output that a full disk cuts short is a failure', () => {
  const { status, stderr } = spawnSync(
    '/bin/sh',
    ['-c', '"$@" runs --json > /dev/full', 'sh', process.execPath, `${repository}/bin/millrace.cjs`],
    { cwd: project().root, encoding: 'utf8' },
  );
  expect([status, stderr]).toEqual([1, expect.stringContaining('cannot be written')]);
});
