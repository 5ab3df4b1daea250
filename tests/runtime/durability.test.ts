import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { embeddedTest } from '../support/cluster.ts';
import { eventually, isAlive, writtenPid } from '../support/processes.ts';
import { project } from '../support/project.ts';

const CRASHING = `
  workflow: wf
  variables: {region: eu, token: {expr: RAND()}}
  tasks:
    first: {command: 'echo first >> trace; echo batch=7 >> $MILLRACE_OUTPUT'}
    slow:
      after: [first]
      command: |
        echo {pipeline:region} {pipeline:batch} {pipeline:token} {pipeline:runstartdate} >> trace
        if [ -e pid ]; then
          ps -o stat= -p "$(cat pid)" | grep -v Z && echo beside its orphan >> trace
          exit 0
        fi
        sleep 600 & echo $! > pid; wait`;

async function crashed(yaml = CRASHING, ...args) {
  const folder = project({ 'wf.yaml': yaml });
  const run = folder.start(['run', 'wf', ...args]);
  const orphan = await writtenPid(folder, 'pid');
  run.child.kill('SIGKILL');
  await run.ended;
  return { folder, orphan };
}

embeddedTest('after kill -9, a resume goes on as the run began, and never beside its orphan', async () => {
  const { folder, orphan } = await crashed(CRASHING, '--param', 'region=us');
  const [before] = (await folder.millrace('runs', '--json')).json();
  expect(before).toMatchObject({ status: 'FAILED', interrupted: true, tasks: { first: { status: 'SUCCEEDED' } } });
  expect((await folder.millrace('runs')).stdout).toContain('interrupted');
  expect(isAlive(orphan)).toBe(true);

  folder.write('wf.yaml', 'workflow: [broken');
  const after = (await folder.millrace('resume', before.id, '--json')).json();
  expect(after).toMatchObject({
    id: before.id,
    status: 'SUCCEEDED',
    startedAt: before.startedAt,
    variables: before.variables,
  });
  const [first, cutOff, resumed, ...rest] = folder.read('trace').trim().split('\n');
  expect([first, resumed, rest]).toEqual(['first', cutOff, []]);
  expect(cutOff).toMatch(/^us 7 0\.\d+ 2/);
  expect((await folder.millrace('resume', before.id)).code).toBe(2);
});

embeddedTest.each([
  ['a new run', 'run', 'wf'],
  ['stop', 'stop', 'last'],
])('%s ends the orphans of an interrupted run', async (_, ...args) => {
  const { folder, orphan } = await crashed();
  await folder.millrace(...args);
  expect(isAlive(orphan)).toBe(false);
  expect(folder.read('trace')).not.toContain('beside');
});

embeddedTest('of two resumes at once, one runs', async () => {
  const { folder } = await crashed();
  const results = await Promise.all([folder.millrace('resume', 'last'), folder.millrace('resume', 'last')]);
  expect(results.map(({ code }) => code).sort()).toEqual([0, 2]);
  expect(folder.read('trace').trim().split('\n')).toHaveLength(3);
});

embeddedTest('killed at many moments, a run repeats no task that was recorded as done', async () => {
  const chain = Array.from(
    { length: 40 },
    (_, n) => `  t${n}: {after: [${n < 2 ? '' : `t${n - 2}`}], command: echo t${n} >> trace}`,
  );
  const folder = project({
    'wf.yaml': `workflow: wf\ntasks:\n${chain.join('\n')}\n  end: {after: [t38, t39], wait: {event: go, external: true}}`,
    trace: '',
  });
  const trace = () => folder.read('trace').split('\n').slice(0, -1);
  let done = [];
  for (let kill = 1; kill <= 6; kill++) {
    const seen = trace().length;
    const run = folder.start(kill === 1 ? ['run', 'wf'] : ['resume', 'last']);
    await eventually(() => trace().length > seen || new Set(trace()).size === 40);
    run.child.kill('SIGKILL');
    await run.ended;
    expect(
      trace()
        .slice(seen)
        .filter((name) => done.includes(name)),
    ).toEqual([]);
    const [{ tasks }] = (await folder.millrace('runs', '--json')).json();
    done = Object.keys(tasks).filter((name) => tasks[name].status === 'SUCCEEDED');
  }
  await folder.millrace('raise', 'last', 'go');
  expect((await folder.millrace('resume', 'last')).code).toBe(0);
  expect(new Set(trace()).size).toBe(40);
});

test('a failed run resumes with its corrected definition only when asked', async () => {
  const workflow = (command) =>
    `workflow: wf\ntasks: {a: {command: echo a >> trace}, b: {after: a, command: ${command}}}`;
  const folder = project({ 'wf.yaml': workflow('exit 3') });
  await folder.millrace('run', 'wf');
  folder.write('wf.yaml', workflow('echo b >> trace'));
  expect((await folder.millrace('resume', 'last')).code).toBe(1);
  expect((await folder.millrace('resume', 'last', '--corrected', '--json')).json().tasks.b.attempts).toBe(3);
  expect(folder.read('trace')).toBe('a\nb\n');
});

test('a resume ignores later edits of the parameter file', async () => {
  const folder = project({
    'wf.yaml': 'workflow: wf\nparameter_file: p.txt\ntasks: {a: {command: "echo $ParamX >> trace; test -e go"}}',
    'p.txt': '[Global]\n$ParamX=old',
  });
  await folder.millrace('run', 'wf');
  folder.write('p.txt', '[Global]\n$ParamX=new');
  folder.write('go', '');
  expect((await folder.millrace('resume', 'last')).code).toBe(0);
  expect(folder.read('trace')).toBe('old\nold\n');
});

embeddedTest('a crash does not start the workflow that a task runs a second time', async () => {
  const folder = project({
    'wf.yaml': CRASHING,
    'outer.yaml': 'workflow: outer\ntasks: {inner: {workflow: {name: wf, returns: {r: $$region}}}}',
  });
  const run = folder.start(['run', 'outer']);
  await writtenPid(folder, 'pid');
  run.child.kill('SIGKILL');
  await run.ended;
  const [{ id }] = (await folder.millrace('runs', 'outer', '--json')).json();
  expect((await folder.millrace('resume', id, '--json')).json()).toMatchObject({
    status: 'SUCCEEDED',
    variables: { r: 'eu' },
  });
  expect((await folder.millrace('runs', '--json')).json()).toHaveLength(2);
  expect(folder.read('trace').match(/first|beside/g)).toEqual(['first']);
});

test("logs keep each attempt's lines", async () => {
  const folder = project({
    'wf.yaml':
      'workflow: wf\ntasks: {a: {retry: 2, command: "echo try $MILLRACE_ATTEMPT; echo é >&2; false"}, b: {command: echo other}}',
  });
  await folder.millrace('run', 'wf');
  const { stdout } = await folder.millrace('logs', 'last', 'a');
  expect(stdout).toMatch(/try 1.*é.*try 2/s);
  expect(stdout).not.toContain('other');
  expect((await folder.millrace('logs', 'last')).stdout).toContain('other');
});

embeddedTest('a store in a newer format is refused, and left as it is', async () => {
  const folder = project({ 'wf.yaml': 'workflow: wf\ntasks: {a: {assign: {n: 1}}}' });
  await folder.millrace('run', 'wf');
  const store = new Database(folder.path('.millrace/default/store.db'));
  store.pragma('user_version = 999');
  expect((await folder.millrace('run', 'wf')).stderr).toMatch(/newer Millrace.*Upgrade/s);
  expect(store.prepare('SELECT count(*) FROM runs').pluck().get()).toBe(1);
  store.close();
});

const calling = (command) =>
  project({
    'wf.yaml': 'workflow: wf\ntasks: {call: {workflow: child}}',
    'child.yaml': `workflow: child\ntasks: {a: {command: "${command}"}}`,
  });

test('a corrected resume reaches the workflow that a task runs', async () => {
  const folder = calling('exit 1');
  const { id } = (await folder.millrace('run', 'wf', '--json')).json();
  folder.write('child.yaml', 'workflow: child\ntasks: {a: {command: exit 0}}');
  expect((await folder.millrace('resume', id, '--corrected')).code).toBe(0);
});

embeddedTest('stopping a crashed run ends the orphans of the workflow that it ran', async () => {
  const folder = calling('sleep 600 & echo $! > pid; wait');
  const run = folder.start(['run', 'wf']);
  const pid = await writtenPid(folder, 'pid');
  run.child.kill('SIGKILL');
  await run.ended;
  await folder.millrace('stop', (await folder.millrace('runs', 'wf', '--json')).json()[0].id);
  expect(isAlive(pid)).toBe(false);
});

embeddedTest('a hang-up does not stop a run that has no terminal, as under nohup', async () => {
  const folder = project({ 'wf.yaml': 'workflow: wf\ntasks: {a: {command: "kill -HUP $PPID; sleep 0.3"}}' });
  expect((await folder.millrace('run', 'wf')).code).toBe(0);
});
