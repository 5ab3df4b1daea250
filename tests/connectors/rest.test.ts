import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { project } from '../support/project.ts';
import { failureOf, replicate, store, tableOf } from '../support/stores.ts';

/** `answer` gives JSON, or `[status, headers, body]` under `raw`. */
async function api(answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const url = new URL(incoming.url, 'http://mock');
    const body = Buffer.concat(await incoming.toArray()).toString();
    const request = {
      url: incoming.url,
      path: url.pathname,
      query: Object.fromEntries(url.searchParams),
      headers: incoming.headers,
      body,
    };
    const given = answer(request, requests.push(request));
    if (given === 'drop') return incoming.socket.destroy();
    const [status, headers, content] = given.raw ?? [200, {}, given];
    response.writeHead(status, headers).end(typeof content === 'string' ? content : JSON.stringify(content));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const read = (table = {}, options = {}, since = undefined, context = {}) =>
    tableOf({ url: `${url}/v1`, options: { ...options, tables: { t: table } } }, 't', since, context);
  return { url, requests, read, ids: async (...args) => (await read(...args)).rows.map(([id]) => Number(id)) };
}

const ALL = [1, 2, 3, 4, 5];
const from = (start, size = 2) => ALL.slice(Number(start), Number(start) + size).map((id) => ({ id }));
const beyond = (start) => (Number(start) + 2 < ALL.length ? Number(start) + 2 : null);

describe('paging', () => {
  test.each([
    [
      'a Link header',
      undefined,
      ({ at = 0 }) => ({
        raw: [
          200,
          { link: `<?at=0>; rel="first"${beyond(at) ? `, </v1/t?at=${beyond(at)}>; rel="next"` : ''}` },
          from(at),
        ],
      }),
    ],
    [
      'a usual link',
      undefined,
      ({ at = 0 }) => ({ '@odata.nextLink': beyond(at) && `?at=${beyond(at)}`, value: from(at) }),
    ],
    [
      'a named link',
      { type: 'link', next: 'nav.0.to' },
      ({ at = 0 }) => ({ rows: from(at), nav: [{ to: beyond(at) && `t?at=${beyond(at)}` }] }),
    ],
    ['page numbers', 'page', ({ page }) => from((page - 1) * 2)],
    [
      'page numbers with a count',
      { type: 'page', parameter: 'p', start: 0, total_pages: 'n' },
      ({ p }) => ({ n: 3, rows: p < 3 ? from(p * 2) : [{ id: 9 }] }),
    ],
    ['page numbers that repeat the last page', 'page', ({ page }) => from(Math.min(page - 1, 2) * 2)],
    ['offsets whose size the server caps', { type: 'offset', size: 100 }, ({ offset }) => ({ data: from(offset) })],
    [
      'offsets with a total',
      { type: 'offset', total: 'meta.n' },
      ({ offset }) => ({ data: offset < 5 ? from(offset) : [{ id: 9 }], meta: { n: 5 } }),
    ],
    [
      'tokens',
      { type: 'token', parameter: 'c', next: 'meta.next' },
      ({ c = 0 }) => ({ data: from(c), meta: { next: beyond(c) ?? '' } }),
    ],
    [
      'tokens in a header',
      { type: 'token', parameter: 'c', header: 'X-Next' },
      ({ c = 0 }) => ({ raw: [200, beyond(c) ? { 'x-next': beyond(c) } : {}, from(c)] }),
    ],
    ['the last id', { type: 'token', parameter: 'after', last: 'id' }, (query) => from(query.after ?? 0)],
    [
      'tokens with an empty page on the way',
      { type: 'token', parameter: 'c', next: 'n' },
      ({ c }) => (c === 'gap' ? { data: [], n: 'end' } : c ? { data: from(2, 3) } : { data: from(0), n: 'gap' }),
    ],
  ])('gets every row once by %s', async (_, paging, answer) => {
    const server = await api(({ query }) => answer(query));
    expect(await server.ids({ paging, ...(paging?.next === 'nav.0.to' && { records: 'rows' }) })).toEqual(ALL);
  });

  test('follows a link as it is given, without adding the parameters again', async () => {
    const server = await api((_, count) => ({ results: from(count - 1, 1), next: count === 1 ? '?page=2&a=1' : null }));
    await server.read({ query: { a: 1, b: ['x y', '&'] } });
    expect(server.requests.map(({ url }) => url)).toEqual(['/v1/t?a=1&b=x%20y&b=%26', '/v1/t?page=2&a=1']);
  });

  test('stops on has_more: false although later offsets are never empty, and on a repeated token', async () => {
    const endless = await api(({ query }) => ({
      data: [{ id: Number(query.offset) + 1 }],
      has_more: query.offset < 4,
    }));
    expect(await endless.ids({ paging: 'offset' })).toEqual(ALL);
    const stuck = await api((_, count) => ({ data: [{ id: count }], next: 'same' }));
    expect(await stuck.ids({ paging: { type: 'token', parameter: 'c', next: 'next' } })).toEqual([1, 2]);
  });

  test.each([
    [undefined, { has_more: true }, 'there is more after 2 rows'],
    [undefined, { meta: { next_cursor: 'abc' } }, '"meta.next_cursor"'],
    [undefined, { total: 5 }, '"total"'],
    ['page', {}, '"page" seems to have no effect'],
    [{ type: 'token', parameter: 'c', next: 'nxt' }, { next_token: 'abc' }, 'nothing at "nxt"'],
    [{ type: 'offset', has_more: 'mor' }, {}, 'nothing at "mor"'],
  ])('fails rather than give only the first page, with paging %j and %j', async (paging, rest, message) => {
    const server = await api(() => ({ data: from(0), ...rest }));
    expect(await failureOf(server.read({ paging }))).toContain(message);
    expect(await server.ids({ paging: 'none' })).toEqual([1, 2]);
  });

  test('pages in the body of a POST, with every digit of the token and the values', async () => {
    const first = '{"items": [{"id": 9007199254740993}], "next": 7088992364139642881}';
    const server = await api((_, count) => ({ raw: [200, {}, count === 1 ? first : '{"items": [{"id": 0.10}]}'] }));
    const paging = { type: 'token', parameter: 'page.after', next: 'next', in: 'body' };
    expect((await server.read({ body: { page: { size: 1 } }, paging })).rows).toEqual([['9007199254740993'], ['0.10']]);
    expect(server.requests[1].body).toBe('{"page":{"size":1,"after":"7088992364139642881"}}');
  });

  test('keeps the later of a row that comes on two pages', async () => {
    const pages = [
      [
        { id: 1, v: 'a' },
        { id: 2, v: 'old' },
      ],
      [{ id: 2, v: 'new' }],
      [],
    ];
    const server = await api(({ query }) => pages[query.page - 1]);
    expect((await server.read({ paging: 'page', key: 'id' })).rows.sort()).toEqual([
      ['1', 'a'],
      ['2', 'new'],
    ]);
  });

  test('takes a wrapper with an empty list for no rows, whatever the list is called', async () => {
    const server = await api(() => ({ invoices: [], next: null }));
    expect(await server.ids({ cursor: { column: 'at', parameter: 'since' } })).toEqual([]);
  });

  test('takes no error text for a row, nor a page that is cut short for the last', async () => {
    for (const second of ['{"error": "busy"}', '{"data": [{"id": 3}', '<html>', '']) {
      const server = await api((_, count) => (count === 1 ? { data: from(0) } : { raw: [200, {}, second] }));
      expect(await failureOf(server.read({ paging: 'page' }))).toMatch(/^Page 2 of http/);
    }
  });
});

describe('faults', () => {
  test('waits as long as Retry-After says, asks for the same page again and keeps the earlier ones', async () => {
    const times = [];
    const server = await api(({ query }, count) => {
      times.push(performance.now());
      return count === 2 ? { raw: [429, { 'retry-after': '1' }, ''] } : from(query.offset);
    });
    expect(await server.ids({ paging: 'offset' }, { retries: 0 })).toEqual(ALL);
    expect(server.requests.map(({ query }) => query.offset)).toEqual(['0', '2', '2', '4', '5']);
    expect(times[2] - times[1]).toBeGreaterThan(990);
  });

  test("counts a date from the server's clock, refuses too long a wait, and can be stopped in one", async () => {
    const headers = { date: 'Mon, 01 Jan 2001 00:00:00 GMT', 'retry-after': 'Mon, 01 Jan 2001 02:00:00 GMT' };
    const server = await api(() => ({ raw: [503, headers, ''] }));
    expect(await failureOf(server.read())).toMatch(/wait of 2h.*"max_wait"/);
    const stop = new AbortController();
    const context = { signal: stop.signal, log: () => stop.abort(new Error('Stopped.')) };
    expect(await failureOf(server.read({}, { max_wait: '3h' }, undefined, context))).toBe('Stopped.');
  });

  test.each([
    ['978314400', 'x-ratelimit'],
    ['7200', 'ratelimit'],
    ['978314400', 'x-rate-limit'],
  ])('takes a spent rate limit that resets at %s for a wait (%s)', async (reset, name) => {
    const headers = { date: 'Mon, 01 Jan 2001 00:00:00 GMT', [`${name}-remaining`]: '0', [`${name}-reset`]: reset };
    expect(await failureOf((await api(() => ({ raw: [403, headers, ''] }))).read())).toMatch(/wait of 2h/);
  });

  test('asks again at no cost when a kept connection turns out to be closed', async () => {
    const server = await api(({ query }, count) => (count === 2 ? 'drop' : from(query.offset)));
    expect(await server.ids({ paging: 'offset' }, { retries: 0 })).toEqual(ALL);
  });

  test('tries again after a dropped connection or a 502, but not after a 404', async () => {
    const server = await api(
      (_, count) => [undefined, 'drop', { raw: [502, {}, ''] }, from(0), { raw: [404, {}, 'No such thing'] }][count],
    );
    expect(await server.ids()).toEqual([1, 2]);
    expect(await failureOf(server.read())).toMatch(/\/v1\/t answered 404 Not Found: No such thing/);
  });
});

describe('credentials', () => {
  test.each(['link', 'redirect'])('do not follow a %s to another server', async (way) => {
    const other = await api(() => from(2, 3));
    const home = await api((_, count) => {
      if (count > 1) return { raw: [302, { location: `${other.url}/rest` }, ''] };
      return { raw: [200, { link: `<${way === 'link' ? other.url : ''}/rest>; rel=next` }, from(0)] };
    });
    const options = { auth: { bearer: 'hush-1' }, headers: { 'X-Key': 'hush-2' } };
    expect((await tableOf({ url: `${home.url}/t?key=hush-3`, options })).rows.flat().map(Number)).toEqual(ALL);
    expect(JSON.stringify(home.requests[0]).match(/hush-\d/g)).toEqual(
      expect.arrayContaining(['hush-1', 'hush-2', 'hush-3']),
    );
    expect(JSON.stringify(other.requests)).not.toContain('hush');
  });

  test('come from OAuth, are renewed when they lapse, and are not repeated in a message', async () => {
    const issuer = await api((_, count) => ({ access_token: `token-${count}`, expires_in: 3600 }));
    const server = await api(({ query, headers: { authorization } }) => {
      const isValid = authorization === `Bearer token-${query.offset < 2 ? 1 : 2}`;
      return isValid ? from(query.offset) : { raw: [401, {}, `${authorization} is not valid`] };
    });
    const oauth = { token_url: `${issuer.url}/token`, client_id: 'me', client_secret: 'a:b', scope: ['read', 'list'] };
    expect(await server.ids({ paging: 'offset' }, { oauth, headers: { 'X-Key': 'k' } })).toEqual(ALL);
    expect(
      issuer.requests.map(({ body, headers }) => [body, atob(headers.authorization.slice(6)), headers['x-key']]),
    ).toEqual(Array(2).fill(['grant_type=client_credentials&scope=read+list', 'me:a%3Ab', undefined]));
    expect(await failureOf(server.read({ paging: 'offset' }, { oauth }))).toMatch(
      /401 Unauthorized: Bearer … is not valid/,
    );
  });
});

test.each([
  [undefined, {}, undefined],
  [undefined, { start: '2020-01-01' }, '2020-01-01'],
  ['2024-01-31 13:28:27.031153+00', {}, '2024-01-31T13:28:27.031153Z'],
  ['2024-01-31 13:28:27.9+01', { format: 'unix' }, '1706704107'],
  ['2024-01-31 13:28:27', { format: 'date' }, '2024-01-31'],
  ['9007199254740993', {}, '9007199254740993'],
])('sends the cursor %s with %j as %s', async (value, more, sent) => {
  const server = await api(() => from(0));
  await server.read({ cursor: { column: 'at', parameter: 'since', ...more } }, {}, value && { column: 'at', value });
  expect(server.requests[0].query.since).toBe(sent);
});

test('replicates from a workflow with a secret token, and copies and queries a bare URL', async () => {
  const server = await api(({ headers, path }) =>
    path === '/open.json' || headers.authorization === 'Bearer s3cret-token'
      ? from(0)
      : { raw: [401, {}, headers.authorization] },
  );
  const folder = project({
    '.env': 'TOKEN=s3cret-token',
    'sync.yaml': `
      workflow: sync
      connections:
        crm: {url: "${server.url}", auth: {bearer: "{secret:TOKEN}"}, tables: {people: {key: id}}}
      tasks:
        load: {replicate: {from: crm, to: "file:out/", query: "REPLICATE people SELECT id FROM people WHERE id > 0"}}`,
  });
  const run = await folder.millrace('run', 'sync.yaml');
  expect(run.code, run.output).toBe(0);
  expect((await folder.millrace('copy', `${server.url}/open.json`, 'out/')).code).toBe(0);
  expect([folder.read('out/people.csv').replaceAll('"', ''), folder.read('out/open.csv')]).toEqual([
    'id\n1\n2\n',
    'id\n1\n2\n',
  ]);
  expect(
    (await folder.millrace('query', `${server.url}/open.json`, 'SELECT count(*) AS n FROM open', '--json')).json(),
  ).toEqual([{ n: 2 }]);
  const refused = await folder.start(['run', 'sync.yaml'], { env: { TOKEN: 'wrong-token' } }).ended;
  expect([refused.code, refused.output.includes('401'), refused.output.includes('wrong-token')]).toEqual([
    1,
    true,
    false,
  ]);
});

test('an incremental load asks only for what has changed, and a failed fetch moves no position', async () => {
  const people = new Map([1, 2, 3].map((id) => [id, { id, name: `p${id}`, at: `2024-01-0${id}T00:00:00Z` }]));
  let isBroken = false;
  const server = await api(({ query: { since = '', page = 1 } }) => {
    const changed = [...people.values()].filter(({ at }) => since === '' || Date.parse(at) >= Date.parse(since));
    return isBroken && page > 1 ? { raw: [403, {}, 'no'] } : changed.toReversed().slice(2 * page - 2, 2 * page);
  });
  const table = { key: 'id', cursor: { column: 'at', parameter: 'since' }, paging: 'page' };
  const [source, target] = [{ url: server.url, options: { tables: { people: table } } }, await store('sqlite')];
  const run = () => replicate(source, target, { tables: { people: { mode: 'incremental' } } });
  expect([(await run()).rowsWritten, (await run()).rowsWritten]).toEqual([3, 0]);
  expect(server.requests.at(-1).query.since).toBe('2024-01-02T23:55:00Z');

  for (const id of [1, 4, 5]) people.set(id, { id, name: `new${id}`, at: `2024-02-0${id}T00:00:00Z`, tier: id });
  isBroken = true;
  expect(await failureOf(run())).toContain('403');
  isBroken = false;
  await run();
  expect((await target.rows('SELECT name, tier FROM people ORDER BY id')).join(' ')).toBe(
    'new1,1 p2, p3, new4,4 new5,5',
  );
});

test('is asked for a whole value of a text cursor, and a later one that sorts before it arrives', async () => {
  const events = [{ id: 'evt_9' }];
  const server = await api(() => events);
  const source = {
    url: server.url,
    options: { tables: { t: { key: 'id', cursor: { column: 'id', parameter: 'after' } } } },
  };
  const target = await store('duckdb');
  const run = () => replicate(source, target, { tables: { t: { mode: 'append' } } });
  await run();
  events.push({ id: 'evt_10' });
  expect([(await run()).rowsWritten, server.requests.at(-1).query.after]).toEqual([1, 'evt_9']);
});
