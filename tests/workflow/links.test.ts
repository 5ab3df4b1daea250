import { describe, expect, test } from 'vitest';
import { simulate, simulateTasks } from '../support/simulate.ts';

const OK = 'SUCCEEDED';
const FAILED = 'FAILED';
const NEVER = 'NOTSTARTED';

// biome-ignore format: a table
const RULES = [
  ['a plain link needs success', ['a: {command: fail}', 'b: {after: [a], command: ok}'], { run: FAILED, a: FAILED, b: NEVER }],
  ['"always" follows a failure', ['a: {command: fail}', 'b: {after: {a: always}, command: ok}'], { run: FAILED, b: OK }],
  ['an empty condition is true', ['a: {command: fail, on_error: continue}', 'b: {after: {a: ""}, command: ok}'], { run: OK, b: OK }],
  ['a tolerated failure passes a plain link and spares the run', ['a: {command: fail, on_error: continue}', 'b: {after: a, command: ok}'], { run: OK, a: FAILED, b: OK }],
  ['other branches run on after a failure', ['a: {command: fail}', 'b: {command: ok}', 'c: {after: b, command: ok}'], { run: FAILED, c: OK }],
  ['on_error: stop cancels the rest', ['a: {command: fail, on_error: stop}', 'b: {command: hang}', 'c: {after: {b: always}, command: ok}'], { run: FAILED, a: FAILED, b: 'STOPPED', c: NEVER }],
  ['NULL is false', ['a: {command: ok}', 'b: {after: {a: "NULL"}, command: ok}'], { run: OK, b: NEVER }],
  ['a condition that cannot be evaluated fails the run', ['a: {command: ok n=x}', 'b: {after: {a: "TO_DATE($$n) > SYSDATE"}, command: ok}'], { run: FAILED, a: OK, b: NEVER }],
  ['names and status words ignore case', ['Load: {command: ok}', 'b: {after: {Load: $LOAD.status = succeeded}, command: ok}'], { b: OK }],
  ['a condition may hold comments', ['a: {command: ok}', 'b: {after: {a: "$a.Status = SUCCEEDED -- as hoped"}, command: ok}'], { b: OK }],
  ['a bare $Status is the source\'s', ['a: {command: fail}', 'b: {after: {a: $Status = FAILED}, command: ok}'], { b: OK }],
  ['statuses are integers', ['a: {command: ok}', 'b: {command: ok}', 'd: {after: [a, b], decision: $a.Status AND $b.Status}', 'c: {after: {d: $d.Condition}, command: ok}'], { c: OK }],
  ['a link from start has a condition too', ['a: {after: {start: 1 = 2}, command: ok}', 'b: {after: {start: always}, command: ok}'], { run: OK, a: NEVER, b: OK }],
  ['one false link leaves an "all" task and its followers unstarted', ['a: {command: ok}', 'b: {command: ok}', 'c: {after: {a: always, b: "FALSE"}, command: ok}', 'd: {after: {c: always}, command: ok}'], { run: OK, c: NEVER, d: NEVER }],
  ['one true link starts an "any" task', ['a: {command: fail, on_error: continue}', 'b: {command: ok}', 'c: {after: {a: $Status = SUCCEEDED, b: $Status = SUCCEEDED}, join: any, command: ok}'], { c: OK }],
  ['a dead path does not hold up an "any" task', ['a: {after: {start: "FALSE"}, command: ok}', 'b: {command: ok}', 'c: {after: [a, b], join: any, command: ok}'], { a: NEVER, c: OK }],
  ['an "any" task with no true link never starts', ['a: {command: fail}', 'b: {command: fail}', 'c: {after: [a, b], join: any, command: ok}'], { c: NEVER }],
  ['a disabled task passes a plain link', ['a: {command: fail, disabled: true}', 'b: {after: a, command: ok}'], { run: OK, a: 'DISABLED', b: OK }],
  ['a disabled task has not succeeded', ['a: {command: ok, disabled: true}', 'b: {after: {a: $a.Status = SUCCEEDED}, command: ok}', 'c: {after: {a: $a.Status = DISABLED}, command: ok}'], { b: NEVER, c: OK }],
  ['PrevTaskStatus looks through disabled tasks', ['a: {command: fail}', 'b: {after: {a: always}, command: ok, disabled: true}', 'c: {after: b, command: ok, disabled: true}', 'd: {after: {c: $c.PrevTaskStatus = FAILED}, command: ok}'], { d: OK }],
  ['PrevTaskStatus of a task that ran is its own', ['a: {command: fail}', 'b: {after: {a: always}, command: ok}', 'c: {after: {b: $b.PrevTaskStatus = SUCCEEDED}, command: ok}'], { c: OK }],
  ['a failure climbs one level', ['w: {on_error: continue, worklet: {tasks: {a: {command: fail}}}}'], { run: OK, w: FAILED, 'w.a': FAILED }],
  ['a worklet\'s failure fails the run by default', ['w: {worklet: {tasks: {a: {command: fail}}}}', 'b: {after: w, command: ok}'], { run: FAILED, w: FAILED, b: NEVER }],
  ['a stopped worklet counts as failed', ['w: {worklet: {tasks: {a: {control: stop_parent}}}}'], { run: FAILED, w: 'STOPPED' }],
  ['must_run fails the parent of a task that was never reached', ['a: {after: {start: "FALSE"}, command: ok, must_run: true}'], { run: FAILED, a: NEVER }],
  ['a disabled task does not trigger must_run', ['a: {command: ok, must_run: true, disabled: true}'], { run: OK }],
  ['before a task has run, its status is NOTSTARTED and the rest are NULL', ['a: {command: ok}', 'b: {after: {a: "$c.Status = NOTSTARTED AND ISNULL($c.StartTime) AND ISNULL($c.ErrorMsg) AND ISNULL($c.TgtSuccessRows) AND ISNULL($c.PrevTaskStatus)"}, command: ok}', 'c: {after: b, command: ok}'], { c: OK }],
  ['a good task has no error', ['a: {command: ok}', 'b: {after: {a: "$a.ErrorCode = 0 AND $a.ErrorMsg = \'\' AND $a.FirstErrorCode = 0 AND $a.FirstErrorMsg = \'\'"}, command: ok}'], { b: OK }],
  ['a false decision succeeds', ['d: {decision: 1 = 2}', 'yes: {after: {d: $d.Condition}, command: ok}', 'no: {after: {d: NOT $d.Condition}, command: ok}'], { run: OK, d: OK, yes: NEVER, no: OK }],
  ['an empty decision is true', ['d: {decision: ""}', 'a: {after: {d: $d.Condition = 1}, command: ok}'], { a: OK }],
  ['a failed decision has a NULL condition', ['a: {command: ok n=x}', 'd: {after: a, decision: "TO_DATE($$n) > SYSDATE"}', 'b: {after: {d: ISNULL($d.Condition)}, command: ok}'], { d: FAILED, b: OK }],
];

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
