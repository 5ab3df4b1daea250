// How an HTTP client reaches its server: the options of those that send requests.
import type * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { whole } from '../fields.ts';
import { tlsFields } from '../services/ssl-context.ts';

export const transportFields = {
  ...tlsFields,
  proxy_host: text.optional().meta({ description: 'An HTTP proxy to go through.' }),
  proxy_port: whole.prefault(80).meta({ description: 'Its port.' }),
  proxy_username: text.optional().meta({ description: 'The login to the proxy.' }),
  proxy_password: text.optional().meta({ description: 'Its password.' }),
};

export type TransportOptions = z.output<z.ZodObject<typeof transportFields>>;
