// Java's key and trust stores, as the PEM that Node takes.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { toPem } from 'jks-js';
import forge from 'node-forge';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { codePath } from '../../connectors/local/project-path.ts';
import type { StoreOptions, Tls } from '../services/ssl-context.ts';

const JKS_MAGIC = 'feedfeed';

/** Node's own reader of PKCS #12 refuses a store with no key, and the ciphers that Java 8 wrote. */
function pkcs12AsPem(bytes: Buffer, password: string): string {
  const { asn1, pem, pkcs12, pki } = forge;
  const { safeContents } = pkcs12.pkcs12FromAsn1(asn1.fromDer(bytes.toString('binary')), password);
  const blocks = safeContents
    .flatMap(({ safeBags }) => safeBags)
    .map(({ cert, key, type, asn1: raw }) => {
      if (cert || key) return cert ? pki.certificateToPem(cert) : pki.privateKeyToPem(key as forge.pki.PrivateKey);
      return pem.encode({
        type: type === pki.oids.certBag ? 'CERTIFICATE' : 'PRIVATE KEY',
        body: asn1.toDer(raw).getBytes(),
      });
    });
  return blocks.join('');
}

function pemOf(bytes: Buffer, password = '', keyPassword = password): string {
  if (bytes.includes('-----BEGIN ')) return bytes.toString();
  if (bytes.toString('hex', 0, 4) !== JKS_MAGIC) return pkcs12AsPem(bytes, password);
  return Object.values(toPem(bytes, password, keyPassword))
    .flatMap(Object.values)
    .join('\n');
}

function certificatesIn(pem: string): string[] {
  const found = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (!found) throw new Error('it holds no certificate');
  return found;
}

function identityIn(pem: string, passphrase: string | undefined): Tls {
  if (!pem.includes('PRIVATE KEY-----')) throw new Error('it holds no key');
  const key = createPrivateKey({ key: pem, passphrase: passphrase ?? '' });
  const all = certificatesIn(pem).map((each) => new X509Certificate(each));
  const chain = new Set(all.filter((each) => each.checkPrivateKey(key)).slice(0, 1));
  if (chain.size === 0) throw new Error('it holds no certificate for its key');
  for (const link of chain)
    for (const issuer of all.filter((each) => link.checkIssued(each)).slice(0, 1)) chain.add(issuer);
  return { key: key.export({ format: 'pem', type: 'pkcs8' }), cert: [...chain].join('') };
}

export function readStores(options: StoreOptions, root: string): Tls {
  function read(store: 'keystore' | 'truststore', use: (pem: string) => Tls): Tls {
    const file = options[`${store}_filename`];
    try {
      return file
        ? use(pemOf(readFileSync(codePath(root, file)), options[`${store}_password`], options.key_password))
        : {};
    } catch (error) {
      const cause = codeOf(error) === 'ENOENT' ? 'it does not exist' : messageOf(error).replace(/\W+$/, '');
      throw new Failure(`${file} cannot be used: ${cause}.`, `Check "${store}_filename" and "${store}_password".`);
    }
  }
  return {
    ...read('keystore', (pem) => identityIn(pem, options.key_password ?? options.keystore_password)),
    ...read('truststore', (pem) => ({ ca: certificatesIn(pem) })),
    ...(options.tls_protocol === 'TLSv1.3' && { minVersion: 'TLSv1.3' }),
  };
}
