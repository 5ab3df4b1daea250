import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { choice, period } from '../fields.ts';
import { transportFields } from '../http/transport-options.ts';
import { defineService, type Role } from '../processor.ts';
import { tlsServices } from './ssl-context.ts';

export interface Tokens {
  current(): Promise<string>;
  /** A server has refused this one, so the next is asked for afresh. */
  refused(token: string): void;
}

export const tokenRole: Role<Tokens> = { name: 'OAuth 2 token provider' };
export const tokenProvider = text.optional().meta({ description: 'The service whose OAuth 2 token is the login.' });

const options = z.strictObject({
  authorization_server_url: text.meta({ description: 'Where tokens are asked for.' }),
  grant_type: choice(['password', 'client_credentials', 'refresh_token'], { 'User Password': 'password' })
    .prefault('password')
    .meta({ description: 'What is shown to get one.' }),
  client_authentication_strategy: choice(['REQUEST_BODY', 'BASIC_AUTHENTICATION'])
    .prefault('REQUEST_BODY')
    .meta({ description: "Where the client's id and secret go." }),
  client_id: text.optional().meta({ description: "The client's id." }),
  client_secret: text.optional().meta({ description: 'Its secret.' }),
  username: text.optional().meta({ description: 'For the password grant.' }),
  password: text.optional().meta({ description: 'Its password.' }),
  refresh_token: text.optional().meta({ description: 'For the refresh_token grant.' }),
  scope: text.optional().meta({ description: 'Scopes, apart by spaces.' }),
  resource: text.optional().meta({ description: 'The resource that a token is for.' }),
  audience: text.optional().meta({ description: 'The audience that it is for.' }),
  refresh_window: period.prefault(0).meta({ description: 'A token is renewed at nine tenths of its life, less this.' }),
  ...transportFields,
});

export type TokenOptions = z.output<typeof options>;

const NEEDED = { password: 'username', client_credentials: 'client_id', refresh_token: 'refresh_token' } as const;

export const oauth2AccessTokenProvider = defineService({
  kind: 'standard_oauth2_access_token_provider',
  nifi: ['StandardOauth2AccessTokenProvider'],
  summary: 'Gets and renews OAuth 2 tokens, for invoke_http and for mail.',
  example: {
    authorization_server_url: 'https://login.example.com/token',
    grant_type: 'client_credentials',
    client_id: 'intake',
    client_secret: '{secret:CLIENT_SECRET}',
  },
  role: tokenRole,
  options,
  services: tlsServices,
  check(given, checker) {
    const needed = NEEDED[given.grant_type];
    if (!given[needed])
      checker.error([], `The ${given.grant_type} grant needs "${needed}".`, 'Add it, or set "grant_type".');
  },
  create: async (given, context) => (await import('../http/tokens.ts')).tokenSource(given, context),
});
