// Against a stand-in that answers as NiFi's API does.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { runProcessor } from './support.ts';

async function listening(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

/** What its input port keeps, its output port offers. */
async function nifi() {
  const node = { kept: [], peers: [], isFull: false, garbles: false, onTaken() {} };
  let pending;
  node.port = await listening(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://nifi');
    const [call, body] = [
      `${request.method} ${pathname.replace(/^\/nifi-api\/(data-transfer\/)?/, '')}`,
      await buffer(request),
    ];
    const json = (status, answer, headers) => response.writeHead(status, headers).end(JSON.stringify(answer));
    const code = searchParams.get('responseCode');
    if (request.headers['x-nifi-site-to-site-protocol-version'] !== '1') json(400, {});
    else if (call === 'GET site-to-site')
      json(200, { controller: { inputPorts: [{ id: 'i', name: 'In' }], outputPorts: [{ id: 'o', name: 'Out' }] } });
    else if (call === 'GET site-to-site/peers') json(200, { peers: node.peers });
    else if (node.isFull) json(503, { responseCode: 202, message: "The port's destination is full" });
    else if (call.endsWith('/transactions')) json(201, {}, { location: `http://inner${pathname}/t` });
    else if (call === 'POST input-ports/i/transactions/t/flow-files') {
      pending = body;
      json(202, crc32(body) + Number(node.garbles));
    } else if (call === 'DELETE input-ports/i/transactions/t') {
      if (code === '12') node.kept.push(pending);
      json(200, { responseCode: code === '12' ? 13 : 15 });
    } else if (call === 'GET output-ports/o/transactions/t/flow-files')
      response.writeHead(node.kept[0] ? 202 : 200).end(node.kept[0]);
    else if (call === 'DELETE output-ports/o/transactions/t' && node.onTaken() !== false) {
      const isWhole = code === '12' && searchParams.get('checksum') === String(crc32(node.kept[0]));
      if (isWhole) node.kept.shift();
      json(isWhole ? 200 : 400, { responseCode: isWhole ? 12 : 19 });
    } else json(404, {});
  });
  node.urls = `http://127.0.0.1:${node.port}/nifi`;
  return node;
}

const ITEMS = [
  { content: Buffer.from([0, 255]), attributes: { filename: 'a', note: 'é' } },
  { content: '', attributes: { filename: 'b' } },
  { content: 'x'.repeat(600_000), attributes: { filename: 'c' } },
];

test('items cross with their attributes, through a proxy too, and come back', async () => {
  const { urls, kept } = await nifi();
  const logins = new Set();
  const proxy_port = await listening((request, response) => {
    logins.add(request.headers['proxy-authorization']);
    const { method, headers } = request;
    request.pipe(
      forward(request.url, { method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      ),
    );
  });
  const proxy = { proxy_host: '127.0.0.1', proxy_port, proxy_username: 'me', proxy_password: 'p@ss' };
  expect((await runProcessor({ remote_input_port: { urls, port: 'In', ...proxy } }, ITEMS)).success).toHaveLength(3);
  expect([...logins]).toEqual([`Basic ${btoa('me:p@ss')}`]);
  expect(kept[0].toString('latin1', 0, 21)).toBe('\0\0\0\x04\0\0\0\x08filename\0\0\0\x01a');
  const { success } = await runProcessor({ remote_output_port: { urls, port: 'Out' } });
  expect(success).toMatchObject(ITEMS.map(({ content, attributes }) => ({ text: String(content), attributes })));
  expect(kept).toEqual([]);
});

test('every node of a cluster is drained, and a full one is passed over', async () => {
  const [one, other] = [await nifi(), await nifi()];
  one.peers = [one, other].map(({ port }) => ({ hostname: '127.0.0.1', port, secure: false }));
  const send = () => runProcessor({ remote_input_port: { urls: one.urls, port: 'In' } }, ['x']);
  await send();
  one.isFull = true;
  await send();
  one.isFull = false;
  expect([one.kept.length, other.kept.length]).toEqual([1, 1]);
  expect((await runProcessor({ remote_output_port: { urls: one.urls, port: 'o' } })).success).toHaveLength(2);
});

test('items fail with the cause, or under --watch wait', async () => {
  const node = await nifi();
  const send = (port, options) => runProcessor({ remote_input_port: { urls: node.urls, port } }, ['x'], options);
  const errorOf = async (port) => (await send(port)).failure[0].attributes['error.message'];
  expect(await errorOf('Inn')).toContain('Did you mean "In"?');
  node.garbles = true;
  expect(await errorOf('In')).toContain('other bytes');
  node.isFull = true;
  const waited = await send('In', { watch: ({ log }) => eventually(() => log.join().includes('destination is full')) });
  expect([waited.document.queued, node.kept]).toEqual([1, []]);
});

test('NiFi is told to let go only of what is on disk', async () => {
  const node = await nifi();
  await runProcessor({ remote_input_port: { urls: node.urls, port: 'In' } }, ITEMS);
  const folder = project({
    'flow.yaml': `
      flow: pull
      processors:
        get: {remote_output_port: {urls: "${node.urls}", port: Out}, routes: {success: save}}
        save: {put_file: {directory: out}, routes: {success: end}}`,
  });
  const run = folder.start(['run', 'flow.yaml']);
  node.onTaken = () => !run.child.kill('SIGKILL');
  await run.ended;
  node.onTaken = () => {};
  expect([(await folder.millrace('run', 'flow.yaml')).code, node.kept]).toEqual([0, []]);
  expect(readFileSync(folder.path('out/c'))).toHaveLength(600_000);
});
