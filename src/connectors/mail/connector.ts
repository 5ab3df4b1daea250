import * as z from 'zod';
import { duration, text } from '../../definition/fields.ts';
import { defineConnector } from '../database.ts';
import { trustFields } from '../network.ts';

export const smtpConnector = defineConnector({
  name: 'smtp',
  summary: 'A mail server. smtp:// upgrades with STARTTLS (port 25 by default), and smtps:// begins with TLS (465).',
  schemes: ['smtp', 'smtps'],
  capabilities: ['mail'],
  options: z.lazy(() =>
    z.strictObject({
      from: text.optional().meta({ description: 'The sender. Default: the user, if that is an address.' }),
      user: text.optional().meta({ description: 'The login, if it is not in the URL.' }),
      password: text.optional().meta({ description: 'Its password.' }),
      access_token: text.optional().meta({ description: 'An OAuth 2 token, in place of the password.' }),
      starttls: z
        .enum(['required', 'optional', 'never'])
        .optional()
        .meta({ description: 'Default: required for a login to another machine, and otherwise used when offered.' }),
      ...trustFields,
      timeout: duration.optional().meta({ description: 'How long the server may stay silent. Default 1m.' }),
    }),
  ),
  example: 'smtp://user:{secret:SMTP_PASSWORD}@mail.example.com:587',
});
