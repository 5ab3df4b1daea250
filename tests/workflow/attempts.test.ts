import { describe, expect, test } from 'vitest';
import { START_TIME, simulate, simulateTasks } from '../support/simulate.ts';

describe('retry and timeout', () => {
  test('attempts count the first try, and the delay grows up to its limit', () => {
    const run = simulateTasks([
      'a: {command: fail, retry: {attempts: 4, delay: 10s, backoff: 3, max_delay: 1m}}',
    ]).settle();
    expect(run.document.tasks.a).toMatchObject({ status: 'FAILED', attempts: 4 });
    expect(run.now - START_TIME).toBe((10 + 30 + 60) * 1000);
  });

  test('a task that succeeds on a later try has succeeded', () => {
    const run = simulateTasks(['a: {command: x, retry: 2, on_error: stop}', 'b: {command: ok}']).fail('a').succeed('a');
    expect(run.settle().statuses).toEqual({ run: 'SUCCEEDED', a: 'SUCCEEDED', b: 'SUCCEEDED' });
  });

  test('a task that waits to be retried frees its place', () => {
    const run = simulate(
      'max_parallel: 1\ntasks: {a: {command: x, retry: {attempts: 2, delay: 1m}}, b: {command: ok}}',
    );
    expect([...run.fail('a').working]).toEqual(['b']);
  });

  test('a time-out cancels each attempt and fails the task', () => {
    const run = simulateTasks(['a: {command: hang, timeout: 5s, retry: 2}']).settle();
    expect(run.document.tasks.a).toMatchObject({
      status: 'FAILED',
      attempts: 2,
      error: expect.stringMatching(/timed out after 5s/),
    });
    expect(run.now - START_TIME).toBe(10_000);
  });

  test.each(['{timer: 1h', '{wait: {event: go, external: true}', '{worklet: {tasks: {inner: {command: hang}}}'])(
    'a time-out ends %s}',
    (body) => {
      expect(simulateTasks([`a: ${body}, timeout: 5s}`]).settle().statuses).toMatchObject({
        run: 'FAILED',
        a: 'FAILED',
      });
    },
  );

  test("a worklet's retry repeats only what failed in it", () => {
    const run = simulateTasks(['w: {retry: 2, worklet: {tasks: {a: {command: ok}, b: {after: a, command: fail}}}}']);
    expect(run.settle().started).toEqual(['w.a', 'w.b', 'w.b']);
  });
});

describe('hooks', () => {
  // biome-ignore format: a table
  test.each([
    ['ok', 'ok', 'ok', 'SUCCEEDED', ['a:before', 'a', 'a:success']],
    ['ok', 'fail', 'ok', 'FAILED', ['a:before', 'a', 'a:failure']],
    ['fail', 'ok', 'ok', 'FAILED', ['a:before', 'a:failure']],
    ['fail, on_error: continue', 'ok', 'ok', 'SUCCEEDED', ['a:before', 'a', 'a:success']],
    ['ok', 'ok', 'fail', 'FAILED', ['a:before', 'a', 'a:success', 'a:failure']],
    ['ok', 'ok', 'fail, on_error: continue', 'SUCCEEDED', ['a:before', 'a', 'a:success']],
  ])('before (%s), body (%s) and success (%s) give %s', (before, body, success, status, order) => {
    const hooks = `{before: {command: ${before}}, success: {command: ${success}}, failure: {command: ok}}`;
    const run = simulateTasks([`a: {command: ${body}, hooks: ${hooks}}`]).settle();
    expect(run.started).toEqual(order);
    expect(run.statuses.a).toBe(status);
  });

  test('a failure hook runs once, after the last try, and reads the error', () => {
    const run = simulateTasks(['a: {command: x, retry: 2, hooks: {failure: {command: "$Status $ErrorMsg"}}}']);
    run.fail('a', 'First.').fail('a', 'Second.');
    expect(run.command('a:failure')).toBe('FAILED Second.');
    expect(run.settle().started).toEqual(['a', 'a', 'a:failure']);
  });

  test.each([
    [
      'on_error: stop',
      'tasks: {a: {command: fail, on_error: stop}, b: {command: fail, on_error: stop}, c: {command: hang}}',
    ],
    ['a time-out', 'timeout: 1m\ntasks: {c: {command: hang}}'],
  ])("the workflow's failure hook runs once after %s", (_, yaml) => {
    const run = simulate(`hooks: {failure: {command: ok}}\n${yaml}`).settle();
    expect(run.started.filter((path) => path === ':failure')).toHaveLength(1);
    expect(run.statuses).toMatchObject({ run: 'FAILED', c: 'STOPPED', ':failure': 'SUCCEEDED' });
  });

  test("a workflow's hook replaces the project's, stage by stage", () => {
    const files = { 'millrace.yaml': 'hooks: {before: {command: project}, success: {command: project}}' };
    const run = simulate('hooks: {success: {command: own}}\ntasks: {a: {assign: {n: 1}}}', { files });
    expect(run.command(':before')).toBe('project');
    expect(run.succeed(':before').command(':success')).toBe('own');
  });

  test('a resume after a failed success hook does not repeat the body', () => {
    const run = simulateTasks(['a: {command: ok, hooks: {success: {command: x}}}']).succeed('a').fail('a:success');
    expect(run.resume().settle().started).toEqual(['a', 'a:success', 'a:success']);
    expect(run.statuses.run).toBe('SUCCEEDED');
  });
});

describe('recovery', () => {
  const SUSPENDING = `
    suspend_on_error: true
    hooks: {suspend: {command: ok}}
    tasks:
      a: {command: ok}
      b: {after: a, command: x}
      c: {after: {b: always}, command: ok}
      other: {command: ok}`;

  test('a failure halts its path, and suspends the run once nothing else runs', () => {
    const run = simulate(SUSPENDING).succeed('a').fail('b');
    expect(run.statuses.run).toBe('STARTED');
    expect(run.settle().statuses).toEqual({
      run: 'SUSPENDED',
      a: 'SUCCEEDED',
      b: 'FAILED',
      c: 'NOTSTARTED',
      other: 'SUCCEEDED',
      ':suspend': 'SUCCEEDED',
    });
  });

  test('a resume repeats the failed task, and nothing that succeeded', () => {
    const run = simulate(SUSPENDING).succeed('a').fail('b').settle().resume().settle();
    expect(run.started).toEqual(['a', 'other', 'b', ':suspend', 'b', 'c']);
    expect(run.statuses.run).toBe('SUCCEEDED');
  });

  test('a resume keeps variables, outputs and the start date', () => {
    const run = simulate(`
      variables: {token: {expr: "RAND()"}}
      tasks:
        a: {command: ok batch=7}
        b: {after: a, command: "{pipeline:batch} {pipeline:token} {pipeline:runstartdate}"}`).act('a');
    const before = run.command('b');
    expect(before).toMatch(/^7 0\.\d+ 2030-03-10T12:00:00/);
    expect(run.fail('b').pass(3_600_000).resume().command('b')).toBe(before);
  });

  test('decisions after a repeated task are made again', () => {
    const run = simulateTasks([
      'a: {command: x}',
      'd: {after: {a: always}, decision: $a.Status = SUCCEEDED}',
      'good: {after: {d: $d.Condition}, command: ok}',
      'bad: {after: {d: NOT $d.Condition}, control: fail_workflow}',
    ]);
    expect(run.fail('a').statuses).toMatchObject({ run: 'FAILED', bad: 'SUCCEEDED' });
    expect(run.resume().settle().statuses).toMatchObject({ run: 'SUCCEEDED', good: 'SUCCEEDED', bad: 'NOTSTARTED' });
  });

  test('a tolerated failure is not repeated once later work has built on it', () => {
    const run = simulateTasks([
      'drop: {command: fail, on_error: continue}',
      'create: {after: drop, command: ok}',
      'fill: {after: create, command: fail}',
    ]);
    expect(run.settle().resume().settle().started).toEqual(['drop', 'create', 'fill', 'fill']);
  });

  test.each([
    ['only', 'b', ['b']],
    ['from', 'b', ['b', 'c']],
    ['only', 'w.y', ['w.y']],
  ])('the selection %s %s runs %j', (mode, path, started) => {
    const tasks = [
      'a: {command: ok}',
      'b: {after: a, command: ok}',
      'c: {after: [a, b], command: ok}',
      'w: {after: a, worklet: {tasks: {x: {command: ok}, y: {after: x, command: ok}}}}',
    ];
    const run = simulateTasks(tasks, { selection: { mode, path } }).settle();
    expect(run.started).toEqual(started);
    expect(run.statuses.run).toBe('SUCCEEDED');
  });
});
