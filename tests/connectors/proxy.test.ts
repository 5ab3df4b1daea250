// The hosts under .test have no address. Only the proxy knows them, and it takes each to a server on loopback.
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { connect } from 'node:net';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { sendRequest } from '../../src/connectors/http/client.ts';
import { proxyFor } from '../../src/connectors/http/proxy.ts';
import { project } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { certificate, webServer } from '../tasks/support.ts';

const LOGIN = `Basic ${Buffer.from('me:p@ss').toString('base64')}`;
const VARIABLES = ['http_proxy', 'https_proxy', 'all_proxy', 'no_proxy'].flatMap((name) => [name, name.toUpperCase()]);
const NONE = Object.fromEntries(VARIABLES.map((name) => [name, '']));
const named = ({ url }) => url.replace('127.0.0.1', 'api.test');

afterEach(() => vi.unstubAllEnvs());

async function proxyServer() {
  const [asked, sockets] = [[], new Set()];
  const server = createServer((request, response) => {
    asked.push(`${request.method} ${request.url}`);
    const [, port, path] = /^http:\/\/[^/]+:(\d+)(.*)/.exec(request.url);
    const { method, headers } = request;
    const onward = forward({ host: '127.0.0.1', port, path, method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward);
  });
  server.on('connect', ({ url, headers }, socket) => {
    asked.push(`CONNECT ${url}`);
    sockets.add(socket.on('error', () => undefined));
    if (url.startsWith('silent.')) return;
    if (headers['proxy-authorization'] !== LOGIN) return socket.end('HTTP/1.1 407 Who are you\r\n\r\n');
    const onward = connect(Number(url.split(':')[1]), '127.0.0.1').on('error', () => socket.destroy());
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(onward).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close().closeAllConnections();
  });
  const address = `127.0.0.1:${server.address().port}`;
  const url = `http://me:p%40ss@${address}`;
  return { asked, address, url, env: { ...NONE, HTTP_PROXY: url, HTTPS_PROXY: url } };
}

test.each([
  ['https://api.example.com', {}, 'http://secure.test:1/'],
  ['http://api.example.com', {}, 'http://plain.test:1/'],
  ['https://api.example.com', { https_proxy: 'lower.test:1' }, 'http://lower.test:1/'],
  ['https://api.example.com', { HTTPS_PROXY: 'https://tls.test:1' }, 'https://tls.test:1/'],
  ['https://api.example.com', { NO_PROXY: 'other.test, example.com' }, undefined],
  ['https://api.example.com', { NO_PROXY: '.example.com' }, undefined],
  ['https://api.example.com', { NO_PROXY: 'ample.com,example.com:8443' }, 'http://secure.test:1/'],
  ['https://api.example.com', { NO_PROXY: '*' }, undefined],
  ['https://192.0.2.1', { NO_PROXY: '192.0.2.1' }, undefined],
  ['https://127.example.com', {}, 'http://secure.test:1/'],
  ...['localhost', 'app.localhost', '127.1.2.3', '[::1]', '[::ffff:127.0.0.1]', '0.0.0.0'].map((host) => [
    `http://${host}:8080`,
    {},
    undefined,
  ]),
])('%s with %o goes through %s', (url, given, proxy) => {
  const env = { ...NONE, HTTP_PROXY: 'http://plain.test:1', HTTPS_PROXY: 'http://secure.test:1', ...given };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  expect(proxyFor(new URL(url))?.href).toBe(proxy);
});

test('tasks, APIs, flows and S3 go through the proxy of the environment, and loopback does not', async () => {
  const [proxy, home] = [await proxyServer(), project({ 'big.txt': 'x'.repeat(3 << 20) })];
  const pages = {
    '/one': [200, { link: '</two>; rel="next"' }, '[{"id": 1}]'],
    '/two': [200, {}, '[{"id": 2}]'],
    '/bucket/': [200, {}, '<ListBucketResult></ListBucketResult>'],
  };
  const [plain, secure] = [await webServer(), await webServer(pages, certificate(home, 'DNS:api.test'))];
  const keys = 'access_key_id: a, secret_access_key: b';
  home.write(
    'millrace.yaml',
    `
    connections:
      api: {url: "${named(secure)}", tables: {one: {}}}
      out: "file:out/"
      bucket: {url: "s3://bucket", endpoint: "${named(secure)}", ${keys}}`,
  );
  home.write(
    'flows/f.yaml',
    `
    flow: f
    processors:
      get: {get_file: {input_directory: ., file_filter: big.txt, recurse_subdirectories: false}, routes: {success: [call, put]}}
      call: {invoke_http: {http_url: "${named(plain)}/flow"}, routes: {original: end, response: end, retry: end, no_retry: end}}
      put: {put_s3_object: {bucket: b, endpoint_override_url: "${named(plain)}", ${keys}}, routes: {success: end}}`,
  );
  home.write(
    'workflows/w.yaml',
    `
    workflow: w
    tasks:
      far: {http: {url: "${named(plain)}//far?a=1", body: hello}}
      near: {http: "${plain.url}/near"}
      pages: {replicate: {from: api, to: out, tables: [one]}}
      flow: {flow: f}`,
  );
  const env = { ...proxy.env, NODE_EXTRA_CA_CERTS: home.path('ca.pem') };
  expect((await home.start(['run', 'w', '--json'], { env }).ended).json().error).toBe(null);
  expect(home.read('out/one.csv')).toBe('id\n1\n2\n');
  expect(plain.requests['//far'].body).toBe('hello');
  expect(plain.requests['/b/big.txt'].body).toHaveLength(3 << 20);
  expect(proxy.asked.splice(0).sort()).toEqual([
    `CONNECT ${new URL(named(secure)).host}`,
    `GET ${named(plain)}/flow`,
    `POST ${named(plain)}//far?a=1`,
    `PUT ${named(plain)}/b/big.txt?x-id=PutObject`,
  ]);

  await home.start(['copy', 'bucket', 'out'], { env }).ended;
  expect(secure.requests['/bucket/'].url).toContain('list-type=2');
});

test('an identity provider is reached through the proxy, and its refusal is named', async () => {
  const [proxy, home, routes] = [await proxyServer(), project(), {}];
  const issuer = named(await webServer(routes, certificate(home, 'DNS:api.test')));
  const json = (status, body) => [status, { 'content-type': 'application/json' }, JSON.stringify(body)];
  const endpoints = { authorization_endpoint: `${issuer}/authorize`, token_endpoint: `${issuer}/token` };
  routes['/.well-known/openid-configuration'] = json(200, { issuer, ...endpoints });
  routes['/token'] = json(400, { error: 'invalid_client', error_description: 'The secret has expired.' });
  for (const [name, value] of Object.entries({ ...proxy.env, NODE_EXTRA_CA_CERTS: home.path('ca.pem') }))
    vi.stubEnv(name, value);
  const server = await serve({
    'millrace.yaml': `server: {oidc: {issuer: "${issuer}", client_id: millrace, client_secret: s, admin: ops}}`,
  });
  const { headers } = await fetch(`${server.url}/api/v1/oidc/begin`, { redirect: 'manual' });
  const state = new URL(headers.get('location')).searchParams.get('state');
  const reply = await fetch(`${server.url}/api/v1/oidc/callback?code=c&state=${state}`, {
    headers: { cookie: headers.get('set-cookie').split(';')[0] },
  });
  expect(await reply.text()).toContain('invalid_client: The secret has expired.');
});

test("a proxy's refusal and its silence are told apart from the server's", async () => {
  const [{ url, address, asked }, home] = [await proxyServer(), project()];
  const tls = certificate(home);
  const server = await webServer({}, tls);
  const get = (target, more, signal = new AbortController().signal) =>
    sendRequest({ method: 'GET', url: target, proxy: new URL(url), tls: { ca: tls.cert }, ...more }, undefined, {
      root: home.root,
      signal,
    });
  expect((await get(server.url)).status).toBe(200);
  await expect(get(named(server))).rejects.toThrow(`(through the proxy ${address}) is not trusted`);
  await expect(get(server.url, { proxy: new URL(`http://${address}`) })).rejects.toThrow(
    /The proxy .* refused to connect to .*: 407 Who are you/,
  );
  await expect(get('https://silent.test', { timeout: 50 })).rejects.toThrow(
    `silent.test (through the proxy ${address}) was silent for 50ms`,
  );
  const stop = new AbortController();
  const waiting = get('https://silent.test:8443', {}, stop.signal);
  await vi.waitUntil(() => asked.includes('CONNECT silent.test:8443'), { timeout: 20_000 });
  stop.abort(new Error('Stopped.'));
  await expect(waiting).rejects.toThrow('Stopped.');
});
