import * as z from 'zod';
import { duration, flag } from '../../definition/fields.ts';
import { trustFields } from '../network.ts';

export const serverOptions = z.strictObject({
  tls: flag.optional().meta({ description: 'Whether to use TLS. Default true, unless the server is on this machine.' }),
  ...trustFields,
  connect_timeout: duration.optional().meta({ description: 'How long to wait for the server to answer. Default 15s.' }),
});

export type ServerOptions = z.output<typeof serverOptions>;
