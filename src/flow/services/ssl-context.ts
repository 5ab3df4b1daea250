import type { SecureContextOptions } from 'node:tls';
import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { choice } from '../fields.ts';
import { defineService, type Role, type ServiceContext } from '../processor.ts';

export type Tls = Pick<SecureContextOptions, 'cert' | 'key' | 'ca' | 'minVersion'>;

const tlsRole: Role<Tls> = { name: 'SSL context' };

export const tlsFields = {
  ssl_context_service: text.optional().meta({ description: 'The service with its certificate, and whom it trusts.' }),
};
export const tlsServices = { ssl_context_service: tlsRole };

export async function tlsOf(
  options: { ssl_context_service?: string },
  context: ServiceContext,
): Promise<Tls | undefined> {
  return options.ssl_context_service ? context.service(tlsRole, options.ssl_context_service) : undefined;
}

const storeType = choice(['PKCS12', 'JKS', 'PEM']).optional().meta({ description: 'Accepted, and not needed.' });

const options = z.strictObject({
  keystore_filename: text
    .optional()
    .meta({ description: 'A PKCS #12, JKS or PEM file with a key and its certificate.' }),
  keystore_password: text.optional().meta({ description: 'Its password.' }),
  key_password: text.optional().meta({ description: "The key's own password, if it has another." }),
  keystore_type: storeType,
  truststore_filename: text
    .optional()
    .meta({ description: 'Such a file of authorities, in place of the public ones.' }),
  truststore_password: text.optional().meta({ description: 'Its password.' }),
  truststore_type: storeType,
  tls_protocol: choice(['TLS', 'TLSv1.3'], { SSL: 'TLS', 'TLSv1.2': 'TLS' })
    .prefault('TLS')
    .meta({ description: 'TLS is 1.2 or later.' }),
});

export type StoreOptions = z.output<typeof options>;

export const standardSslContextService = defineService({
  kind: 'standard_ssl_context_service',
  nifi: ['StandardSSLContextService', 'StandardRestrictedSSLContextService'],
  summary:
    'A certificate to show, and the authorities to trust, for HTTP, site-to-site, MQTT, incoming mail and MongoDB.',
  example: {
    keystore_filename: 'keys/etl.p12',
    keystore_password: '{secret:KEYSTORE}',
    truststore_filename: 'keys/ca.pem',
  },
  role: tlsRole,
  options,
  check({ keystore_filename, truststore_filename }, checker) {
    if (!keystore_filename && !truststore_filename)
      checker.error([], 'It has no store.', 'Set "keystore_filename" or "truststore_filename".');
  },
  create: async (given, { root }) => (await import('../remote/key-stores.ts')).readStores(given, root),
});
