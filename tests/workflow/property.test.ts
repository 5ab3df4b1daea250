// Random graphs, outcomes and orders of events, held against a few lines that say what links mean.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { load, Simulation } from '../support/simulate.ts';

const CONDITIONS = {
  plain: ({ status, task }) => status !== 'FAILED' || task.tolerated,
  always: () => true,
  '$Status = SUCCEEDED': ({ status }) => status === 'SUCCEEDED',
  '$Status = FAILED': ({ status }) => status === 'FAILED',
};

const seldom = fc.nat(5).map((number) => number === 5);

function graphs(depth) {
  const task = fc.record({
    kind: fc.constantFrom('ok', 'ok', 'ok', 'fail', 'timer', 'assign', ...(depth > 0 ? ['worklet', 'for_each'] : [])),
    inner: depth > 0 ? graphs(depth - 1) : fc.constant([]),
    links: fc.array(fc.tuple(fc.nat(), fc.constantFrom(...Object.keys(CONDITIONS).slice(1))), { maxLength: 3 }),
    plainLinks: fc.boolean(),
    any: seldom,
    tolerated: seldom,
    disabled: seldom,
    retries: seldom,
    hooked: seldom,
  });
  return fc.array(task, { minLength: 1, maxLength: 4 + 2 * depth }).map((tasks) =>
    tasks.map((each, index) => {
      const links =
        index === 0 ? [] : each.links.map(([from, when]) => [`t${from % index}`, each.plainLinks ? 'plain' : when]);
      return { ...each, name: `t${index}`, links: Object.fromEntries(links) };
    }),
  );
}

function written(tasks) {
  const bodies = {
    ok: () => ({ command: 'ok' }),
    fail: () => ({ command: 'fail' }),
    timer: () => ({ timer: '1m' }),
    assign: () => ({ assign: { n: '1' } }),
    worklet: ({ inner }) => ({ worklet: { tasks: written(inner) } }),
    for_each: ({ inner }) => ({ for_each: { items: [1, 2], tasks: written(inner) } }),
  };
  const entries = tasks.map((task) => [
    task.name,
    {
      ...bodies[task.kind](task),
      after: task.plainLinks ? Object.keys(task.links) : task.links,
      join: task.any ? 'any' : 'all',
      on_error: task.tolerated ? 'continue' : 'fail',
      disabled: task.disabled,
      retry: task.retries && task.kind === 'fail' ? { attempts: 2, delay: '5s' } : undefined,
      hooks: task.hooked
        ? { before: { command: 'ok' }, success: { command: 'ok' }, failure: { command: 'ok' } }
        : undefined,
    },
  ]);
  return Object.fromEntries(entries);
}

function linksHold(task, endOf) {
  const verdicts = Object.entries(task.links).map(([from, when]) => {
    const end = endOf(from);
    return ['SUCCEEDED', 'FAILED', 'DISABLED'].includes(end.status) && CONDITIONS[when](end);
  });
  return verdicts.length === 0 || (task.any ? verdicts.some(Boolean) : verdicts.every(Boolean));
}

/** Fills in the status that each task must end with, and gives the graph's. */
function predict(tasks, prefix, expected) {
  for (const task of tasks) {
    const path = prefix + task.name;
    const rounds = { worklet: [''], for_each: ['[1]', '[2]'] }[task.kind] ?? [];
    let status = task.kind === 'fail' ? 'FAILED' : 'SUCCEEDED';
    if (!linksHold(task, (from) => expected.get(prefix + from))) status = 'NOTSTARTED';
    else if (task.disabled) status = 'DISABLED';
    else if (rounds.map((round) => predict(task.inner, `${path}${round}.`, expected)).includes('FAILED'))
      status = 'FAILED';
    expected.set(path, { task, prefix, status });
  }
  const fails = ({ name, tolerated }) => expected.get(prefix + name).status === 'FAILED' && !tolerated;
  return tasks.some(fails) ? 'FAILED' : 'SUCCEEDED';
}

/** Lets one thing happen at a time, in the order that `choices` picks. Stops early after `steps`. */
function drive(run, choices, afterStep, steps = 2000) {
  for (let step = 0; step < steps && !run.finished; step++) {
    const possible = [...[...run.working].sort().map((path) => () => run.act(path))];
    if (run.nextAlarm) possible.push(() => run.ring(run.nextAlarm[0]));
    expect(possible, 'the run hangs').not.toEqual([]);
    possible[choices[step % choices.length] % possible.length]();
    afterStep?.(step);
  }
}

const choices = fc.array(fc.nat(), { minLength: 7, maxLength: 20 });

function loader() {
  const { root, write } = project();
  return (workflow) => {
    write('wf.yaml', JSON.stringify({ workflow: 'wf', variables: { n: 0 }, ...workflow }));
    return load(root);
  };
}

test('every run ends as its links say, and no task starts twice or too soon', () => {
  const loadWorkflow = loader();
  const property = fc.property(graphs(2), fc.integer({ min: 1, max: 4 }), choices, (tasks, limit, order) => {
    const expected = new Map();
    const status = predict(tasks, '', expected);
    const run = new Simulation(...loadWorkflow({ max_parallel: limit, tasks: written(tasks) }));
    drive(run, order, () => {
      const { statuses } = run;
      for (const [path, { task, prefix }] of expected) {
        const endOf = (from) => ({ ...expected.get(prefix + from), status: statuses[prefix + from] });
        if ((statuses[path] ?? 'NOTSTARTED') !== 'NOTSTARTED') expect(linksHold(task, endOf), path).toBe(true);
      }
      const commands = [...run.working].filter((path) => !path.includes(':'));
      expect(commands.length).toBeLessThanOrEqual(limit);
    });

    expect(run.statuses).toMatchObject({
      run: status,
      ...Object.fromEntries([...expected].map(([path, end]) => [path, end.status])),
    });
    for (const [path, { task, status: end }] of expected) {
      const works = ['ok', 'fail'].includes(task.kind) && ['SUCCEEDED', 'FAILED'].includes(end);
      const tries = works ? 1 + Number(task.retries && end === 'FAILED') : 0;
      expect(
        run.started.filter((each) => each === path),
        path,
      ).toHaveLength(tries);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a crash and a resume after any journal entry give the same statuses, and repeat nothing that succeeded', () => {
  const loadWorkflow = loader();
  const property = fc.property(graphs(1), choices, (tasks, order) => {
    const loaded = loadWorkflow({ max_parallel: 3, tasks: written(tasks) });
    const whole = new Simulation(...loaded);
    let entries = 0;
    drive(whole, order, () => entries++);

    for (let entry = 0; entry < entries; entry++) {
      const run = new Simulation(...loaded);
      drive(run, order, undefined, entry);
      const done = Object.keys(run.statuses).filter(
        (path) => !path.includes(':') && run.statuses[path] === 'SUCCEEDED',
      );
      run.started = [];
      drive(run.resume(), order);
      expect(run.statuses, `after entry ${entry}`).toEqual(whole.statuses);
      expect(run.started.filter((path) => done.includes(path))).toEqual([]);
    }
  });
  fc.assert(property, { seed: 2, numRuns: 120 });
});

test('with events, control tasks, time-outs, halts and crashes anywhere, a run still ends with nothing left running', () => {
  const loadWorkflow = loader();
  const EXTRAS = [
    { raise: 'go' },
    { wait: { event: 'go' } },
    { wait: { event: 'go', past: false } },
    { command: 'fail', on_error: 'stop' },
    { command: 'ok', timeout: '1s', retry: 2 },
    ...['fail_me', 'fail_parent', 'stop_parent', 'abort_parent', 'stop_workflow'].map((control) => ({ control })),
  ];
  function spiced(tasks, picks) {
    for (const task of Object.values(tasks)) {
      const inner = (task.worklet ?? task.for_each)?.tasks;
      const extra = EXTRAS[picks.pop() % 20];
      if (inner) spiced(inner, picks);
      else if (task.command && extra) Object.assign(task, { command: undefined }, extra);
    }
    return tasks;
  }
  const mishaps = fc.array(fc.constantFrom('crash', 'STOPPED', 'ABORTED', '', '', '', '', '', ''), { maxLength: 12 });

  const property = fc.property(
    graphs(2),
    choices,
    choices,
    mishaps,
    fc.boolean(),
    (tasks, picks, order, upsets, suspends) => {
      const all = { ...spiced(written(tasks), [...picks]), last: { after: { t0: 'always' }, raise: 'go' } };
      const run = new Simulation(
        ...loadWorkflow({ suspend_on_error: suspends, hooks: { failure: { command: 'ok' } }, tasks: all }),
      );
      const succeeded = new Set();
      const watch = (step) => {
        expect([...run.working].filter((path) => succeeded.has(path))).toEqual([]);
        for (const [path, { status }] of Object.entries(run.document.tasks))
          if (status === 'SUCCEEDED') succeeded.add(path);
        if (run.finished || !upsets[step]) return;
        if (upsets[step] === 'crash') run.resume();
        else run.halt(upsets[step]);
      };
      for (let round = 0; round < 2; round++) {
        drive(run, order, watch);
        expect(run.finished).toBeDefined();
        expect([...run.working, ...run.alarms.keys()]).toEqual([]);
        expect(Object.values(run.statuses)).not.toContain('STARTED');
        if (run.statuses.run !== 'SUCCEEDED') run.resume();
      }
    },
  );
  fc.assert(property, { seed: 3, numRuns: 300 });
});
