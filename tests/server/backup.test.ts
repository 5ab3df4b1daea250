import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { example } from '../support/project.ts';
import { serve } from '../support/server.ts';

test('a backup that is made while serving brings back history, saved values, tokens, secrets and queues', async () => {
  const content = randomBytes(3_000_000);
  const first = await serve({
    'workflows/wf.yaml': `
      workflow: wf
      variables: {n: {type: integer, persistent: true}}
      tasks: {a: {assign: {n: $$n + 1}}, b: {command: "echo {secret:KEY} > seen"}}`,
    'in/large.bin': content,
  });
  const { folder } = first;
  const FLOW = `
    flow: move
    processors:
      get: {get_file: {input_directory: in}, routes: {success: put}}
      put: {put_file: {directory: out, create_missing_directories: false}, routes: {success: end}}`;
  folder.write('elsewhere/move.yaml', FLOW);
  await folder.millrace('run', 'elsewhere/move.yaml');
  await first.call('PUT', 'secrets/KEY', { value: 'kept-secret' });
  const token = (await folder.millrace('tokens', 'add', 'ci')).stdout.trim();
  const { id } = await first.ended(await first.run('wf'));
  expect((await folder.millrace('backup', 'state.tgz')).code).toBe(0);
  expect(statSync(folder.path('state.tgz')).mode & 0o077).toBe(0);
  expect((await folder.millrace('restore', 'state.tgz')).stderr).toContain('Stop it first');
  await first.kill();

  for (const name of ['.millrace', 'seen']) rmSync(folder.path(name), { recursive: true });
  expect((await folder.millrace('restore', 'millrace.yaml')).code).toBe(2);
  expect((await folder.millrace('restore', 'state.tgz')).code).toBe(0);
  const second = await serve(folder);
  expect((await second.call('GET', `runs/${id}`, undefined, { authorization: `Bearer ${token}` })).json.status).toBe(
    'SUCCEEDED',
  );
  expect([(await second.ended(await second.run('wf'))).variables.n, folder.read('seen')]).toEqual([2, 'kept-secret\n']);
  folder.write('out/.keep', '');
  await folder.millrace('flow', 'replay', 'elsewhere/move.yaml', '--all');
  await folder.millrace('run', 'elsewhere/move.yaml');
  expect(readFileSync(folder.path('out/large.bin')).equals(content)).toBe(true);
});

test('connections are listed, tested and browsed, and an editor can query and copy', async () => {
  const server = await serve(example('parallel-pipeline'));
  const test = async (name) => (await server.call('POST', `connections/${name}/test`)).json;
  expect((await server.get('connections')).connections.map(({ name }) => name)).toEqual(['shop', 'erp', 'warehouse']);
  expect([await test('shop'), await test('warehouse')]).toMatchObject([{ works: true }, { works: false }]);
  expect((await server.call('POST', 'copy', { from: 'shop', to: 'warehouse', table: ['Orders=--copy'] })).status).toBe(
    204,
  );
  expect(await server.get('connections/warehouse/tables')).toEqual({ tables: ['--copy'] });
  const { columns, rows } = await server.get('connections/warehouse/tables/--copy');
  expect([columns[2], rows[0][2]]).toEqual([{ name: 'zip', type: 'text', isKey: false }, '01234']);
  expect(
    (await server.call('POST', 'query', { connection: 'warehouse', sql: 'SELECT count(*) AS n FROM [--copy]' })).json,
  ).toEqual([{ n: 4 }]);
  expect((await server.call('GET', 'connections/file:./tables')).status).toBe(404);
});
