// The options that listen_http and handle_http_request share.
import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { dataSize, whole } from '../fields.ts';

export const listenerOptions = z.strictObject({
  listening_port: whole.pipe(z.number().max(65_535)).meta({ description: 'The port. With 0, a free one is logged.' }),
  hostname: text
    .default('127.0.0.1')
    .meta({ description: 'The address to listen on. 0.0.0.0 lets other machines in.' }),
  maximum_request_size: dataSize.prefault('100 MB').meta({ description: 'A larger body is answered with 413.' }),
});

export type ListenerOptions = z.output<typeof listenerOptions>;
