// OAuth 2's client credentials grant (RFC 6749, section 4.4).

import { Failure } from '../../common/failure.ts';
import type { HttpRequest } from '../http/client.ts';
import { steadyNow } from '../local/clocks.ts';
import type { RestOptions } from './options.ts';

type Grant = Partial<NonNullable<RestOptions['oauth']>>;

/** A token is given up once this much of its life has passed. */
const SAFE_SHARE = 0.9;

export function tokenRequest(grant: Grant): HttpRequest {
  const { client_id = '', client_secret = '', scope, credentials_in } = grant;
  const form = new URLSearchParams({
    grant_type: 'client_credentials',
    ...(scope && { scope: scope.join(' ') }),
    ...(credentials_in === 'body' && { client_id, ...(client_secret && { client_secret }) }),
    ...grant.parameters,
  });
  const login = Buffer.from([client_id, client_secret].map(encodeURIComponent).join(':')).toString('base64');
  return {
    method: 'POST',
    url: '',
    headers: {
      'content-type': 'application/x-www-form-urlencoded',
      ...(credentials_in === 'header' && { authorization: `Basic ${login}` }),
    },
    body: Buffer.from(form.toString()),
    followRedirects: false,
  };
}

export function tokenIn(body: Buffer, url: string): { value: string; expires: number; refresh?: string } {
  let reply: { access_token?: unknown; expires_in?: unknown; refresh_token?: string } | undefined;
  try {
    reply = JSON.parse(body.toString());
  } catch {
    // The parser's message would quote the reply, which may hold a token.
  }
  if (typeof reply?.access_token !== 'string') {
    throw new Failure(`The reply of ${url} has no "access_token".`, 'Check "token_url".');
  }
  const seconds = Number(reply.expires_in) || Number.POSITIVE_INFINITY;
  return {
    value: reply.access_token,
    expires: steadyNow() + seconds * 1000 * SAFE_SHARE,
    refresh: reply.refresh_token,
  };
}
