import { expect, test } from 'vitest';
import { dial, parsePostgresUrl } from '../../src/store/postgres/dial.ts';

/** The `sslmode` of each try at a server that refuses the first with this message. Nothing is connected to. */
async function modesTried(url, refusal) {
  const modes = [];
  await dial(parsePostgresUrl(url, 'It'), async ({ searchParams }) => {
    if (modes.push(searchParams.get('sslmode')) === 1) throw new Error(refusal);
  }).catch(() => undefined);
  return modes;
}

const NO_TLS = 'The server does not support SSL connections';

test.each([
  ['postgres://db.example.com/shop', NO_TLS, ['verify-full', 'disable']],
  ['postgres://db.example.com/shop', 'self-signed certificate', ['verify-full']],
  ['postgres://db.example.com/shop?sslmode=require', NO_TLS, ['verify-full']],
  ['postgres://db.example.com/shop?sslmode=disable', NO_TLS, ['disable']],
  ['postgres://[::1]/shop', NO_TLS, [null]],
  ['postgres://me@/shop?host=/run/postgresql', NO_TLS, [null]],
])('%s, refused with "%s", is tried as %j', async (url, refusal, modes) => {
  expect(await modesTried(url, refusal)).toEqual(modes);
});
