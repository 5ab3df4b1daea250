// Who may speak to a listener.
import { createHash, timingSafeEqual } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { resolve } from 'node:path';
import { Failure, messageOf } from '../../common/failure.ts';
import type { Tls } from '../services/ssl-context.ts';
import type { ListenerOptions } from './listener-options.ts';

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

function withLogin({ token, username, password }: ListenerOptions, handle: RequestListener): RequestListener {
  if (token === '' || password === '') throw new Failure('Its token or password is empty.', 'Give it a value.');
  const logins = new Map<string, Buffer>();
  if (token !== undefined) logins.set('bearer', digest(token));
  if (username !== undefined) logins.set('basic', digest(Buffer.from(`${username}:${password}`).toString('base64')));
  if (logins.size === 0) return handle;
  return (request, response) => {
    const [, scheme = '', given = ''] = /^(\w+) +(.*)$/.exec(request.headers.authorization ?? '') ?? [];
    const known = logins.get(scheme.toLowerCase());
    if (!known || !timingSafeEqual(known, digest(given))) {
      const challenge = logins.has('basic') ? 'Basic realm="Millrace"' : 'Bearer';
      return void response.writeHead(401, { 'www-authenticate': challenge }).end('Unauthorized\n');
    }
    // Headers become attributes, which are stored.
    request.rawHeaders = request.rawHeaders.filter((_, at, all) => !/^authorization$/i.test(all[at - (at % 2)] ?? ''));
    handle(request, response);
  };
}

export function guardedServer(
  options: ListenerOptions,
  tls: Tls | undefined,
  root: string,
  handle: RequestListener,
): Server {
  const { certificate, private_key = certificate, client_ca, client_authentication: asked } = options;
  const guarded = withLogin(options, handle);
  const hasAuthorities = Boolean(tls?.ca ?? client_ca);
  if (asked === 'REQUIRED' && !hasAuthorities)
    throw new Failure("It has no authorities to check clients' certificates.", 'Set "client_ca", or a trust store.');
  if (tls && !tls.key) throw new Failure('Its SSL context has no certificate.', 'Set "keystore_filename" there.');
  if (certificate === undefined && !tls) return createServer(guarded);
  try {
    const [cert, key, ca] = [certificate, private_key, client_ca].map((path) =>
      path === undefined ? undefined : readFileSync(resolve(root, path)),
    );
    const clients = { requestCert: hasAuthorities && asked !== 'NONE', rejectUnauthorized: asked !== 'WANT' };
    return createSecureServer({ cert, key, ca, ...tls, ...clients }, guarded);
  } catch (error) {
    throw new Failure(
      `Its certificate cannot be used: ${messageOf(error)}.`,
      '"certificate", "private_key" and "client_ca" name PEM files.',
    );
  }
}
