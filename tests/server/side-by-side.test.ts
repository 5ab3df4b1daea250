// Several servers on one shared store.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { serve } from '../support/server.ts';

async function twoServers(files, more = {}) {
  const env = { MILLRACE_STORE: (await postgresDatabase()).url, ...more };
  const folder = project({ 'millrace.yaml': '{}', ...files });
  return Promise.all([serve(folder, { env }), serve(folder, { env })]);
}

/** While `isAnswering` is off, it takes notices and leaves their senders waiting. */
async function noticeBoard() {
  const board = { notices: [], isAnswering: true };
  const server = createServer(async (request, reply) => {
    board.notices.push(await json(request));
    if (board.isAnswering) reply.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(board, { url: `http://127.0.0.1:${server.address().port}` });
}

const workflow = (name, rest, task = '{command: "true"}') => ({
  [`workflows/${name}.yaml`]: `workflow: ${name}\n${rest}\ntasks: {t: ${task}}`,
});

postgresTest('each slot, file, reaction, deadline and notice fires once', async () => {
  const board = await noticeBoard();
  const [one, two] = await twoServers({
    'millrace.yaml': `notify: {webhook: "${board.url}"}`,
    ...workflow('slots', 'schedule: {every: 1s, times: 3, missed: all}', '{command: "false"}'),
    ...workflow('again', 'schedule: {continuous: true, times: 2}'),
    ...workflow('start', 'schedule: {on_start: true}\ndeadline: 100ms', '{wait: {event: e, external: true}}'),
    ...workflow('after', 'triggers: {workflow: {name: slots, status: [FAILED]}}'),
    ...workflow('files', 'triggers: {file: in/*.csv}'),
    ...workflow('unfit', 'schedule: {every: 1s}\nvariables: {v: {type: string, required: true}}'),
    'in/a.csv': 'a',
    'in/b.csv': 'b',
  });
  const expected = { slots: 3, again: 2, start: 1, after: 3, files: 2 };
  const counts = async (server) => {
    const found = {};
    for (const { workflow } of await server.runs()) found[workflow] = (found[workflow] ?? 0) + 1;
    return found;
  };
  await eventually(async () => (await one.runs('status=SUCCEEDED')).length >= 7 && board.notices.length >= 5);
  await one.kill('SIGTERM');
  await two.call('POST', `runs/${(await two.runs('workflow=start'))[0].id}/events/e`);
  await eventually(async () => (await two.runs('workflow=start'))[0].status === 'SUCCEEDED');
  expect(await counts(two)).toEqual(expected);
  expect(board.notices.map(({ workflow, event }) => `${workflow} ${event}`).sort()).toEqual([
    ...Array(3).fill('slots failure'),
    'start late',
    'unfit failure',
  ]);
});

postgresTest("a killed server's runs, notices and flows go on at another", async () => {
  const board = await noticeBoard();
  board.isAnswering = false;
  const env = { MILLRACE_STORE: (await postgresDatabase()).url };
  const one = await serve(
    {
      ...workflow('waits', '', '{wait: {event: e, external: true}}'),
      ...workflow('fails', `notify: {webhook: "${board.url}"}`, '{command: "false"}'),
      'flows/f.yaml': 'flow: f\nprocessors: {get: {get_file: {input_directory: in}, routes: {success: end}}}',
      'in/.keep': '',
    },
    { env },
  );
  const id = await one.run('waits');
  await one.run('fails');
  await eventually(async () => board.notices.length === 1 && (await one.get('flows/f')).state === 'running');
  const two = await serve(one.folder, { env });
  expect((await two.get(`runs/${id}`)).status).toBe('STARTED');
  board.isAnswering = true;
  expect(board.notices).toHaveLength(1);
  await one.kill();
  await two.call('POST', `runs/${id}/events/e`);
  await eventually(async () => (await two.get(`runs/${id}`)).status === 'SUCCEEDED');
  await eventually(async () => board.notices.length === 2 && (await two.get('flows/f')).state === 'running');
});

postgresTest('pauses, users, tokens, secrets, wrong passwords and live updates agree', async () => {
  const [one, two] = await twoServers(
    {
      'millrace.yaml': 'server: {url: "http://localhost"}',
      ...workflow('alone', 'overlap: refuse'),
      ...workflow('hook', 'triggers: {webhook: {secret: "{secret:HOOK}"}}'),
    },
    { MILLRACE_SECRETS_KEY: 'the same on each' },
  );
  const bearer = (token) => ({ authorization: `Bearer ${token}` });
  const keyed = (server) => server.call('POST', 'workflows/alone/runs', {}, { 'idempotency-key': 'k' });
  const [first, ...repeats] = (await Promise.all([one, one, two].map(keyed))).map(({ json }) => json);
  expect(repeats).toEqual([{ id: first.id }, { id: first.id }]);
  const events = await one.open('GET', 'events');
  await one.call('PUT', 'secrets/HOOK', { value: 'knock-twice' });
  const knock = () => two.call('POST', 'webhooks/hook', '', bearer('knock-twice'));
  const id = await eventually(async () => (await knock()).json.id);
  await eventually(() => events.text.includes(id));
  await one.call('PUT', 'workflows/hook/paused', { paused: true });
  expect((await knock()).status).toBe(409);

  const { token } = (await one.call('POST', 'tokens/ci', { role: 'viewer' })).json;
  expect((await two.call('POST', 'tokens/CI', { role: 'viewer' })).status).toBe(409);
  const stream = await two.open('GET', 'events', undefined, bearer(token));
  expect(stream.status).toBe(200);
  await one.call('DELETE', 'tokens/ci');
  await stream.ended;

  await one.call('PUT', 'users/Ops', { role: 'admin', password: 'long enough to pass' });
  const signIn = (server, password) => server.call('POST', 'session', { name: 'ops', password }, { authorization: '' });
  const [cookie] = (await signIn(two, 'long enough to pass')).headers['set-cookie'][0].split(';');
  expect((await one.call('GET', 'session', undefined, { authorization: '', cookie })).json.user.role).toBe('admin');
  const removals = await Promise.all([one.call('DELETE', 'users/ops'), two.call('DELETE', 'users/owner')]);
  expect(removals.map(({ status }) => status).sort()).toEqual([204, 409]);

  const minute = new Date().getMinutes();
  const tries = await Promise.all(Array.from({ length: 12 }, (_, n) => signIn(n % 2 ? one : two, 'wrong')));
  if (minute === new Date().getMinutes()) expect(tries.filter(({ status }) => status === 429)).toHaveLength(2);
});
