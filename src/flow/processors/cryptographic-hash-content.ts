import { createHash } from 'node:crypto';
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { flag } from '../../definition/fields.ts';
import { choice } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { SMALL_BYTES } from '../text-content.ts';

const ALGORITHMS = [
  'MD5',
  'SHA-1',
  'SHA-224',
  'SHA-256',
  'SHA-384',
  'SHA-512',
  'SHA-512/224',
  'SHA-512/256',
  'SHA3-224',
  'SHA3-256',
  'SHA3-384',
  'SHA3-512',
  'BLAKE2-512',
];

export const cryptographicHashContent = defineProcessor({
  kind: 'cryptographic_hash_content',
  nifi: ['CryptographicHashContent'],
  summary: 'Sets `content_<algorithm>` to the hash of the content, in hexadecimal.',
  example: { hash_algorithm: 'SHA-256' },
  options: z.strictObject({
    hash_algorithm: choice(ALGORITHMS).prefault('SHA-256').meta({ description: 'The hash.' }),
    fail_if_the_content_is_empty: flag.default(false).meta({ description: 'Whether an empty item fails.' }),
  }),
  relationships: ['success', 'failure'],
  create({ hash_algorithm, fail_if_the_content_is_empty }) {
    const name = hash_algorithm.replace('SHA-', 'sha').replace('/', '-').replace('BLAKE2-', 'blake2b');
    return {
      each(item, step) {
        if (item.size === 0 && fail_if_the_content_is_empty) throw new Failure('The content is empty.');
        const hash = createHash(name);
        const send = (): void => step.send(item.with({ [`content_${hash_algorithm}`]: hash.digest('hex') }), 'success');
        if (item.size > SMALL_BYTES)
          return item.content
            .stream()
            .forEach((chunk) => void hash.update(chunk))
            .then(send);
        hash.update(item.content.bytes());
        return send();
      },
    };
  },
});
