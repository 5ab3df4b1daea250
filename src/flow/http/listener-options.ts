// The options that listen_http and handle_http_request share.
import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { choice, dataSize, whole } from '../fields.ts';
import type { OptionChecker } from '../processor.ts';
import { tlsFields } from '../services/ssl-context.ts';

export const listenerOptions = z.strictObject({
  listening_port: whole.pipe(z.number().max(65_535)).meta({ description: 'The port. With 0, a free one is logged.' }),
  hostname: text
    .default('127.0.0.1')
    .meta({ description: 'The address to listen on. 0.0.0.0 lets other machines in.' }),
  maximum_request_size: dataSize.prefault('100 MB').meta({ description: 'A larger body is answered with 413.' }),
  certificate: text
    .optional()
    .meta({ description: 'A PEM file with the certificate and its chain. It turns HTTPS on.' }),
  private_key: text
    .optional()
    .meta({ description: "A PEM file with the certificate's key, if that is not in the same file." }),
  client_ca: text
    .optional()
    .meta({ description: 'A PEM file of authorities. Clients must show a certificate from one.' }),
  ...tlsFields,
  client_authentication: choice(['AUTO', 'REQUIRED', 'WANT', 'NONE'], {
    'Need Authentication': 'REQUIRED',
    'Want Authentication': 'WANT',
    'No Authentication': 'NONE',
  })
    .prefault('AUTO')
    .meta({ description: 'Whether clients must show a certificate. AUTO: if there are authorities to check it.' }),
  token: text.optional().meta({ description: 'Clients must send `Authorization: Bearer <token>`.' }),
  username: text.optional().meta({ description: 'Clients must log in by basic authentication.' }),
  password: text.optional().meta({ description: 'Its password.' }),
});

export type ListenerOptions = z.output<typeof listenerOptions>;

export function checkListener(options: ListenerOptions, checker: OptionChecker): void {
  const pairs = [
    ['private_key', 'certificate'],
    ['client_ca', 'certificate'],
    ['username', 'password'],
    ['password', 'username'],
  ] as const;
  if (options.certificate !== undefined && options.ssl_context_service !== undefined)
    checker.error(['certificate'], 'It has two certificates.', 'Keep "certificate" or "ssl_context_service".');
  for (const [option, needed] of pairs) {
    if (options[option] !== undefined && options[needed] === undefined)
      checker.error([option], `"${option}" needs "${needed}".`, `Add "${needed}".`);
  }
}
