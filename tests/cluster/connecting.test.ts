import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createSecureServer } from 'node:http2';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../support/postgres-server.ts';
import { clustered } from './support.ts';

const WORKFLOW = { 'wf.yaml': 'workflow: wf\ntasks: {a: {command: echo done}}' };

/** Temporal's worker takes no certificate that is its own authority. */
function certificate(folder) {
  const make = (options) =>
    execFileSync(
      'openssl',
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 ${options}`.split(' '),
      {
        cwd: folder.root,
        stdio: 'ignore',
      },
    );
  make('-subj /CN=authority -keyout ca.key -out ca.pem');
  make(
    '-subj /CN=localhost -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:false',
  );
  return { key: folder.read('key.pem'), cert: folder.read('cert.pem') };
}

/** Stands before Temporal as a hosted service does: TLS, and only for the right key. */
async function gateway(folder, key) {
  const upstream = connect(`http://${folder.variables.MILLRACE_TEMPORAL}`);
  const server = createSecureServer(certificate(folder)).on('stream', (stream, headers) => {
    stream.on('error', () => undefined);
    if (headers.authorization !== `Bearer ${key}`) {
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': 16, 'grpc-message': 'Wrong%20key' };
      return stream.respond(refusal, { endStream: true });
    }
    const passed = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => undefined);
    let trailers = {};
    stream.on('close', () => passed.close()).pipe(passed);
    passed.on('trailers', (given) => (trailers = given));
    passed.on('response', (answer) => {
      if (stream.destroyed) return;
      const isWhole = 'grpc-status' in answer;
      stream.respond(answer, { endStream: isWhole, waitForTrailers: !isWhole });
      if (!isWhole) passed.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    upstream.destroy();
    server.close();
  });
  return `localhost:${server.address().port}`;
}

test('Temporal is reached over TLS with an API key, and its certificate is verified', async () => {
  const folder = clustered(WORKFLOW);
  Object.assign(folder.variables, {
    MILLRACE_TEMPORAL: await gateway(folder, 'right-key'),
    TEMPORAL_API_KEY: 'right-key',
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: folder.path('ca.pem'),
  });
  await folder.worker('one');
  const [good, wrongKey, unknownAuthority] = await Promise.all(
    [{}, { TEMPORAL_API_KEY: 'other-key' }, { TEMPORAL_TLS_SERVER_CA_CERT_PATH: undefined }].map(
      (env) => folder.start(['run', 'wf'], env).ended,
    ),
  );
  expect(good.code).toBe(0);
  expect(wrongKey).toMatchObject({ code: 1, stderr: expect.stringMatching(/Wrong key.*TEMPORAL_API_KEY/) });
  expect(unknownAuthority).toMatchObject({ code: 1, stderr: expect.stringMatching(/certificate/) });
  expect(wrongKey.output).not.toContain('other-key');
  expect((await folder.millrace('runs', '--json')).json()).toHaveLength(1);
});

test('a cluster that is half set up is refused with its cause, and nothing is recorded', async () => {
  const folder = clustered(WORKFLOW);
  const cases = [
    [['run', 'wf'], { MILLRACE_STORE: undefined }, /MILLRACE_STORE is not/],
    [['worker'], { MILLRACE_TEMPORAL: undefined }, /MILLRACE_TEMPORAL is not set/],
    [['worker', '--label', 'a b'], {}, /"a b" cannot be a label/],
    [['run', 'wf'], { MILLRACE_TEMPORAL: `127.0.0.1:${await freePort()}` }, /Temporal at .* ECONNREFUSED/],
    [['run', 'wf'], { TEMPORAL_NAMESPACE: 'missing' }, /Namespace missing is not found/],
    [['worker'], { TEMPORAL_NAMESPACE: 'missing' }, /Namespace missing is not found/],
  ];
  const results = await Promise.all(cases.map(([args, env]) => folder.start(args, env).ended));
  for (const [index, { stderr }] of results.entries()) expect(stderr).toMatch(cases[index][2]);
  expect((await folder.millrace('runs', '--json')).json()).toEqual([]);
});
