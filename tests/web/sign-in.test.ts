import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished } from 'vitest';
import { browserTest, openApp } from '../support/browser.ts';
import { serve } from '../support/server.ts';

/** A provider that signs in whoever `claims` says, with no questions. */
async function provider(claims, profile) {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  let nonce;
  const server = createServer((request, reply) => {
    const { pathname, searchParams: asked } = new URL(request.url, issuer);
    const json = (body) => reply.setHeader('content-type', 'application/json').end(JSON.stringify(body));
    if (pathname === '/keys') return json({ keys: [publicKey.export({ format: 'jwk' })] });
    if (pathname === '/user') return json({ sub: claims.sub, ...profile });
    if (pathname === '/authorize') {
      nonce = asked.get('nonce');
      return reply
        .writeHead(302, { location: `${asked.get('redirect_uri')}?code=c&state=${asked.get('state')}` })
        .end();
    }
    if (pathname !== '/token') {
      return json({
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        userinfo_endpoint: `${issuer}/user`,
        jwks_uri: `${issuer}/keys`,
      });
    }
    // It names no way to log in, so it takes only the standard one.
    if (!request.headers.authorization?.startsWith('Basic ')) return reply.writeHead(401).end();
    const now = Math.floor(Date.now() / 1000);
    const parts = [{ alg: 'RS256' }, { iss: issuer, aud: 'millrace', iat: now, exp: now + 60, nonce, ...claims }];
    const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
    json({
      access_token: 'a',
      token_type: 'bearer',
      id_token: `${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`,
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  return issuer;
}

browserTest('the printed link, a password and a provider each sign in', async () => {
  const claims = { sub: '1', email: 'ops@example.com', email_verified: false };
  const profile = {};
  const oidc = `{issuer: "${await provider(claims, profile)}", client_id: millrace, client_secret: "{secret:OIDC}", admin: ops@example.com, operator: data}`;
  const server = await serve({ 'millrace.yaml': `server: {oidc: ${oidc}}`, '.env': 'OIDC=client-secret' });
  await server.call('PUT', 'users/reader', { role: 'viewer', password: 'a long password' });
  const page = await openApp(server);
  const signOut = () => page.getByRole('button', { name: 'Sign out' }).click();
  await signOut();
  await page.getByLabel('Name').fill('reader');
  await page.getByLabel('Password').fill('a long password');
  await page.keyboard.press('Enter');
  await page.getByRole('link', { name: 'reader' }).waitFor();
  await signOut();

  await page.getByRole('link', { name: 'Sign in with your organisation' }).click();
  await page.getByText('has no role here').waitFor();
  Object.assign(claims, { groups: ['data'], preferred_username: 'ops' });
  await page.goto(`${server.url}/api/v1/oidc/begin`);
  await page.getByRole('link', { name: 'ops' }).waitFor();
  expect((await server.get('users')).users).toContainEqual({ name: 'ops', role: 'operator', signsInWith: 'oidc' });

  Object.assign(profile, { email: 'ops@example.com', email_verified: true });
  await page.goto(`${server.url}/api/v1/oidc/begin`);
  expect((await server.get('users')).users).toContainEqual(
    expect.objectContaining({ role: 'admin', signsInWith: 'oidc' }),
  );
});
