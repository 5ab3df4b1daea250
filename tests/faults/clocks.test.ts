import { readdirSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { preloading } from './support.ts';

const DAY = 86_400_000;

function withClock(files) {
  const folder = project({ 'millrace.yaml': '{}', clock: '0', ...files });
  function setClock(by) {
    folder.write('next', String(by));
    renameSync(folder.path('next'), folder.path('clock'));
  }
  return { folder, setClock, env: { ...preloading('set-clock.cjs'), CLOCK: folder.path('clock') } };
}

test.each([DAY, -DAY])(
  'a jump of %i ms leaves time-outs, timers and the pauses between tries as long as they were',
  async (by) => {
    const { folder, setClock, env } = withClock({
      'workflows/w.yaml': `
      workflow: w
      tasks:
        healthy: {command: "touch started; while [ ! -e go ]; do sleep 0.05; done", timeout: 1h}
        stuck: {timer: 2h, timeout: 2s, on_error: continue}
        short: {timer: 2s}
        again: {command: "test -e tried || ! touch tried", retry: {attempts: 2, delay: 2s}}
        release: {after: [stuck, short, again], command: touch go}
        long: {timer: 1h}
        end: {after: [healthy], control: stop_workflow}`,
    });
    const running = folder.start(['run', 'w', '--json'], { env });
    await eventually(() => folder.has('started') && running.output().includes('Try 2 of 2'));
    setClock(by);
    const { tasks } = (await running.ended).json();
    expect(['healthy', 'stuck', 'short', 'again', 'long'].map((name) => tasks[name].status)).toEqual([
      'SUCCEEDED',
      'FAILED',
      'SUCCEEDED',
      'SUCCEEDED',
      'STOPPED',
    ]);
  },
);

test('a server whose clock goes a year ahead and comes back keeps its schedule and its flow going', async () => {
  const { folder, setClock, env } = withClock({
    'workflows/tick.yaml': 'workflow: tick\nschedule: {every: 1s}\ntasks: {wait: {timer: 1ms}}',
    'flows/move.yaml': `
      flow: move
      processors:
        get: {get_file: {input_directory: in}, schedule: 200ms, routes: {success: save}}
        save: {put_file: {directory: out}, routes: {success: end}}`,
    'in/.keep': '',
    'out/.keep': '',
  });
  const server = await serve(folder, { env });
  const slots = async () => (await server.runs()).map(({ id }) => id);
  for (const [index, by] of [0, 365 * DAY, 0].entries()) {
    setClock(by);
    const before = (await slots()).length;
    folder.write(`in/${index}.txt`, 'text');
    await eventually(async () => (await slots()).length >= before + 2);
    await eventually(() => folder.has(`out/${index}.txt`));
  }
  const due = await Promise.all(
    (await slots()).map(async (id) => (await server.get(`runs/${id}`)).variables.scheduledfor),
  );
  expect(new Set(due).size).toBe(due.length);
  expect(readdirSync(folder.path('out')).filter((name) => !name.startsWith('.'))).toEqual(['0.txt', '1.txt', '2.txt']);
  expect(server.output()).toContain('The clock has gone back');
});

test('no queued or waiting item expires by a jump, while the flow runs or between its runs', async () => {
  const { folder, setClock, env } = withClock({
    'flows/f.yaml': `
      flow: f
      processors:
        get: {get_file: {input_directory: in, settle_time: 0}, schedule: 50ms, routes: {success: [queue, brief, held]}}
        queue: {funnel: {}, routes: {success: {to: off, expire: 1h}}}
        brief: {funnel: {}, routes: {success: {to: off, expire: 1ms}}}
        off: {funnel: {}, disabled: true}
        held: {wait: {release_signal_identifier: never, wait_mode: keep}, routes: {success: end, expired: end}}`,
    'in/.keep': '',
  });
  const running = folder.start(['run', 'f', '--watch', '--json'], { env });
  for (const [index, by] of [0, -DAY, DAY].entries()) {
    setClock(by);
    folder.write(`in/${index}`, '');
    await eventually(() => !folder.has(`in/${index}`));
  }
  // The last copy that is meant to expire shows that all have been looked at since.
  await eventually(async () => (await folder.millrace('flow', 'queues', 'f', '--json')).json().queues.length === 2);
  running.child.kill('SIGINT');
  await running.ended;
  setClock(30 * DAY);
  await folder.start(['run', 'f'], { env }).ended;
  const { queues } = (await folder.millrace('flow', 'queues', 'f', '--json')).json();
  expect(queues.map(({ to, count }) => `${to} ${count}`).sort()).toEqual(['held 3', 'off 3']);
});
