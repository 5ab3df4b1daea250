// SSL contexts and OAuth tokens, on HTTP and outgoing mail.
import { execFileSync } from 'node:child_process';
import { createHash, X509Certificate } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runFlow, runProcessor } from '../flow/support.ts';
import { freePort } from '../support/postgres-server.ts';
import { project } from '../support/project.ts';
import { certificate, mailServer, webServer } from '../tasks/support.ts';
import { errorOf } from './record-support.ts';

/** A JKS trust store of one certificate. */
function jks(pem, password) {
  const { raw } = new X509Certificate(pem);
  const head = Buffer.from(
    `feedfeed${'00000002'}00000001${'00000002'}000161${'0'.repeat(16)}0005582e353039${raw.length.toString(16).padStart(8, '0')}`,
    'hex',
  );
  const seal = createHash('sha1').update(Buffer.from(password, 'utf16le').swap16()).update('Mighty Aphrodite');
  return Buffer.concat([head, raw, seal.update(head).update(raw).digest()]);
}

test.each([
  ['PKCS #12', []],
  ['PKCS #12 as Java 8 wrote it', ['-legacy']],
])('a listener and a client prove themselves with %s and JKS', async (_, flags) => {
  const [folder, port] = [project(), await freePort()];
  writeFileSync(folder.path('trust.jks'), jks(certificate(folder).cert, 'trust'));
  const exporting = 'pkcs12 -export -in ca.pem -inkey key.pem -out own.p12 -passout pass:own'.split(' ');
  execFileSync('openssl', [...exporting, ...flags], { cwd: folder.root });
  const trust = 'truststore_filename: trust.jks, truststore_password: trust';
  const call = (service) =>
    `{invoke_http: {http_method: POST, http_url: "https://127.0.0.1:${port}/in"${service}}, routes: {Original: end, Response: end, Failure: end}}`;
  const flow = `
    flow: tls
    services:
      both: {standard_ssl_context_service: {keystore_filename: own.p12, keystore_password: own, ${trust}}}
      trusting: {standard_ssl_context_service: {${trust}}}
    processors:
      listen: {listen_http: {listening_port: ${port}, base_path: in, ssl_context_service: both}, routes: {success: end}}
      known: ${call(', ssl_context_service: both')}
      nameless: ${call(', ssl_context_service: trusting')}
      wary: ${call('')}`;
  const { ended } = await runFlow(flow, {
    folder,
    feed: { known: ['a'], nameless: ['b'], wary: ['c'] },
    watch: ({ ended: sofar }) => expect.poll(() => Object.keys(sofar), { timeout: 30_000 }).toHaveLength(5),
  });
  expect(ended).toMatchObject({ 'listen.success': [{ text: 'a' }], 'nameless.Failure': [{}], 'wary.Failure': [{}] });
  await expect(runFlow(flow.replace('password: own', 'password: wrong'), { folder, watch() {} })).rejects.toThrow(
    /own.p12 cannot be used.*"keystore_password"/,
  );
});

async function authority(more = {}) {
  let given = 0;
  const token = (response) =>
    response.end(JSON.stringify({ access_token: `t${++given}`, refresh_token: `r${given}`, expires_in: 600 }));
  const server = await webServer({
    '/token': token,
    '/no': [400, {}, '{"error":"invalid_client","echo":"s3cret"}'],
    ...more,
  });
  const services = (options, path = '/token') => ({
    login: {
      standard_oauth2_access_token_provider: {
        authorization_server_url: server.url + path,
        client_id: 'app',
        client_secret: 's3cret',
        ...options,
      },
    },
  });
  return { ...server, services };
}

test('invoke_http keeps its token until it is refused', async () => {
  const seen = [];
  const { url, requests, services } = await authority({
    '/api': (response) => response.writeHead(seen.push(response.req.headers.authorization) === 2 ? 401 : 200).end(),
  });
  const call = { invoke_http: { http_url: `${url}/api`, request_oauth2_access_token_provider: 'login' } };
  const grant = { grant_type: 'refresh_token', refresh_token: 'r0' };
  expect((await runProcessor(call, ['a', 'b', 'c'], { services: services(grant) })).Original).toHaveLength(3);
  expect(seen).toEqual(['Bearer t1', 'Bearer t1', 'Bearer t2', 'Bearer t2']);
  expect(requests['/token'].body).toBe('grant_type=refresh_token&client_id=app&client_secret=s3cret&refresh_token=r1');
  const refused = errorOf((await runProcessor(call, ['a'], { services: services(grant, '/no') })).Failure);
  expect(refused).toContain('400 invalid_client');
  expect(refused).not.toContain('s3cret');
});

test('put_email logs in with a token', async () => {
  const logins = [];
  const onAuth = ({ username, accessToken }, _, done) => done(null, { user: logins.push([username, accessToken]) });
  const [smtp_hostname, smtp_port] = (await mailServer({ authMethods: ['XOAUTH2'], onAuth })).address.split(':');
  const mail = {
    smtp_hostname,
    smtp_port,
    smtp_username: 'me',
    to: 'a@example.com',
    oauth2_access_token_provider: 'login',
  };
  const services = (await authority()).services({ grant_type: 'client_credentials' });
  expect((await runProcessor({ put_email: mail }, ['a'], { services })).success).toHaveLength(1);
  expect(logins).toEqual([['me', 't1']]);
});
