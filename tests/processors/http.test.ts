import { once } from 'node:events';
import { createServer } from 'node:http';
import { request as secureRequest } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { runFlow, runProcessor } from '../flow/support.ts';
import { project } from '../support/project.ts';
import { certificate } from '../tasks/support.ts';
import { errorOf, texts } from './record-support.ts';

async function server(answer) {
  const requests = [];
  const listener = createServer(async (request, response) => {
    requests.push({ method: request.method, url: request.url, headers: request.headers, body: await buffer(request) });
    answer(request, response);
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => listener.close().closeAllConnections());
  return { url: `http://127.0.0.1:${listener.address().port}`, requests };
}

const addressIn = (log) => /Listening on (https?:\/\/127\.0\.0\.1:\d+)/.exec(log)[1];

describe('invoke_http', () => {
  test('posts the content, and keeps attributes in their places', async () => {
    const { url, requests } = await server((_, response) =>
      response.writeHead(201, { 'Content-Type': 'text/plain', 'X-Id': '7', filename: 'theirs' }).end('made'),
    );
    const options = {
      http_method: 'POST',
      http_url: `${url}/a/\${id}?q=\${id:urlEncode()}`,
      request_header_attributes_pattern: 'x-.*',
      properties: { 'X-Name': '${name}' },
    };
    const content = Buffer.alloc(600_000, 0xfe);
    const attributes = { id: '../b&c', name: 'n', 'x-more': 'm', 'mime.type': 'image/png', filename: 'ours' };
    const out = await runProcessor({ invoke_http: options }, [
      { content, attributes },
      { attributes: { ...attributes, name: 'n\r\nX-Other: 1' } },
    ]);
    expect(requests).toMatchObject([
      { url: '/a/..%2Fb%26c?q=..%2Fb%26c', headers: { 'x-name': 'n', 'x-more': 'm', 'content-type': 'image/png' } },
    ]);
    expect(requests[0].body.equals(content)).toBe(true);
    expect(out.Response).toMatchObject([
      { text: 'made', attributes: { 'X-Id': '7', 'mime.type': 'text/plain', filename: 'ours' } },
    ]);
    expect(out.Original[0].attributes['invokehttp.status.code']).toBe('201');
    expect(errorOf(out.Failure)).toContain('line break');
  });

  test('routes by status, and fails a reply that is cut short, silent or too large', async () => {
    const { url } = await server((request, response) => {
      if (request.url === '/cut')
        response.writeHead(200, { 'content-length': 9 }).write('abc', () => response.destroy());
      else if (request.url === '/large') response.end('x'.repeat(2000));
      else if (request.url !== '/silent') response.writeHead(Number(request.url.slice(1))).end('why');
    });
    const options = {
      http_url: `${url}/\${to}`,
      socket_read_timeout: '1s',
      connection_timeout: '1h',
      maximum_response_size: '1 KB',
    };
    const out = await runProcessor(
      { invoke_http: options },
      ['503', '404', 'cut', 'silent', 'large'].map((to) => ({ attributes: { to } })),
    );
    const routed = Object.entries(out).map(([name, items]) => [name, items.map(({ attributes }) => attributes.to)]);
    expect(Object.fromEntries(routed)).toEqual({
      Retry: ['503'],
      'No Retry': ['404'],
      Failure: ['cut', 'silent', 'large'],
    });
    expect(out.Retry[0].attributes['invokehttp.response.body']).toBe('why');
  });

  test('is a source, whose credentials do not follow a redirect to another server', async () => {
    const other = await server((_, response) => response.end('there'));
    const first = await server((_, response) => response.writeHead(302, { location: other.url }).end());
    const options = { http_url: first.url, request_username: 'u', request_password: 'p', properties: { 'X-Key': 'k' } };
    expect(texts((await runProcessor({ invoke_http: options })).Response)).toEqual(['there']);
    expect(first.requests[0].headers).toMatchObject({ authorization: 'Basic dTpw', 'x-key': 'k' });
    expect(Object.keys(other.requests[0].headers).filter((name) => /auth|key/.test(name))).toEqual([]);
  });

  test('a slow answer is not held to the time for connecting', async () => {
    const { url } = await server((_, response) => setTimeout(() => response.end('late'), 1200));
    const out = await runProcessor({ invoke_http: { http_url: url, connection_timeout: '1s' } }, ['', '']);
    expect(texts(out.Response)).toEqual(['late', 'late']);
  });

  test('puts the body in an attribute', async () => {
    const { url } = await server((_, response) => response.end('ééééé'));
    const out = await runProcessor(
      { invoke_http: { http_url: url, response_body_attribute_name: 'body', response_body_attribute_size: 3 } },
      ['kept'],
    );
    expect(out).toEqual({
      Original: [expect.objectContaining({ text: 'kept', attributes: expect.objectContaining({ body: 'ééé' }) })],
    });
  });
});

describe('listen_http', () => {
  test('takes posts and forms on loopback, and refuses the rest', async () => {
    const options = {
      listening_port: 0,
      base_path: 'in',
      return_code: 202,
      maximum_request_size: '2 MB',
      http_headers_for_attributes: 'x-.*',
    };
    const large = Buffer.alloc(1_500_000, 7);
    const out = await runProcessor({ listen_http: options }, [], {
      async watch({ log, ended }) {
        const status = async (path, init) =>
          (await fetch(addressIn(log.join()) + path, { method: 'POST', duplex: 'half', ...init })).status;
        const form = new FormData();
        form.set('note', 'hello');
        form.set('file', new Blob([large]), 'big.bin');
        expect(await status('/in', { body: 'one', headers: { filename: 'one.txt', 'x-a': '1', other: '2' } })).toBe(
          202,
        );
        expect(await status('/in', { body: form })).toBe(202);
        expect(await status('/in', { body: Buffer.alloc(3 << 20) })).toBe(413);
        expect(await status('/in', { body: new Blob([Buffer.alloc(3 << 20)]).stream() })).toBe(413);
        const cut = '--b\r\nContent-Disposition: form-data; name="a"\r\n\r\nhalf';
        expect(await status('/in', { body: cut, headers: { 'content-type': 'multipart/form-data; boundary=b' } })).toBe(
          400,
        );
        expect([
          await status('/out'),
          await status('/in', { method: 'GET' }),
          await status('/in/healthcheck', { method: 'GET' }),
        ]).toEqual([404, 405, 200]);
        await vi.waitFor(() => expect(ended['it.success']).toHaveLength(3), 10_000);
      },
    });
    expect(texts(out.success.slice(0, 2))).toEqual(['one', 'hello']);
    expect(out.success[0].attributes).toMatchObject({
      filename: 'one.txt',
      'x-a': '1',
      'restlistener.request.uri': '/in',
    });
    expect(out.success[0].attributes.other).toBeUndefined();
    expect([out.success[2].attributes.filename, out.success[2].bytes.equals(large)]).toEqual(['big.bin', true]);
  });

  test('speaks HTTPS, asks for a certificate and a login, and keeps the login out of attributes', async () => {
    const folder = project();
    const { key, cert } = certificate(folder);
    const files = { certificate: 'ca.pem', private_key: 'key.pem', client_ca: 'ca.pem' };
    const logins = { token: 'open-up', username: 'u', password: 'p' };
    const listen_http = { listening_port: 0, http_headers_for_attributes: '.*', ...files, ...logins };
    const out = await runProcessor({ listen_http }, [], {
      folder,
      async watch({ log, ended }) {
        const post = (options) =>
          once(
            secureRequest(`${addressIn(log.join())}/contentListener`, {
              method: 'POST',
              ca: cert,
              agent: false,
              key,
              cert,
              ...options,
            }).end('in'),
            'response',
          ).then(
            ([reply]) => reply.resume().statusCode,
            () => 'refused',
          );
        const bearer = (token) => ({ headers: { Authorization: `Bearer ${token}` } });
        const tries = [
          {},
          bearer('no'),
          { auth: 'u:x' },
          bearer('open-up'),
          { auth: 'u:p' },
          { auth: 'u:p', key: undefined, cert: undefined },
        ];
        expect(await Promise.all(tries.map(post))).toEqual([401, 401, 401, 200, 200, 'refused']);
        await vi.waitFor(() => expect(ended['it.success']).toHaveLength(2), 10_000);
      },
    });
    expect(JSON.stringify(out.success.map(({ attributes }) => attributes))).not.toMatch(/authorization/i);
  });

  test('what it has acknowledged survives a kill, and a full queue gives 503', async () => {
    const folder = project({
      'flow.yaml': `
        flow: posts
        processors:
          listen: {listen_http: {listening_port: 0}, routes: {success: {to: park, back_pressure: {count: 5}}}}
          park: {funnel: {}}`,
    });
    const running = folder.start(['run', 'flow.yaml', '--watch']);
    const url = await vi.waitFor(() => addressIn(running.output()), 20_000);
    const statuses = [];
    for (let n = 0; n < 7; n++)
      statuses.push((await fetch(`${url}/contentListener`, { method: 'POST', body: String(n) })).status);
    running.child.kill('SIGKILL');
    await running.ended;
    expect(statuses).toEqual([200, 200, 200, 200, 200, 503, 503]);
    const { ended } = await runFlow('flow: posts\nprocessors:\n  park: {funnel: {}, routes: {success: end}}', {
      folder,
    });
    expect(texts(ended['park.success'])).toEqual([...'01234']);
  });
});

test('handle_http_request leaves a request open for handle_http_response', async () => {
  const flow = `
    flow: api
    services:
      requests: {standard_http_context_map: {request_expiration: 2s}}
    processors:
      take:
        handle_http_request: {listening_port: 0, allowed_paths: /echo, allow_put: false, http_context_map: requests}
        routes: {success: answer}
      answer:
        handle_http_response: {http_status_code: '\${http.query.param.status}', properties: {X-Who: '\${http.headers.who}'}}
        routes: {success: again, failure: end}
      again: {handle_http_response: {http_status_code: 200}, routes: {success: end, failure: end}}`;
  const { ended } = await runFlow(flow, {
    async watch({ log }) {
      const url = addressIn(log.join());
      const echo = await fetch(`${url}/echo?status=201`, { method: 'POST', body: 'ping', headers: { who: 'me' } });
      expect([echo.status, echo.headers.get('x-who'), await echo.text()]).toEqual([201, 'me', 'ping']);
      const others = [fetch(`${url}/other`), fetch(`${url}/echo`, { method: 'PUT' }), fetch(`${url}/echo?status=none`)];
      expect((await Promise.all(others)).map(({ status }) => status)).toEqual([404, 405, 503]);
    },
  });
  expect(errorOf(ended['again.failure'])).toContain('not open');
  expect(errorOf(ended['answer.failure'])).toContain('"none" is not an HTTP status');
});
