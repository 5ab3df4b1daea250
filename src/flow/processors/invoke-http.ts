import * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { expression, regex } from '../expressions.ts';
import { dataSize, period, whole } from '../fields.ts';
import { transportFields } from '../http/transport-options.ts';
import { defineProcessor } from '../processor.ts';
import { tokenProvider, tokenRole } from '../services/oauth2-access-token-provider.ts';
import { tlsServices } from '../services/ssl-context.ts';

const options = z.strictObject({
  http_method: expression.prefault('GET').meta({ description: 'POST, PUT and PATCH send the content.' }),
  http_url: expression.meta({
    description: "A URL, or a path under `connection`. An expression's value is one piece of it, unless it starts it.",
  }),
  connection: text.optional().meta({ description: 'An http connection, for its base URL, login and certificates.' }),
  connection_timeout: period.prefault('5s').meta({ description: 'How long connecting may take.' }),
  socket_read_timeout: period.prefault('15s').meta({ description: 'How long the server may stay silent.' }),
  request_content_type: expression.prefault('${mime.type}').meta({ description: 'The type of the body.' }),
  request_body_enabled: flag.default(true).meta({ description: 'Whether the content is sent.' }),
  request_header_attributes_pattern: regex.optional().meta({ description: 'The attributes that are sent as headers.' }),
  request_username: text.optional().meta({ description: 'For basic authentication.' }),
  request_password: text.optional().meta({ description: 'Its password.' }),
  request_oauth2_access_token_provider: tokenProvider,
  ...transportFields,
  response_redirects_enabled: flag
    .default(true)
    .meta({ description: 'Whether redirects are followed. Logins, headers and bodies never go to another server.' }),
  response_body_attribute_name: expression
    .optional()
    .meta({ description: 'An attribute of the original to hold the body, in place of a new item.' }),
  response_body_attribute_size: whole
    .default(256)
    .meta({ description: 'The most characters of a body in an attribute.' }),
  response_generation_required: flag.default(false).meta({ description: 'Whether every reply becomes an item.' }),
  response_header_request_attributes_enabled: flag
    .default(false)
    .meta({ description: "Whether the original gets the reply's headers too." }),
  skip_unchanged: flag.default(false).meta({
    description:
      'As a source: whether it gives nothing when the server says, by ETag or date, that nothing has changed.',
  }),
  maximum_response_size: dataSize.prefault('16 GB').meta({ description: 'A larger reply, once decompressed, fails.' }),
  properties: z.record(z.string(), expression).default({}).meta({ description: 'Request headers.' }),
});

export type InvokeOptions = z.output<typeof options>;

export const invokeHttp = defineProcessor({
  kind: 'invoke_http',
  nifi: ['InvokeHTTP'],
  summary: 'Sends an HTTP request for each item, or on a schedule, and routes by the status of the reply.',
  example: { http_method: 'POST', http_url: 'https://api.example.com/orders/${order}' },
  options,
  connections: { connection: 'http' },
  services: { ...tlsServices, request_oauth2_access_token_provider: tokenRole },
  input: 'optional',
  relationships: ['Original', 'Response', 'Retry', 'No Retry', 'Failure'],
  failures: ['Failure', 'Retry', 'No Retry'],
  effects: true,
  create: async (settings, context) => (await import('../http/invoke.ts')).httpInvoker(settings, context),
});
