import { expect } from 'vitest';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { relay } from '../support/relay.ts';
import { serve } from '../support/server.ts';

const COUNTER = `
  workflow: count
  variables: {n: {type: bigint, default: 0, persistent: true}}
  tasks:
    add: {assign: {n: $$n + 1}}
    show: {after: [add], command: 'printf "a\\0b {secret:WORD}"; test -e go'}`;

postgresTest("a project's state is copied, again after a cut, and never over the shared store's own", async () => {
  const { url } = await postgresDatabase();
  const folder = project({ 'millrace.yaml': '{}', 'workflows/count.yaml': COUNTER, go: '' });
  const env = { MILLRACE_STORE: url };
  const shared = (...args) => folder.start(args, { env }).ended;
  const local = await serve(folder);
  await local.call('PUT', 'secrets/WORD', { value: 'swordfish' });
  const { token } = (await local.call('POST', 'tokens/ci', { role: 'admin' })).json;
  const { id } = await local.ended(await local.run('count'));
  expect(await shared('store', 'copy')).toMatchObject({ code: 2, stderr: expect.stringContaining('Stop it first') });
  await local.kill('SIGTERM');

  const cutOff = new URL(url);
  cutOff.port = await relay(Number(cutOff.port), (chunk) => !chunk.includes('LOCK TABLE'));
  const cut = await folder.start(['store', 'copy'], { env: { MILLRACE_STORE: cutOff.href } }).ended;
  expect(cut.stderr).toContain('Run it again');
  await folder.millrace('run', 'count');
  expect((await shared('store', 'copy')).stdout).toMatch(/runs +1\n +saved values +1\n.*MILLRACE_SECRETS_KEY/s);
  for (const look of [
    ['runs', '--json'],
    ['logs', id],
  ]) {
    expect((await shared(...look)).stdout).toBe((await folder.millrace(...look)).stdout);
  }

  const later = (await folder.millrace('run', 'count', '--json')).json();
  expect((await shared('store', 'copy')).stdout).toMatch(/runs +1\n +saved values +1\n +users +0/);
  env.MILLRACE_SECRETS_KEY = folder.read('.millrace/default/secrets.key');
  const server = await serve({ 'workflows/count.yaml': COUNTER, go: '' }, { env });
  const own = await server.ended(await server.run('count'));
  expect(own).toMatchObject({ status: 'SUCCEEDED', variables: { n: 4 } });
  const asCi = { authorization: `Bearer ${token}` };
  expect((await server.call('GET', 'audit', undefined, asCi)).json.entries.map(({ action }) => action)).toContain(
    'putSecret',
  );
  await server.call('DELETE', 'tokens/ci');

  for (const _ of [4, 5]) await folder.millrace('run', 'count');
  expect((await shared('store', 'copy')).stdout).toContain('has changed the saved value n of "count" too');
  const ids = (await server.runs()).map((run) => run.id);
  expect([ids.length, ids[0], ids[3], ids[5]]).toEqual([6, own.id, later.id, id]);
  expect((await server.call('GET', 'runs', undefined, asCi)).status).toBe(401);
  expect((await shared('backup', 'x.tgz')).stderr).toContain('Use pg_dump');
});
