// Sign-in through an OpenID Connect provider: the code flow, with PKCE, a state and a nonce.
import { buffer } from 'node:stream/consumers';
import * as client from 'openid-client';
import { messageOf, NotFound } from '../common/failure.ts';
import { hostOf, isLoopback } from '../common/hosts.ts';
import { sendRequest } from '../connectors/http/client.ts';
import type { ServerSettings } from '../definition/serving.ts';
import type { Service } from '../runtime/serving/service.ts';
import { ROLES } from '../store/access-store.ts';
import { API, Denied, type Exchange } from './route.ts';

const TIME_TO_SIGN_IN = 600_000;
const MOST_REPLY_BYTES = 4 << 20;

type Settings = NonNullable<ServerSettings['oidc']>;
type Visit = Pick<Exchange, 'service' | 'gate' | 'request' | 'reply'>;

/** In place of `fetch`, which knows no proxy. */
const ask: client.CustomFetch = async (url, { method, headers, body, signal = new AbortController().signal }) => {
  const form = body ? Buffer.from(String(body)) : undefined;
  const request = { method, url, headers, body: form, followRedirects: false, mostBytes: MOST_REPLY_BYTES };
  const reply = await sendRequest(request, undefined, { root: '', signal });
  const content = await buffer(reply.body);
  return new Response(content.length > 0 ? content : null, {
    status: reply.status,
    headers: Object.entries(reply.headers).map(([name, value]): [string, string] => [name, String(value)]),
  });
};

async function provider({ settings: { oidc }, workspace }: Service): Promise<[client.Configuration, Settings]> {
  if (!oidc) throw new NotFound('No identity provider is set up.', 'Add "server: {oidc}" to millrace.yaml.');
  const issuer = new URL(oidc.issuer);
  const isLocal = isLoopback(hostOf(issuer));
  const secret = workspace.secrets.resolve(oidc.client_secret) ?? oidc.client_secret;
  const execute = [client.enableNonRepudiationChecks, ...(isLocal ? [client.allowInsecureRequests] : [])];
  // The library would always send the secret in the body, which a provider need not accept.
  const login: client.ClientAuth = (server, ...request) => {
    const takesBody = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    return (takesBody ? client.ClientSecretPost : client.ClientSecretBasic)(secret)(server, ...request);
  };
  const options = { execute, [client.customFetch]: ask };
  return [await client.discovery(issuer, oidc.client_id, secret, login, options).catch(refuse), oidc];
}

function refuse(error: unknown): never {
  // The library's own message is a general one, and what the provider or the network said lies beside it.
  const { cause, error: code, error_description: description } = Object(error);
  const said = [error, cause instanceof Error && cause, code, description].filter(Boolean).map(messageOf);
  const why = said.map((each) => each.replace(/\.$/, '')).join(': ');
  throw new Denied(401, `The sign-in through the identity provider failed: ${why}.`);
}

/** An address that the provider has not verified may have been typed in by anyone. */
function verifiedEmail({ email, email_verified }: Record<string, unknown>): string | undefined {
  return email_verified === true && typeof email === 'string' ? email : undefined;
}

export async function beginOidc({ service, gate, reply }: Visit): Promise<void> {
  const [configuration] = await provider(service);
  const [verifier, state, nonce] = [client.randomPKCECodeVerifier(), client.randomState(), client.randomNonce()];
  const url = client.buildAuthorizationUrl(configuration, {
    redirect_uri: `${service.notices.url}${API}/oidc/callback`,
    scope: [
      'openid email profile',
      ...(configuration.serverMetadata().scopes_supported?.includes('groups') ? ['groups'] : []),
    ].join(' '),
    code_challenge: await client.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
    state,
    nonce,
  });
  gate.setCookie(reply, 'oidc', [verifier, state, nonce].join('.'), TIME_TO_SIGN_IN);
  reply.redirect(url.href);
}

export async function finishOidc({ service, gate, request, reply }: Visit): Promise<void> {
  const [configuration, settings] = await provider(service);
  const [pkceCodeVerifier, expectedState, expectedNonce] = gate.cookie(request, 'oidc')?.split('.') ?? [];
  if (!expectedNonce)
    throw new Denied(401, 'This browser did not begin that sign-in, or took too long.', 'Begin again.');
  const checks = { pkceCodeVerifier, expectedState, expectedNonce };
  const tokens = await client
    .authorizationCodeGrant(configuration, new URL(service.notices.url + request.url), checks)
    .catch(refuse);
  const claims = tokens.claims() ?? refuse('it gave no ID token');

  // In this flow a provider may leave the address and the groups out of the token, and give them only when asked.
  const isThin = !verifiedEmail(claims) || claims[settings.groups_claim] === undefined;
  const more = isThin
    ? await client.fetchUserInfo(configuration, tokens.access_token, claims.sub).catch(() => claims)
    : claims;
  const email = verifiedEmail(claims) ?? verifiedEmail(more);
  const held = new Set(
    [email, claims.sub, ...[claims[settings.groups_claim] ?? more[settings.groups_claim]].flat()].map(
      (each) => typeof each === 'string' && each.toLowerCase(),
    ),
  );
  const role = ROLES.findLast((each) => settings[each]?.some((name) => held.has(name.toLowerCase())));
  const shown = email ?? String(claims.preferred_username ?? more.preferred_username ?? claims.sub);
  const audit = (status: number): Promise<void> =>
    gate.access.audit({ at: Date.now(), who: shown, action: 'signIn', target: 'oidc', status, address: request.ip });
  await audit(role ? 302 : 403);
  if (!role)
    throw new Denied(
      403,
      `${shown} has no role here.`,
      'Ask an admin to list you or your group under "server: {oidc}".',
    );
  gate.setCookie(reply, 'oidc', '', 0);
  await gate.signIn(await gate.access.putOidcUser(`${claims.iss} ${claims.sub}`, shown, role), reply);
  reply.redirect('/');
}
