import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { resumeRun, startRun } from '../../src/runtime/runs.ts';
import { Workspace } from '../../src/runtime/workspace.ts';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { serve } from '../support/server.ts';

const ROLES = ['viewer', 'operator', 'editor', 'admin'];
const WORKFLOW = { 'workflows/wf.yaml': 'workflow: wf\ntasks: {a: {assign: {n: 1}}}' };
const NO_TOKEN = { authorization: '' };

const bearer = async (server, role, name = role) => ({
  authorization: `Bearer ${(await server.call('POST', `tokens/${name}`, { role })).json.token}`,
});

async function signIn(server, body = { code: server.link.split('code=')[1] }) {
  const { headers, status } = await server.call('POST', 'session', body, NO_TOKEN);
  const [setCookie = ''] = headers['set-cookie'] ?? [];
  return { status, setCookie, browser: { ...NO_TOKEN, cookie: setCookie.split(';')[0], origin: server.url } };
}

const stateFiles = (folder) =>
  readdirSync(folder.path('.millrace'), { recursive: true })
    .map((name) => folder.path(`.millrace/${name}`))
    .filter((path) => statSync(path).isFile());

test('no credential is shipped', async () => {
  const [one, two] = await Promise.all([serve(), serve({}, { env: { MILLRACE_TOKEN: '' } })]);
  expect(one.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  for (const headers of [NO_TOKEN, { authorization: 'Bearer ' }, {}, await bearer(one, 'admin')]) {
    expect((await two.call('GET', 'runs', undefined, headers)).status).toBe(401);
  }
  expect((await signIn(two, { code: one.link.split('code=')[1] })).status).toBe(401);
  expect([(await signIn(two)).status, (await signIn(two)).status]).toEqual([204, 401]);
  expect(statSync(two.folder.path('.millrace/default/access.db')).mode & 0o077).toBe(0);
});

test('every route admits the roles that it declares, and no others', async () => {
  const server = await serve();
  const { paths } = await server.get('openapi.json');
  let tokens = 0;
  const open = [];
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(operations)) {
      if (operation.security.length === 0) open.push(`${method} ${path}`);
      for (const role of operation.security.length === 0 ? [] : [undefined, ...ROLES]) {
        const headers = role ? await bearer(server, role, `t${tokens++}`) : NO_TOKEN;
        const reply = await server.open(method.toUpperCase(), path.replace(/\{\w+\}/g, 'healthz'), undefined, headers);
        reply.close();
        const refusal = !role ? 401 : ROLES.indexOf(role) < ROLES.indexOf(operation['x-role']) ? 403 : 'admitted';
        expect([401, 403, 500].includes(reply.status) ? reply.status : 'admitted', `${method} ${path} as ${role}`).toBe(
          refusal,
        );
      }
    }
  }
  expect(open.map((each) => each.replace('/api/v1/', '')).sort()).toEqual([
    'get /',
    'get /assets/{name}',
    'get /healthz',
    'get healthz',
    'get oidc/begin',
    'get oidc/callback',
    'get openapi.json',
    'get session',
    'post session',
    'post webhooks/{name}',
  ]);
  expect((await server.get('audit?limit=1000')).entries).toContainEqual(
    expect.objectContaining({ action: 'listUsers', status: 403 }),
  );
});

test('an operator cannot set what reaches code or a path', async () => {
  const server = await serve({
    'workflows/wf.yaml':
      'workflow: wf\nvariables: {code: {type: shell}}\ntasks: {a: {command: "true {pipeline:code}"}}',
  });
  const [operator, editor] = [await bearer(server, 'operator'), await bearer(server, 'editor')];
  for (const body of [
    { params: { code: '; id' } },
    { params: { $$CODE: 'x' } },
    { params: { OutputFile1: 'x' } },
    { paramFile: '.env' },
  ]) {
    expect((await server.call('POST', 'workflows/wf/runs', body, operator)).status).toBe(403);
  }
  expect((await server.call('POST', 'workflows/wf/runs', { params: { code: '; id' } }, editor)).status).toBe(200);
});

test('expressions cannot reach JavaScript, and odd names are plain data', async () => {
  const server = await serve({
    'workflows/wf.yaml': 'workflow: wf\nvariables: {constructor: x}\ntasks: {__proto__: {assign: {n: $$constructor}}}',
  });
  for (const expression of ['process', 'constructor', 'constructor(1)', '$$__proto__']) {
    const text = `workflow: draft\ntasks: {a: {decision: "${expression}"}}`;
    expect((await server.call('POST', 'validate?path=workflows/draft.yaml', { text })).json.problems).toHaveLength(1);
  }
  const run = await server.ended(await server.run('wf', { params: { constructor: 'given' } }));
  expect([Object.keys(run.tasks), run.variables.n]).toEqual([['__proto__'], 'given']);
});

test('no path reads or changes anything but a definition', async () => {
  const folder = project({
    'marker.yaml': 'marker',
    'app/millrace.yaml': '{}',
    'app/.env': 'KEY=marker',
    'app/compose.yaml': 'marker',
    'app/tasks/keep': '',
  });
  symlinkSync(folder.path('app/.env'), folder.path('app/tasks/link.yaml'));
  symlinkSync(folder.root, folder.path('app/tasks/up'));
  const server = await serve(folder, { args: ['--project', 'app'] });
  const paths = [
    '.env',
    '../marker.yaml',
    'tasks/../../marker.yaml',
    folder.path('marker.yaml'),
    'tasks%2F..%2F.env',
    'tasks/%2e%2e/.env',
  ];
  for (const path of [
    ...paths,
    'tasks\\..\\.env',
    'tasks/link.yaml',
    'tasks/up/marker.yaml',
    'tasks/up/new.yaml',
    'compose.yaml',
    '.env%00.yaml',
  ]) {
    const replies = [
      await server.call('GET', `file?path=${path}`),
      await server.call('PUT', `file?path=${path}`, { text: 'x', version: null }),
    ];
    expect(
      replies.map(({ status }) => status),
      path,
    ).toEqual([400, 400]);
  }
  for (const path of ['/assets/..%2F..%2Fmillrace.cjs', '/assets/../../../.env', 'runs/..%2F..%2F.env/log.txt']) {
    expect((await server.call('GET', path)).status).toBe(404);
  }
  expect([folder.read('marker.yaml'), folder.read('app/.env'), folder.has('new.yaml')]).toEqual([
    'marker',
    'KEY=marker',
    false,
  ]);
});

test('another site cannot drive the server', async () => {
  const server = await serve(WORKFLOW);
  const { browser, setCookie } = await signIn(server);
  expect(setCookie).toMatch(/HttpOnly.*SameSite/);
  const foreign = [
    { origin: 'http://other.example' },
    { origin: 'null' },
    { origin: '' },
    { host: 'other.example', origin: 'http://other.example' },
  ];
  for (const headers of foreign) {
    const reply = await server.call('POST', 'workflows/wf/runs', {}, { ...browser, ...headers });
    expect([reply.status, reply.headers['access-control-allow-origin']]).toEqual([403, undefined]);
  }
  expect(await server.runs()).toEqual([]);
  expect((await server.call('POST', 'workflows/wf/runs', {}, browser)).status).toBe(200);
});

test('a secret is encrypted at rest, and never comes back', async () => {
  const server = await serve({
    'millrace.yaml': `
      connections: {db: "postgres://me:{secret:KEY}@127.0.0.1:1/db", mail: "file:outbox/"}
      notify: {email: {connection: mail, to: ops@example.com}}`,
    'workflows/wf.yaml': `
      workflow: wf
      tasks:
        a: {command: "echo {secret:KEY} > seen; cut -c-6 seen | tr -d '\\\\n'; sleep 0.1; cut -c7- seen; echo token=$MILLRACE_TOKEN; false"}
        b: {sql: {connection: db, query: SELECT 1}}`,
  });
  await server.call('PUT', 'secrets/KEY', { value: 'marker-value' });
  const { id } = await server.ended(await server.run('wf'));
  const mail = await eventually(
    () =>
      server.folder.has('outbox') && readdirSync(server.folder.path('outbox')).find((name) => name.endsWith('.eml')),
  );
  const paths = [
    `runs/${id}`,
    `runs/${id}/details`,
    `runs/${id}/log.txt`,
    'secrets',
    'audit',
    'overview',
    'connections',
  ];
  const replies = await Promise.all([
    ...paths.map((path) => server.call('GET', path)),
    server.call('POST', 'connections/db/test'),
  ]);
  const stored = stateFiles(server.folder).map((path) => readFileSync(path, 'latin1'));
  expect(
    [...replies.map(({ text }) => text), ...stored, server.output(), server.folder.read(`outbox/${mail}`)].join(),
  ).not.toContain('marker');
  expect([server.folder.read('seen'), replies[2].text]).toEqual([
    'marker-value\n',
    expect.stringContaining('token=\n'),
  ]);
});

test('a parameter arrives as one argument and one cell', async () => {
  const server = await serve({
    'workflows/wf.yaml': `
      workflow: wf
      overlap: allow
      variables: {v: {type: string}}
      tasks:
        a: {command: "printf %s {pipeline:v} > {pipeline:runid}"}
        b: {sql: {connection: "sqlite:x.db", query: "CREATE TABLE IF NOT EXISTS t (a); SELECT '{pipeline:v}' AS cell"}}`,
  });
  const pieces = fc.constantFrom(...'\'"`$;&|\n\\ *-é', '$(id)', '{secret:HOME}', '{pipeline:runid}', '$$runid', '--');
  const texts = fc
    .sample(fc.array(pieces, { minLength: 15, maxLength: 30 }), { seed: 1, numRuns: 4 })
    .map((each) => each.join(''));
  for (const v of texts) {
    const { id, tasks } = await server.ended(await server.run('wf', { params: { v } }));
    expect([server.folder.read(id), tasks.b.outputs.cell]).toEqual([v, v]);
  }
});

test('the history levels off, and keeps suspended runs and saved values', async () => {
  const folder = project({
    'held.yaml': 'workflow: held\nsuspend_on_error: true\ntasks: {a: {command: test -e go}}',
    'wf.yaml':
      'workflow: wf\nvariables: {n: {type: integer, persistent: true}}\ntasks: {a: {assign: {n: $$n + 1, text: "RPAD(\'x\', 20000)"}}}',
  });
  vi.useFakeTimers({ toFake: ['Date'] });
  const workspace = new Workspace({ project: folder.root });
  onTestFinished(() => vi.useRealTimers() && workspace.close());
  const driver = { observer: {}, interruptions: {} };
  const run = (name) => startRun(workspace, { target: { name }, params: [] }, driver);
  const held = await run('held');
  const store = await workspace.store();
  const sizes = [];
  for (let day = 0; day < 300; day++) {
    vi.setSystemTime(Date.now() + 86_400_000);
    await run('wf');
    await store.prune({ endedBefore: Date.now() - 30 * 86_400_000, mostBytes: 1e9 });
    sizes.push(stateFiles(folder).reduce((sum, path) => sum + statSync(path).size, 0));
  }
  expect(sizes.at(-1)).toBeLessThan(sizes[100] * 1.1);
  await store.prune({ endedBefore: 0, mostBytes: 0 });
  expect(await store.listRuns({ limit: 9 })).toMatchObject([{ id: held.id }]);
  folder.write('go', '');
  expect([(await resumeRun(workspace, held.id, {}, driver)).status, (await run('wf')).variables.n]).toEqual([
    'SUCCEEDED',
    301,
  ]);
});

test('a log is served as text, under a content security policy', async () => {
  const server = await serve({ 'workflows/wf.yaml': 'workflow: wf\ntasks: {a: {command: "echo \'<script>\'"}}' });
  const { headers } = await server.call('GET', `runs/${(await server.ended(await server.run('wf'))).id}/log.txt`);
  expect(headers).toMatchObject({
    'content-type': 'text/plain; charset=utf-8',
    'x-content-type-options': 'nosniff',
    'content-security-policy': expect.stringContaining("default-src 'self'"),
  });
});

test('signing out, revoking and removing take effect at once, and close streams', async () => {
  const server = await serve();
  await server.call('PUT', 'users/ops', { role: 'operator', password: 'a long password' });
  const session = async () => (await signIn(server, { name: 'OPS', password: 'a long password' })).browser;
  expect((await signIn(server, { name: 'ops', password: 'a wrong password' })).status).toBe(401);
  for (const [headers, end] of [
    [await session(), (own) => server.call('DELETE', 'session', undefined, own)],
    [await bearer(server, 'viewer', 'a'), () => server.call('DELETE', 'tokens/a')],
    [await bearer(server, 'viewer', 'b'), () => server.folder.millrace('tokens', 'remove', 'b')],
    [await session(), () => server.call('DELETE', 'users/ops')],
  ]) {
    const stream = await server.open('GET', 'events', undefined, headers);
    await end(headers);
    expect([stream.status, (await server.call('GET', 'runs', undefined, headers)).status]).toEqual([200, 401]);
    await stream.ended;
  }
  expect((await server.call('DELETE', 'users/owner')).json.error).toContain('no admin');
});
