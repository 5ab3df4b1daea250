import { describe, expect, test } from 'vitest';
import { START_TIME, simulate, simulateTasks } from '../support/simulate.ts';

const MINUTE = 60_000;

describe('control', () => {
  // biome-ignore format: a table
  test.each([
    // action, the control task, its sibling, their worklet, a task outside it, the run, how work is cancelled
    ['fail_me', 'FAILED', 'SUCCEEDED', 'SUCCEEDED', 'SUCCEEDED', 'SUCCEEDED', undefined],
    ['fail_parent', 'SUCCEEDED', 'SUCCEEDED', 'FAILED', 'SUCCEEDED', 'SUCCEEDED', undefined],
    ['stop_parent', 'SUCCEEDED', 'STOPPED', 'STOPPED', 'SUCCEEDED', 'SUCCEEDED', 'ask'],
    ['abort_parent', 'SUCCEEDED', 'ABORTED', 'ABORTED', 'SUCCEEDED', 'SUCCEEDED', 'kill'],
    ['fail_workflow', 'SUCCEEDED', 'SUCCEEDED', 'SUCCEEDED', 'SUCCEEDED', 'FAILED', undefined],
    ['stop_workflow', 'SUCCEEDED', 'STOPPED', 'STOPPED', 'STOPPED', 'STOPPED', 'ask'],
    ['abort_workflow', 'SUCCEEDED', 'ABORTED', 'ABORTED', 'ABORTED', 'ABORTED', 'kill'],
  ])('%s', (action, own, sibling, parent, outside, status, cancellation) => {
    const run = simulate(`
      tasks:
        outside: {command: ok}
        w:
          on_error: continue
          worklet:
            tasks:
              first: {command: ok}
              sibling: {command: ok}
              steer: {after: first, control: ${action}, on_error: continue}`).succeed('w.first');
    expect(run.cancelled.get('w.sibling')).toBe(cancellation);
    expect(run.settle().statuses).toMatchObject({ 'w.steer': own, 'w.sibling': sibling, w: parent, outside, run: status });
  });

  test.each([
    ['STOPPED', 'ask'],
    ['ABORTED', 'kill'],
  ])("an operator's halt leaves all that runs %s, and starts nothing", (status, cancellation) => {
    const run = simulateTasks([
      'a: {command: hang, hooks: {failure: {command: ok}}}',
      'b: {after: {a: always}, command: ok}',
      't: {timer: 1h}',
      'w: {wait: {event: go, external: true}}',
    ]).halt(status);
    expect(run.cancelled.get('a')).toBe(cancellation);
    expect(run.finished).toBeUndefined();
    expect(run.settle().statuses).toEqual({ run: status, a: status, b: 'NOTSTARTED', t: status, w: status });
  });

  test('an abort outranks a stop', () => {
    const run = simulateTasks(['a: {command: hang}']).halt('STOPPED').halt('ABORTED');
    expect(run.cancelled.get('a')).toBe('kill');
    expect(run.settle().statuses).toEqual({ run: 'ABORTED', a: 'ABORTED' });
  });

  test('work that finishes in spite of a stop is not repeated', () => {
    const run = simulateTasks(['a: {command: ok}', 'b: {after: a, command: ok}']).halt('STOPPED').succeed('a');
    expect(run.statuses).toEqual({ run: 'STOPPED', a: 'SUCCEEDED', b: 'NOTSTARTED' });
    expect(run.resume().settle().started).toEqual(['a', 'b']);
  });
});

describe('timer', () => {
  const timed = (timer, top = '') =>
    simulate(`
      ${top || 'description: none'}
      variables: {due: {type: datetime, default: "2030-03-10 13:00:00.900"}, never: {type: datetime, expr: "NULL"}, pause: 90s}
      tasks:
        first: {timer: 10m}
        w: {after: first, worklet: {tasks: {second: {timer: 5m}, t: {after: second, timer: ${timer}}}}}`).settle();

  test.each([
    ['30m', 45],
    ['{for: 30m, since: task}', 45],
    ['{for: 30m, since: parent}', 40],
    ['{for: 30m, since: workflow}', 30],
    ['{for: 1m, since: workflow}', 15],
    ['"{pipeline:pause}"', 16.5],
    ['{until: "2030-03-10 14:00"}', 120],
    ['{until: "03/10/2030 14:00:00"}', 120],
    ['{until: "12:30"}', 30],
    ['{until: "2001-01-01"}', 15],
    ['{until: $$due}', 60],
  ])('%s ends after %s minutes', (timer, minutes) => {
    const run = timed(timer);
    expect(run.statuses.run).toBe('SUCCEEDED');
    expect(run.now - START_TIME).toBe(minutes * MINUTE);
  });

  test("a time is read in the workflow's zone, on a day when its clocks change", () => {
    expect(timed('{until: "09:00"}', 'timezone: America/New_York').now - START_TIME).toBe(60 * MINUTE);
  });

  test('a NULL time fails the task', () => {
    expect(timed('{until: $$never}').document.tasks['w.t']).toMatchObject({
      status: 'FAILED',
      error: expect.stringMatching(/NULL/),
    });
  });

  test('it keeps its deadline over a crash and over a stop', () => {
    const run = simulateTasks(['t: {timer: 1h}']).pass(20 * MINUTE);
    run.resume().pass(20 * MINUTE);
    run.halt('STOPPED').resume();
    expect(run.alarms.get('t')).toBe(START_TIME + 60 * MINUTE);
  });
});

describe('events', () => {
  // biome-ignore format: a table
  test.each([
    ['a raise wakes every waiter', ['a: {command: ok}', 'r: {after: a, raise: Go}', 'w1: {wait: {event: go}}', 'w2: {wait: {event: GO}}'], { run: 'SUCCEEDED', r: 'SUCCEEDED', w1: 'SUCCEEDED', w2: 'SUCCEEDED' }],
    ['an earlier raise counts', ['r: {raise: go}', 'w: {after: r, wait: {event: go}}'], { w: 'SUCCEEDED' }],
    ['an earlier raise does not count with past: false', ['r: {raise: go}', 'w: {after: r, wait: {event: go, past: false}}'], { run: 'SUCCEEDED', w: 'STOPPED' }],
    ['a wait that cannot be served stops, and spares the run', ['a: {command: ok}', 'r: {after: {a: "FALSE"}, raise: go}', 'w: {wait: {event: go}}', 'b: {after: w, command: ok}'], { run: 'SUCCEEDED', w: 'STOPPED', b: 'NOTSTARTED' }],
    ['waits that wait for each other end', ['w1: {wait: {event: a}}', 'r1: {after: w1, raise: b}', 'w2: {wait: {event: b}}', 'r2: {after: w2, raise: a}'], { run: 'SUCCEEDED', w1: 'STOPPED', w2: 'STOPPED' }],
    ['a raise in a worklet reaches a wait outside', ['g: {worklet: {tasks: {a: {command: ok}, r: {after: a, raise: go}}}}', 'w: {wait: {event: go}}'], { w: 'SUCCEEDED' }],
  ])('%s', (_, tasks, statuses) => {
    expect(simulateTasks(tasks).settle().statuses).toMatchObject(statuses);
  });

  test('instances of a worklet keep their events apart', () => {
    const worklet = 'worklet: pair\ntasks: {a: {command: ok}, r: {after: a, raise: go}, w: {wait: {event: go}}}';
    const run = simulateTasks(['one: {worklet: pair}', 'two: {worklet: pair}'], {
      files: { 'worklets/pair.yaml': worklet },
    });
    expect(run.succeed('one.a').statuses).toMatchObject({ 'one.w': 'SUCCEEDED', 'two.w': 'STARTED' });
  });

  test('an event from outside is kept over a crash', () => {
    const run = simulateTasks(['a: {command: ok}', 'w: {after: a, wait: {event: go, external: true}}']);
    expect(run.send({ type: 'raise', event: 'go' }).resume().settle().statuses.run).toBe('SUCCEEDED');
  });

  test('an external wait goes on waiting', () => {
    const run = simulateTasks(['w: {wait: {event: go, external: true}}']).settle();
    expect(run.statuses.w).toBe('STARTED');
    expect(run.send({ type: 'raise', event: 'GO' }).statuses.run).toBe('SUCCEEDED');
  });
});

describe('for_each', () => {
  const each = (items, more = '') =>
    simulateTasks([
      'list: {command: x}',
      `each: {after: list, for_each: {items: ${items}, as: it, ${more} tasks: {t: {command: "{pipeline:it}"}}}}`,
    ]);

  test.each([
    ['a, b', ['a', 'b']],
    ['a, 1\nb\n', ['a, 1', 'b']],
    ['["x", 12345678901234567890.10]', ['x', '12345678901234567890.10']],
    ['', []],
  ])('the text %j gives its items', (text, items) => {
    const run = each('"{pipeline:found}"').succeed('list', { outputs: { found: text } });
    expect([...run.working].map((path) => run.command(path))).toEqual(items);
  });

  test('it runs max_parallel items at once, and a resume repeats only the failed ones', () => {
    const run = each('[a, b, c]', 'max_parallel: 2,').succeed('list');
    expect([...run.working]).toEqual(['each[1].t', 'each[2].t']);
    expect(run.fail('each[2].t').settle().statuses).toMatchObject({ run: 'FAILED', 'each[3].t': 'SUCCEEDED' });
    expect([...run.resume().working]).toEqual(['each[2].t']);
    expect(run.command('each[2].t')).toBe('b');
  });

  const counting = (count, more = '') =>
    simulate(`
      variables: {n: 0, list: "${Array.from({ length: count }, (_, n) => `${n + 1}`.padStart(300))}"}
      tasks:
        each:
          ${more}
          for_each:
            items: "{pipeline:list}"
            max_parallel: 2
            tasks: {t: {command: ok}, add: {after: t, assign: {n: $$n + $$item}}, tell: {raise: done}}
        heard: {wait: {event: done}}`);

  test('what a round stores, and what is carried on, does not grow with the rounds', () => {
    const costs = [20, 90].map((count) => {
      const run = counting(count);
      for (let round = 1; round <= count - 5; round++) run.act(`each[${round}].t`);
      const before = new Map(run.stored);
      run.act(`each[${count - 4}].t`);
      const written = [...run.stored].filter(([path, text]) => before.get(path) !== text);
      return [JSON.stringify(written).length, run.machine.snapshot().states.length];
    });
    expect(costs[1][0]).toBeLessThan(costs[0][0] + 10);
    expect(costs[1][1]).toBe(costs[0][1]);
  });

  test.each(['retry', 'resume'])('a %s repeats the rounds that failed, and no others', (how) => {
    const run = counting(9, how === 'retry' ? 'retry: 2' : '');
    for (let round = 1; round <= 9; round++) run[round % 4 === 2 || round > 6 ? 'fail' : 'act'](`each[${round}].t`);
    if (how === 'resume') run.carryOver().resume();
    expect(run.settle().document).toMatchObject({ status: 'SUCCEEDED', variables: { n: '45' } });
    expect(run.started.slice(9)).toEqual([2, 6, 7, 8, 9].map((round) => `each[${round}].t`));
    expect(run.document.hooks).toEqual({});
  });

  test('a long variable is read back whole, as it was last assigned', () => {
    const long = (letter) => `RPAD('${letter}', 3000, '${letter}')`;
    const run = simulate(`
      variables: {v: {expr: "${long('a')}"}, n: 0}
      tasks:
        a: {command: "{pipeline:v}"}
        set: {after: a, assign: {v: "${long('b')}"}}
        count: {after: set, assign: {n: 1}}
        b: {command: x}
        c: {after: b, command: "{pipeline:v}"}`);
    expect(run.resume().command('a')).toBe('a'.repeat(3000));
    expect(run.succeed('a').resume().succeed('b').command('c')).toBe('b'.repeat(3000));
    expect(run.document.variables.v).toBe('b'.repeat(3000));
  });

  test('faults past the first five are counted', () => {
    const run = counting(8);
    for (let round = 1; round <= 8; round++) run.fail(`each[${round}].t`);
    expect(run.document.tasks.each.error).toMatch(/^("each\[\d]\.t" failed.*\n){5}And 3 more\.$/);
  });

  test("a map's fields can be read", () => {
    const run = simulateTasks([
      'e: {for_each: {items: [{id: 1, to: eu}], tasks: {t: {command: "{pipeline:item.to}"}}}}',
    ]);
    expect(run.command('e[1].t')).toBe('eu');
  });
});
