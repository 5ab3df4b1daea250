import * as z from 'zod';
import { duration, text } from '../../definition/fields.ts';
import { defineConnector } from '../database.ts';
import { trustFields } from '../network.ts';

export const httpConnector = defineConnector({
  name: 'http',
  summary: 'A web service: its base URL, and what every request to it carries.',
  schemes: ['https', 'http'],
  capabilities: ['http'],
  options: z.strictObject({
    headers: z.record(z.string(), text).optional().meta({ description: 'Sent with every request.' }),
    auth: z
      .union([z.strictObject({ bearer: text }), z.strictObject({ user: text, password: text })])
      .optional()
      .meta({ description: '{bearer: token}, or {user, password} for basic authentication.' }),
    ...trustFields,
    timeout: duration.optional().meta({ description: 'How long the server may stay silent. Default 5m.' }),
  }),
  example: 'https://api.example.com/v1',
});
