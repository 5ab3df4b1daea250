import { describe, expect, test } from 'vitest';
import { simulate, simulateTasks } from '../support/simulate.ts';
import { NEVER, OK, RULES } from './link-rules.ts';

test.each(RULES)('%s', (_, tasks, statuses) => {
  const run = simulateTasks(tasks).settle();
  expect(run.finished).toBeDefined();
  expect(run.statuses).toMatchObject(statuses);
});

test('tasks with no link between them run at once, up to max_parallel', () => {
  const run = simulate(`
    max_parallel: 2
    tasks: {a: {command: ok}, b: {command: ok}, c: {command: ok}, t: {timer: 1h}}`);
  expect([...run.working]).toEqual(['a', 'b']);
  expect(run.statuses.t).toBe('STARTED');
  expect([...run.succeed('b').working]).toEqual(['a', 'c']);
});

test('an "any" task starts at the first true link, and runs once', () => {
  const run = simulateTasks(['a: {command: ok}', 'b: {command: ok}', 'c: {after: [a, b], join: any, command: ok}']);
  run.succeed('b').succeed('c').succeed('a');
  expect(run.started).toEqual(['a', 'b', 'c']);
  expect(run.statuses.run).toBe(OK);
});

test('a link is evaluated once, when its source ends', () => {
  const run = simulateTasks([
    'a: {command: ok}',
    'b: {command: ok}',
    'c: {after: {a: $b.Status = SUCCEEDED, b: always}, command: ok}',
  ]);
  expect(run.succeed('a').resume().succeed('b').statuses).toMatchObject({ run: OK, c: NEVER });
});

describe('predefined variables', () => {
  const read = (expression) =>
    simulateTasks(['a: {command: x}', `b: {after: {a: always}, assign: {v: "${expression}"}}`]);

  test.each([
    ['$a.SrcSuccessRows', 10],
    ['$a.TgtSuccessRows', 7],
    ['$a.TgtFailedRows', 3],
    ["TO_CHAR($a.StartTime, 'HH24:MI:SS') || TO_CHAR($a.EndTime, ' HH24:MI:SS')", '12:00:00 12:01:30'],
    ["TO_CHAR(WORKFLOWSTARTTIME, 'HH24:MI:SS') || TO_CHAR(SYSDATE, ' HH24:MI:SS')", '12:00:00 12:01:30'],
  ])('%s is %s', (expression, value) => {
    const run = read(expression).pass(90_000).succeed('a', { rowsRead: 10, rowsWritten: 7, rowsRejected: 3 });
    expect(run.document.variables.v).toBe(value);
  });

  test('a failure gives its code and message', () => {
    const run = read("$a.ErrorCode || ' ' || $a.ErrorMsg").fail('a', 'No such table.', 42);
    expect(run.document.variables.v).toBe('42 No such table.');
  });
});

test('a chain longer than the call stack runs', () => {
  const chain = Array.from({ length: 12_000 }, (_, n) => `t${n + 1}: {after: t${n}, assign: {n: $$n + 1}}`);
  expect(simulateTasks(['t0: {assign: {n: 0}}', ...chain]).document.variables.n).toBe(12_000);
});
