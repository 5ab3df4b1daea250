import { readdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { certificate, webServer, workflow } from './support.ts';

test('values stay values in the path, the query and each kind of body', async () => {
  const { url, requests } = await webServer();
  const odd = 'a/b?c="d"&<é>';
  const home = workflow(
    `
    connections:
      api: {url: "${url}/v1?key=k", headers: {X-Team: data}, auth: {bearer: "{secret:TOKEN}"}}
    variables:
      odd: '${odd}'
      id: {type: bigint, default: 9007199254740993}
      broken: "a\\r\\nX-Extra: 1"
    tasks:
      path: {http: {connection: api, url: $$odd/x, query: {q: $$odd, n: [1, 2]}}}
      json: {http: {connection: api, url: /json, json: {id: $$id, odd: $$odd, list: [1, 19.90, "19.90", 007, 9007199254740993, true, null, "n$$id"]}}}
      body: {http: {url: ${url}/body, method: put, body: '{"a": "$$odd!", "b": $$odd, "c": $$id}'}}
      xml: {http: {url: ${url}/xml, body: <a>$$odd</a>}}
      form: {http: {url: ${url}/form, form: {a: $$odd}}}
      file: {http: {url: ${url}/file, body_file: data.csv}}
      short: {http: "${url.replace('//', '//me:p%40ss@')}/short"}
      header: {http: {url: ${url}/header, headers: {X-Note: $$broken}}}`,
    { '.env': 'TOKEN=t0ps3cret', 'data.csv': 'a,b\n' },
  );
  const { tasks } = await home.run();
  const [inUrl, inJson] = [encodeURIComponent(odd), JSON.stringify(odd)];
  expect(requests[`/v1/${inUrl}/x`]).toMatchObject({
    method: 'GET',
    url: `/v1/${inUrl}/x?key=k&q=${inUrl}&n=1&n=2`,
    headers: { 'x-team': 'data', authorization: 'Bearer t0ps3cret' },
  });
  expect(requests['/v1/json']).toMatchObject({
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: `{"id":9007199254740993,"odd":${inJson},"list":[1,19.90,"19.90","007",9007199254740993,true,null,"n9007199254740993"]}`,
  });
  expect(requests['/body'].body).toBe(`{"a": ${JSON.stringify(`${odd}!`)}, "b": ${inJson}, "c": 9007199254740993}`);
  expect(requests['/xml'].body).toBe('<a>a/b?c=&#34;d&#34;&#38;&#60;é&#62;</a>');
  expect(new URLSearchParams(requests['/form'].body).get('a')).toBe(odd);
  expect(requests['/file'].body).toBe('a,b\n');
  expect(requests['/short'].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
  expect(tasks.header.error).toContain('"X-Note" holds a line break');
  expect(requests['/header']).toBeUndefined();
});

test('replies give exact outputs or whole files, within limits', async () => {
  const json = '{"items": [{"id": 9007199254740993, "price": 19.90}], "a.b": null}';
  const { url } = await webServer({
    '/json': [201, { etag: 'v7', 'content-encoding': 'gzip' }, gzipSync(json)],
    '/missing': [404, {}, 'no such job for t0ps3cret'],
    '/large': [200, { 'content-encoding': 'gzip' }, gzipSync(Buffer.alloc(17 * 1024 * 1024))],
    '/cut': (response) => response.writeHead(200, { 'content-length': 99 }).write('half', () => response.destroy()),
    '/echo': (response) => response.writeHead(401).end(response.req.headers.authorization),
    '/silent': () => undefined,
  });
  const home = workflow(
    `
    connections: {api: "${url}", hasty: {url: "${url}", timeout: 100ms}}
    tasks:
      get:
        http:
          url: ${url}/json
          outputs: {id: "items[0].id", price: $.items.0.price, none: '$["a.b"]', tag: "header:ETag"}
      typo: {http: {connection: api, url: json, outputs: {id: itms.0}}}
      missing: {http: "${url}/missing?key={secret:TOKEN}"}
      expected: {http: {connection: api, url: missing, expect: [2xx, 404]}}
      echo: {http: "${url.replace('//', '//me:{secret:TOKEN}@')}/echo"}
      large: {http: ${url}/large}
      saved: {http: {connection: api, url: json, save_to: out/new.json, outputs: {id: items.0.id}}}
      capped: {http: {connection: api, url: large, save_to: out/capped, max_size: 1MB}}
      cut: {http: {connection: api, url: cut, save_to: out/old.txt}}
      timed: {http: ${url}/silent, timeout: 200ms}
      silent: {http: {connection: hasty, url: silent}}`,
    { '.env': 'TOKEN=t0ps3cret', 'out/old.txt': 'old' },
  );
  const { tasks, output } = await home.run();
  const id = '9007199254740993';
  expect(tasks.get.outputs).toEqual({ status_code: 201, body: json, id, price: '19.90', none: null, tag: 'v7' });
  expect(tasks.typo.error).toContain('Did you mean "items"?');
  expect(tasks.missing.error).toContain('answered 404 Not Found, not 2xx: no such job for {secret:TOKEN}');
  expect(output).not.toContain('t0ps3cret');
  expect(tasks.expected).toMatchObject({ status: 'SUCCEEDED', outputs: { status_code: 404 } });
  expect(tasks.echo.error).toMatch(/: Basic …$/);
  expect(tasks.large.error).toContain('Raise "max_size"');
  expect(tasks.saved.outputs).toEqual({ status_code: 201, id });
  expect([tasks.capped.status, tasks.cut.status, tasks.timed.status]).toEqual(['FAILED', 'FAILED', 'FAILED']);
  expect(tasks.silent.error).toContain('was silent for 100ms');
  expect(readdirSync(home.path('out'))).toEqual(['new.json', 'old.txt']);
  expect([home.read('out/new.json'), home.read('out/old.txt')]).toEqual([json, 'old']);
});

test('credentials stay with their server', async () => {
  const home = workflow('');
  const other = await webServer();
  const { url, requests } = await webServer({
    '/near': [302, { location: '/arrived' }],
    '/far': [307, { location: `${other.url}/arrived` }],
    '/loop': [302, { location: '/loop' }],
    '/made': [303, { location: '/result' }],
  });
  const secure = await webServer({ '/down': [302, { location: `${other.url}/down` }] }, certificate(home));
  home.define(`
    connections:
      api: {url: "${url}", headers: {X-Key: k}, auth: {user: me, password: pw}}
      private: {url: "${secure.url}", ca: ca.pem}
    tasks:
      near: {http: {connection: api, url: near}}
      far: {http: {connection: api, url: far, headers: {X-Own: k}}}
      far_body: {http: {connection: api, url: far, json: {password: pw}}}
      dropped: {http: {connection: api, url: near, json: {}}}
      made: {http: {connection: api, url: made, json: {}}}
      seen: {http: {connection: api, url: near, expect: 302}}
      loop: {http: {connection: api, url: loop}}
      elsewhere: {http: {connection: api, url: ${other.url}/direct}}
      trusted: {http: {connection: private}}
      untrusted: {http: ${secure.url}}
      down: {http: {connection: private, url: down}}`);
  const { tasks } = await home.run();
  expect(requests['/arrived'].headers).toMatchObject({ 'x-key': 'k', authorization: `Basic ${btoa('me:pw')}` });
  expect(Object.keys(other.requests)).toEqual(['/arrived']);
  expect(Object.keys(other.requests['/arrived'].headers).join()).not.toMatch(/x-|authorization/);
  expect(requests['/result']).toMatchObject({ method: 'GET', body: '' });
  expect(tasks.seen.outputs.status_code).toBe(302);
  expect(tasks.far_body.error).toContain('the body is not sent');
  expect(tasks.dropped.error).toContain('would drop what is posted');
  expect(tasks.loop.error).toContain('more than 10 times');
  expect(tasks.elsewhere.error).toContain('not on the server of the connection "api"');
  expect(tasks.trusted.status).toBe('SUCCEEDED');
  expect(tasks.untrusted.error).toContain('not trusted');
  expect(tasks.down.error).toContain('not encrypted');
});

test('a header in UTF-8 is read as such, in a redirect and in an output', async () => {
  const sent = (text) => Buffer.from(text).toString('latin1');
  const { url } = await webServer({
    '/old': [302, { location: sent('/café') }],
    '/caf%C3%A9': [200, { 'x-name': sent('Zoë'), 'x-latin': 'Zoë' }],
  });
  const home = workflow(
    `tasks: {get: {http: {url: "${url}/old", outputs: {name: "header:x-name", latin: "header:x-latin"}}}}`,
  );
  expect((await home.run()).tasks.get.outputs).toMatchObject({ name: 'Zoë', latin: 'Zoë' });
});
