import { execFileSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { browserTest, openApp, soon } from '../support/browser.ts';
import { eventually, isAlive } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { machines } from './machines.ts';

const WAITS = '{wait: {event: go, external: true}}';

test('servers hand their runs to the cluster, in order and once, and any of them answers', async () => {
  const machine = machines({
    'workflows/slots.yaml':
      'workflow: slots\nschedule: {every: 1s, times: 2, missed: all}\ntasks: {t: {command: "true"}}',
    'workflows/days.yaml': `
      workflow: days
      schedule: {every: 1d, enabled: false}
      tasks: {t: {command: "echo {pipeline:scheduledfor} >> days"}}`,
    'workflows/alone.yaml': `workflow: alone\noverlap: refuse\ntasks: {t: ${WAITS}}`,
  });
  const worker = machine('w');
  const [one, two] = await Promise.all([machine().serve(), machine().serve(), worker.work()]);
  const starts = await Promise.all([one, two].map((server) => server.call('POST', 'workflows/alone/runs')));
  expect(starts.map(({ status }) => status).sort()).toEqual([200, 409]);
  await one.call('POST', 'workflows/days/backfill', { from: '2030-01-01', to: '2030-01-03' });
  await one.kill();

  const [{ id }, ...others] = await two.runs('workflow=alone');
  expect([others, (await two.call('POST', `runs/${id}/stop`)).json.status]).toEqual([[], 'STOPPED']);
  await two.call('POST', `runs/${id}/resume`);
  await two.call('POST', `runs/${id}/events/go`);
  await eventually(async () => (await two.runs('status=SUCCEEDED')).length === 6);
  expect(await two.runs()).toHaveLength(6);
  expect(worker.read('days').match(/\d\d(?=T)/g)).toEqual(['01', '02', '03']);
});

browserTest('the web app shows the workers and their tasks', async () => {
  const machine = machines({
    'workflows/nightly.yaml': 'workflow: nightly\ntasks: {load: {command: "until [ -e go ]; do sleep 0.2; done"}}',
  });
  const server = await machine().serve();
  const page = await openApp(server);
  await page.getByRole('link', { name: 'Workers' }).click();
  await page.getByText('There are no workers').waitFor();
  const plant = machine('plant-1', '--label', 'plant', '--slots', '4');
  const worker = await plant.work();
  const id = await server.run('nightly');
  const row = (table) => () => page.getByRole('table', { name: table }).locator('tbody tr').allInnerTexts();
  await soon(row('Running tasks')).toEqual([expect.stringMatching(`load\\s+nightly\\s+${id}\\s+plant-1`)]);
  worker.child.kill('SIGTERM');
  await soon(row('Workers')).toEqual([expect.stringMatching(/plant-1\s+Draining\s+plant\s+1\s+4\s.*just now/s)]);
  plant.write('go', '');
  await soon(row('Workers')).toEqual([]);
});

test('one command starts a trial cluster, and Ctrl-C ends all of it', async () => {
  const folder = project(
    { 'millrace.yaml': '{}', 'workflows/w.yaml': 'workflow: w\ntasks: {t: {command: "echo $PPID > pid"}}' },
    { hasWorkers: false },
  );
  const trial = folder.start(['cluster', 'trial', '--workers', '1', '--port', '0']);
  try {
    await vi.waitUntil(() => trial.output().includes('Ctrl-C ends it') || trial.child.exitCode !== null, 100_000);
    const env = Object.fromEntries(Array.from(trial.output().matchAll(/export (\w+)='(.*)'/g), ([, ...pair]) => pair));
    expect(Object.values(env), trial.output()).toEqual([
      expect.stringContaining('@127.0.0.1:'),
      expect.stringMatching(/^127\.0\.0\.1:/),
    ]);
    expect((await folder.start(['run', 'w'], { env }).ended).code).toBe(0);
    const parts = execFileSync('ps', ['-o', 'pid=', '--ppid', String(trial.child.pid)], { encoding: 'utf8' }).match(
      /\d+/g,
    );
    expect(parts).toHaveLength(4);
    expect(parts).toContain(folder.read('pid').trim());
    trial.child.kill('SIGINT');
    expect([(await trial.ended).code, parts.filter(isAlive)]).toEqual([0, []]);
  } finally {
    trial.child.kill('SIGINT');
    await trial.ended;
  }
});
