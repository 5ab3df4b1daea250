import { expect, test } from 'vitest';
import { queryPostgres } from '../support/postgres-server.ts';
import { isAlive, writtenPid } from '../support/processes.ts';
import { RULES } from '../workflow/link-rules.ts';
import { clustered, GATED, soon } from './support.ts';

test('the rules of links hold', async () => {
  const commands = { ok: '"true"', 'ok n=x': 'echo n=x > $MILLRACE_OUTPUT', fail: '"false"', hang: 'sleep 600' };
  const real = (line) => line.replace(/command: ([\w =]+)/g, (_, word) => `command: ${commands[word]}`);
  const files = RULES.map(([, tasks], n) => [
    `r${n}.yaml`,
    `workflow: r${n}\ntasks:\n  ${tasks.map(real).join('\n  ')}`,
  ]);
  const calls = RULES.map((_, n) => `r${n}: {workflow: r${n}, on_error: continue}`);
  const folder = clustered({ ...Object.fromEntries(files), 'all.yaml': `workflow: all\ntasks: {${calls.join(', ')}}` });
  // The tasks that wait for other runs must not take the slots that those need.
  await folder.worker('one', '--slots', '4');
  expect((await folder.millrace('run', 'all')).code).toBe(0);
  const runs = (await folder.millrace('runs', '--json', '--limit', '100')).json();
  for (const [n, [rule, , statuses]] of RULES.entries()) {
    const { status, tasks } = runs.find(({ workflow }) => workflow === `r${n}`);
    const each = Object.entries(tasks).map(([path, task]) => [path, task.status]);
    expect({ run: status, ...Object.fromEntries(each) }, rule).toMatchObject(statuses);
  }
}, 120_000);

test("steering costs no activity, and nothing of the user's enters the history", async () => {
  const folder = clustered({
    '.env': 'KEY=marked-secret',
    'wf.yaml': `
      workflow: wf
      variables: {given: x, key: "{secret:KEY}", kept: {default: marked-default, persistent: true}, n: 0}
      tasks:
        a: {command: "echo marked-log; echo out=marked-output > $MILLRACE_OUTPUT"}
        d: {after: a, decision: "$$key = 'marked-' || 'secret'"}
        each: {after: {d: $d.Condition}, for_each: {items: [1, 2, 3], tasks: {add: {assign: {n: $$n + $$item, kept: $$out}}}}}
        b: {after: each, command: "echo marked-error {secret:KEY} >&2; false", on_error: continue}`,
  });
  await folder.worker('one');
  await folder.millrace('run', 'wf');
  const run = (await folder.millrace('run', 'wf', '--param', 'given=marked-param', '--json')).json();
  expect(run).toMatchObject({ status: 'SUCCEEDED', variables: { n: '6', kept: 'marked-output' } });
  expect(run.tasks.b.error).toContain('marked-error {secret:KEY}');
  const events = (await folder.histories(run.id)).flat();
  expect(events.filter((event) => event.activityTaskScheduledEventAttributes)).toHaveLength(2);
  expect(JSON.stringify(events)).toContain('$parcel');
  expect(JSON.stringify(events)).not.toContain('marked-');
});

test('a long run continues as new, while its commands, timers, pools and waits go on', async () => {
  const folder = clustered({
    'wf.yaml': `
      workflow: wf
      variables: {n: 0}
      tasks:
        long: {pool: p, command: "${GATED}"}
        queued: {pool: p, command: test -e ended}
        asked: {wait: {event: go, external: true}}
        limited: {timer: 1h, timeout: 3s, on_error: continue}
        many:
          for_each:
            items: [${Array.from({ length: 30 }, (_, n) => n + 1)}]
            max_parallel: 2
            tasks: {c: {command: "echo {pipeline:item} >> items"}, add: {after: c, assign: {n: $$n + $$item}}}`,
  });
  await folder.worker('one');
  const run = folder.start(['run', 'wf', '--json']);
  await soon(() => folder.lines('items').length === 30);
  await folder.millrace('raise', 'last', 'go');
  folder.write('go', '');
  const ended = (await run.ended).json();
  expect(ended).toMatchObject({ status: 'SUCCEEDED', variables: { n: '465' }, tasks: { long: { attempts: 1 } } });
  expect(ended.tasks.limited.error).toContain('timed out');
  expect([folder.lines('began').length, folder.lines('items').length]).toEqual([1, 30]);
  expect((await folder.histories(ended.id)).length).toBeGreaterThan(2);
});

test('branches and items spread, and a label keeps a task and its hooks on its worker', async () => {
  const folder = clustered({
    'wf.yaml': `
      workflow: wf
      tasks:
        items: {for_each: {items: [1, 2, 3, 4], tasks: {c: {command: "${GATED}"}}}}
        near:
          after: items
          runs_on: plant
          hooks: {success: {command: echo $WORKER >> near}}
          for_each: {items: [1, 2, 3], tasks: {c: {command: echo $WORKER >> near}}}`,
  });
  await Promise.all(['one', 'two'].map((name) => folder.worker(name, '--slots', '2')));
  const run = folder.start(['run', 'wf']);
  await soon(() => folder.lines('began').length === 4);
  expect(folder.lines('began').sort()).toEqual(['one', 'one', 'two', 'two']);
  folder.write('go', '');
  await soon(() => run.output().includes('No worker has the label "plant"'));
  await folder.worker('three', '--label', 'plant');
  expect((await run.ended).code).toBe(0);
  expect(folder.lines('near')).toEqual(Array(4).fill('three'));
  expect((await folder.millrace('workers')).stdout).toMatch(/three .* ready .* plant/);
});

test('a run outlives its command, and on SIGTERM a worker ends its work and hands on its waits', async () => {
  const folder = clustered({
    'wf.yaml': `workflow: wf\ntasks: {a: {command: "${GATED}"}, b: {after: a, command: echo $WORKER > next}, c: {workflow: child}}`,
    'child.yaml': 'workflow: child\ntasks: {w: {wait: {file: next, settle: 10ms}}}',
  });
  const first = await folder.worker('one');
  const run = folder.start(['run', 'wf']);
  await folder.workerOf(({ path }) => path === 'w');
  run.child.kill('SIGKILL');
  first.child.kill('SIGTERM');
  await folder.worker('two');
  expect(first.child.exitCode).toBe(null);
  folder.write('go', '');
  expect((await first.ended).code).toBe(0);
  const ended = await soon(async () =>
    (await folder.millrace('runs', 'wf', '--json')).json().find((each) => each.endedAt),
  );
  expect(ended).toMatchObject({ status: 'SUCCEEDED', tasks: { a: { attempts: 1 }, c: { attempts: 1 } } });
  expect([folder.lines('ended'), folder.lines('next')]).toEqual([['one'], ['two']]);
  expect((await folder.millrace('runs', 'child', '--json')).json()).toHaveLength(1);
});

test('a command that outlasts the drain is ended, and is repeated only on request', async () => {
  const folder = clustered({
    'wf.yaml': 'workflow: wf\ntasks: {a: {command: "test -e pid || { sleep 600 & echo $! > pid; wait; }"}}',
  });
  const first = await folder.worker('one', '--drain', '100ms');
  const run = folder.start(['run', 'wf', '--json']);
  const pid = await writtenPid(folder, 'pid');
  first.child.kill('SIGTERM');
  await Promise.all([first.ended, folder.worker('two')]);
  expect(isAlive(pid)).toBe(false);
  expect((await run.ended).json().tasks.a).toMatchObject({
    status: 'FAILED',
    error: expect.stringMatching(/interrupted/),
  });
  expect((await folder.millrace('resume', 'last')).code).toBe(0);
});

test.each(['lost by Temporal', 'taken back'])(
  'a run that is %s goes on from the store, and hears no raise twice',
  async (how) => {
    const heard = 'wait: {event: go, external: true, past: false}';
    const folder = clustered({
      'wf.yaml': `workflow: wf\ntasks: {v: {${heard}}, a: {after: v, command: echo a >> trace}, w: {after: a, ${heard}}}`,
    });
    const worker = await folder.worker('one');
    let run = folder.start(['run', 'wf']);
    await soon(() => run.output().includes('[v] STARTED'));
    const [id] = run.output().match(/(?<=run )[\w-]+/);
    await folder.millrace('raise', id, 'go');
    await soon(() => run.output().includes('[w] STARTED'));
    if (how === 'taken back') {
      worker.child.kill('SIGTERM');
      await worker.ended;
      await folder.millrace('stop', id);
      run = folder.start(['resume', id]);
      await folder.worker('two');
    } else {
      const client = await folder.temporal();
      for await (const { workflowId } of client.workflow.list())
        if (workflowId.includes(id)) await client.workflow.getHandle(workflowId).terminate();
    }
    await folder.millrace('raise', id, 'go');
    expect((await run.ended).code).toBe(0);
    expect(folder.lines('trace')).toEqual(['a']);
    const query = (sql) => queryPostgres(folder.variables.MILLRACE_STORE, sql);
    const [{ state }] = await query("SELECT state FROM millrace.states WHERE path = ''");
    expect(JSON.parse(state).externalEvents.length + (await query('SELECT FROM millrace.requests')).length).toBe(2);
  },
);

test('with no worker, a run says that it waits, and can be stopped', async () => {
  const folder = clustered({ 'wf.yaml': 'workflow: wf\ntasks: {a: {command: touch ran}}' });
  for (const stop of [() => folder.millrace('stop', 'last'), (run) => run.child.kill('SIGINT')]) {
    const run = folder.start(['run', 'wf', '--json']);
    await soon(() => run.output().includes('No worker is running'));
    await stop(run);
    expect((await run.ended).json().status).toBe('STOPPED');
  }
  await folder.worker('one');
  expect(folder.has('ran')).toBe(false);
  expect((await folder.millrace('resume', 'last')).code).toBe(0);
});

test('a run can be aborted while its only worker drains', async () => {
  const folder = clustered({ 'wf.yaml': 'workflow: wf\ntasks: {a: {command: "sleep 600 & echo $! > pid; wait"}}' });
  const worker = await folder.worker('one');
  const run = folder.start(['run', 'wf', '--json']);
  const pid = await writtenPid(folder, 'pid');
  worker.child.kill('SIGTERM');
  await folder.millrace('abort', 'last');
  expect([(await run.ended).json().status, (await worker.ended).code, isAlive(pid)]).toEqual(['ABORTED', 0, false]);
});
