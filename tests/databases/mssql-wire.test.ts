// The real driver, against just enough of the TDS protocol to log in, give text and misbehave.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test, vi } from 'vitest';
import { failureOf, runSql } from '../support/stores.ts';

const [BATCH, LOGIN, PRELOGIN] = [0x01, 0x10, 0x12];
const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const short = (number) => [number & 0xff, number >> 8];
const wide = (text) => Buffer.from(text, 'utf16le');

const DONE = bytes([0xfd], Buffer.alloc(12));
/** Its one option says that encryption is not supported. */
const NO_TLS = bytes([0x01, 0, 6, 0, 1, 0xff, 0x02]);
const LOGGED_IN = bytes([0xad, ...short(10), 1, 0x74, 0, 0, 4, 0, 16, 0, 0, 0], DONE);

function row(...texts) {
  const column = bytes(Buffer.alloc(6), [0xe7, ...short(8000), 0x09, 0x04, 0xd0, 0, 0x34, 0]);
  const values = texts.map((text) => (text === null ? short(0xffff) : bytes(short(text.length * 2), wide(text))));
  return bytes([0x81, ...short(texts.length)], ...texts.map(() => column), [0xd1], ...values, DONE);
}

/** `answer` is given each batch, and gives its reply, or null for none. */
async function tdsServer({ onTestFinished }, answer = () => undefined) {
  const [kinds, batches] = [[], []];
  const server = createServer((socket) => {
    let held = Buffer.alloc(0);
    const reply = (body) => body && socket.write(bytes([4, 1, ...short(body.length + 8).reverse(), 0, 0, 1, 0], body));
    socket.on('error', () => undefined);
    socket.on('data', async (chunk) => {
      held = bytes(held, chunk);
      if (held.length < 8 || held.length < held.readUInt16BE(2)) return;
      const packet = held;
      held = Buffer.alloc(0);
      kinds.push(packet[0]);
      if (packet[0] !== BATCH) return reply(packet[0] === PRELOGIN ? NO_TLS : LOGGED_IN);
      const sql = packet.toString('utf16le', 8 + packet.readUInt32LE(8));
      batches.push(sql);
      const given = sql.includes('@@SPID') ? row('51', 'db', 'today') : await answer(sql, socket);
      reply(given === undefined ? DONE : given);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { kinds, batches, url: `mssql://app:secret@127.0.0.1:${server.address().port}/shop` };
}

test('no password goes to a server that does not offer the TLS that was asked for', async (context) => {
  const { url, kinds } = await tdsServer(context);
  expect(await failureOf(runSql({ url: `${url}?tls=true` }, 'SELECT 1'))).toContain('it does not offer TLS');
  expect(kinds).not.toContain(LOGIN);
});

test('a line that is cut during a commit leaves its outcome open', async (context) => {
  const server = await tdsServer(context, (sql, socket) =>
    sql.endsWith('COMMIT') ? socket.destroy() && null : undefined,
  );
  expect(await failureOf(runSql(server, 'DELETE FROM t'))).toContain('the commit may have taken effect');
});

test.concurrent.for([
  ['sleeps', row('db', '1', 'sleeping', null), 'the server is not working on the request'],
  ['is gone', row('db', '1', null, null), 'the server no longer has the session'],
  ['cannot be asked about', null, 'a new connection gets no answer either'],
  ['waits for a lock', row('db', '1', 'running', 'LCK_M_X'), 'did not fail'],
  ['may not be seen', row('db', '0', null, null), 'did not fail'],
])('a silent session that %s', async ([, activity, said], context) => {
  let asked = 0;
  const { url, batches } = await tdsServer(context, (sql) => {
    if (sql.includes('dm_exec_requests')) return ++asked && activity;
    if (sql !== 'DELETE FROM t') return undefined;
    return said === 'did not fail' ? vi.waitUntil(() => asked > 2, { timeout: 30_000 }).then(() => DONE) : null;
  });
  expect(await failureOf(runSql({ url, options: { connect_timeout: '400ms' } }, 'DELETE FROM t'))).toContain(said);
  expect(batches.includes('KILL 51')).toBe(said.includes('not working'));
});
