import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { failureOf, tableOf } from '../support/stores.ts';

const waits = vi.hoisted(() => []);
vi.mock('node:timers/promises', async (original) => ({
  ...(await original()),
  setTimeout: async (delay) => void waits.push(delay),
}));

/** Reads from a service that first refuses so many requests, and names no wait. */
async function readAfter(refusals, status, options = {}) {
  waits.length = 0;
  let asked = 0;
  const server = createServer((_, response) => response.writeHead(asked++ < refusals ? status : 200).end('[{"id":1}]'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return tableOf({ url: `http://127.0.0.1:${server.address().port}`, options: { ...options, tables: { t: {} } } }, 't');
}

test('a page answered 429 with no wait named is asked for 8 more times, over more than a minute', async () => {
  expect((await readAfter(8, 429)).rows).toEqual([['1']]);
  expect(waits).toEqual([250, 500, 1000, 2000, 4000, 8000, 16_000, 32_000]);
});

test.each([
  [429, {}, 8],
  [429, { retries: 2 }, 2],
  [503, {}, 5],
])('%i with %j is given up after %i retries', async (status, options, retries) => {
  expect(await failureOf(readAfter(Infinity, status, options))).toContain(`answered ${status}`);
  expect(waits).toHaveLength(retries);
});
