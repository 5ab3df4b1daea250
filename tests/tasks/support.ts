import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';
import { onTestFinished, vi } from 'vitest';
import { dedent, project } from '../support/project.ts';

/** A project whose workflow `w` has the given keys. `run` adds the run's document to the result. */
export function workflow(yaml, files = {}) {
  const home = project({ 'millrace.yaml': '{}', ...files });
  const define = (text) => home.write('workflows/w.yaml', `workflow: w\n${dedent(text)}`);
  define(yaml);
  async function run(...args) {
    const result = await home.millrace('run', 'w', '--json', ...args);
    if (result.code === 2) throw new Error(result.output);
    return { ...result, ...result.json() };
  }
  return { ...home, define, run };
}

export const until = (holds) => vi.waitUntil(holds, { timeout: 20_000, interval: 25 });

/** Makes a certificate for 127.0.0.1, or these names, that is its own authority, as ca.pem in the project. */
export function certificate(home, subjects = 'IP:127.0.0.1') {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -days 2';
  const names = ['-subj', '/CN=test', '-addext', `subjectAltName=${subjects}`];
  execFileSync('openssl', [...request.split(' '), ...names], { cwd: home.root, stdio: 'ignore' });
  return { key: readFileSync(home.path('key.pem')), cert: readFileSync(home.path('ca.pem')) };
}

export async function mailServer(options = {}) {
  const mails = [];
  const logins = [];
  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 10,
    disabledCommands: options.cert ? [] : ['STARTTLS'],
    onAuth({ username, password }, { secure }, done) {
      logins.push({ username, password, secure });
      done(password === 'wrong' ? new Error('Bad login') : null, { user: username });
    },
    onRcptTo: ({ address }, _, done) => done(address.startsWith('gone@') ? new Error('No such user') : null),
    async onData(stream, { envelope, secure }, done) {
      mails.push({
        ...(await simpleParser(stream)),
        recipients: envelope.rcptTo.map(({ address }) => address),
        secure,
      });
      done();
    },
    ...options,
  }).on('error', () => undefined);
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => new Promise((closed) => server.close(closed)));
  return { mails, logins, address: `127.0.0.1:${server.server.address().port}` };
}

/** `routes` maps a path to a handler, or to `[status, headers, body]`. */
export async function webServer(routes = {}, tls = undefined) {
  const requests = {};
  async function handle(request, response) {
    const { method, url, headers } = request;
    const [path] = url.split('?');
    requests[path] = { method, url, headers, body: String(await buffer(request)) };
    const route = routes[path] ?? [200, {}, 'ok'];
    if (typeof route === 'function') route(response);
    else response.writeHead(route[0], route[1]).end(route[2]);
  }
  const server = tls ? createSecureServer(tls, handle) : createServer(handle);
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}` };
}
