import { expect, test } from 'vitest';
import { eventually } from '../support/processes.ts';
import { serve } from '../support/server.ts';

const flow = (name, to, more = '') => `
  flow: ${name}
  ${more}
  processors:
    get: {get_file: {input_directory: in}, routes: {success: put}}
    put: {put_file: {directory: ${to}}, routes: {success: end}}`;

test('a flow runs on through a change, a broken file and a kill of the server, until it is stopped', async () => {
  let server = await serve({
    'in/.keep': '',
    'flows/move.yaml': flow('move', 'one'),
    'flows/off.yaml': flow('off', 'never', 'enabled: false'),
    'flows/called.yaml': flow('called', 'never'),
    'workflows/wf.yaml': 'workflow: wf\ntasks: {a: {flow: called}}',
  });
  const { folder } = server;
  const moves = (name, to) => folder.write(`in/${name}`, 'x') ?? eventually(() => folder.has(`${to}/${name}`));
  await moves('a', 'one');
  // The count's return to 0 will show that the new version runs.
  await eventually(async () => (await server.get('flows/move')).processors[1].in === 1);
  folder.write('flows/move.yaml', flow('move', 'two'));
  await eventually(
    async () =>
      (await server.get('flows/move')).processors[1].in === 0 && (await server.get('flows/move')).state === 'running',
  );
  await moves('b', 'two');
  folder.write('flows/move.yaml', 'flow: move\nprocessors: [');
  await eventually(async () => (await server.get('flows/move')).stale);
  await server.kill();
  server = await serve(folder);
  await moves('c', 'two');

  await server.call('PUT', 'flows/move/running', { running: false });
  expect((await server.kill('SIGTERM')).code).toBe(0);
  server = await serve(folder);
  expect((await server.get('flows')).flows.map(({ state }) => state)).toEqual(['stopped', 'stopped', 'stopped']);
});

test('a flow that cannot start says why', async () => {
  const server = await serve({ 'flows/move.yaml': flow('move', '"{secret:NO_SUCH}"') });
  expect(await eventually(async () => (await server.get('flows/move')).error)).toContain('NO_SUCH');
});

test("a flow task runs the flow's last good version", async () => {
  const server = await serve({
    'in/a': 'x',
    'flows/called.yaml': flow('called', 'out'),
    'workflows/wf.yaml': 'workflow: wf\ntasks: {a: {flow: called}}',
  });
  server.folder.write('flows/called.yaml', flow('called', 'out', 'no_such_key: 1'));
  await eventually(async () => (await server.get('flows/called')).stale);
  expect((await server.ended(await server.run('wf'))).status).toBe('SUCCEEDED');
  expect(server.folder.has('out/a')).toBe(true);
});
