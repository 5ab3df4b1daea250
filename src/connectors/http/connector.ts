import * as z from 'zod';
import { duration, text } from '../../definition/fields.ts';
import { defineConnector } from '../database.ts';
import { trustFields } from '../network.ts';
import { restFields } from '../rest/options.ts';

export const httpConnector = defineConnector({
  name: 'http',
  summary: 'A web service: its base URL, what every request to it carries, and its endpoints as tables.',
  schemes: ['https', 'http'],
  capabilities: ['http', 'tables'],
  options: z.lazy(() =>
    z.strictObject({
      headers: z.record(z.string(), text).optional().meta({ description: 'Sent with every request.' }),
      auth: z
        .union([z.strictObject({ bearer: text }), z.strictObject({ user: text, password: text })])
        .optional()
        .meta({ description: '{bearer: token}, or {user, password} for basic authentication.' }),
      ...trustFields,
      timeout: duration.optional().meta({ description: 'How long the server may stay silent. Default 5m.' }),
      ...restFields,
    }),
  ),
  example: 'https://api.example.com/v1',
  open: async (opening) => (await import('../rest/database.ts')).openApi(opening),
});
