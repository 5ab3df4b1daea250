// Gets OAuth 2 tokens (RFC 6749). They are kept in memory only.

import { buffer } from 'node:stream/consumers';
import { Failure } from '../../common/failure.ts';
import { sendRequest } from '../../connectors/http/client.ts';
import { steadyNow } from '../../connectors/local/clocks.ts';
import { tokenIn, tokenRequest } from '../../connectors/rest/oauth.ts';
import type { ServiceContext } from '../processor.ts';
import { stated } from '../remote/s3.ts';
import type { TokenOptions, Tokens } from '../services/oauth2-access-token-provider.ts';
import { transportOf } from './transport.ts';

const LIMITS = { timeout: 30_000, mostBytes: 1 << 20 };

export async function tokenSource(options: TokenOptions, context: ServiceContext): Promise<Tokens> {
  const { grant_type, client_id, client_secret, username, password, scope, resource, audience } = options;
  const transport = await transportOf(options, context);
  const isBasic = options.client_authentication_strategy === 'BASIC_AUTHENTICATION';
  let { refresh_token } = options;
  let token: ReturnType<typeof tokenIn> | undefined;
  let asking: Promise<string> | undefined;

  async function ask(): Promise<string> {
    const proof = { password: { username, password }, refresh_token: { refresh_token }, client_credentials: {} };
    const parameters = stated({ grant_type, ...proof[grant_type], scope, resource, audience }) as Record<
      string,
      string
    >;
    const credentials_in = client_id ? (isBasic ? 'header' : 'body') : undefined;
    const request = tokenRequest({ client_id, client_secret, credentials_in, parameters });
    const url = options.authorization_server_url;
    const reply = await sendRequest({ ...request, ...transport, ...LIMITS, url }, undefined, context);
    const body = await buffer(reply.body);
    if (reply.status !== 200) {
      // The rest of the reply may repeat what was sent.
      const code = /"error"\s*:\s*"(\w+)"/.exec(body.toString())?.[1] ?? reply.statusText;
      throw new Failure(`${reply.url} gave no token: ${reply.status} ${code}.`, `Check the service "${context.name}".`);
    }
    token = tokenIn(body, reply.url);
    refresh_token = token.refresh ?? refresh_token;
    return token.value;
  }

  return {
    async current() {
      if (token && steadyNow() < token.expires - options.refresh_window) return token.value;
      asking ??= ask().finally(() => {
        asking = undefined;
      });
      return asking;
    },
    refused(value) {
      if (token?.value === value) token = undefined;
    },
  };
}
