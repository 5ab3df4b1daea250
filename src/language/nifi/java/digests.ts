// Hashes by Java's names, name-based UUIDs and Base64.
import { md5, sha1 } from '@noble/hashes/legacy.js';
import { sha224, sha256, sha384, sha512, sha512_224, sha512_256 } from '@noble/hashes/sha2.js';
import { sha3_224, sha3_256, sha3_384, sha3_512 } from '@noble/hashes/sha3.js';
import { bytesToHex, concatBytes, hexToBytes } from '@noble/hashes/utils.js';
import { Failure } from '../../../common/failure.ts';
import { encodeText } from '../../expression/bytes.ts';
import { quoted } from '../../expression/limits.ts';
import { md2 } from './md2.ts';

type Digest = (bytes: Uint8Array) => Uint8Array;

/** A function, so that the hashes load only when one is used. */
const digests = (): Record<string, Digest> => ({
  MD2: md2,
  MD5: md5,
  SHA: sha1,
  'SHA-1': sha1,
  'SHA-224': sha224,
  'SHA-256': sha256,
  'SHA-384': sha384,
  'SHA-512': sha512,
  'SHA-512/224': sha512_224,
  'SHA-512/256': sha512_256,
  'SHA3-224': sha3_224,
  'SHA3-256': sha3_256,
  'SHA3-384': sha3_384,
  'SHA3-512': sha3_512,
});

export function hasher(algorithm: string): (text: string) => string {
  const known = digests();
  const digest = known[algorithm.toUpperCase().replace(/^SHA(?=1$|\d{3})/, 'SHA-')];
  if (digest) return (text) => bytesToHex(digest(encodeText(text)));
  throw new Failure(`${quoted(algorithm)} is not a known hash.`, `Choose from: ${Object.keys(known).join(', ')}.`);
}

export function nameUuid(version: 3 | 5, name: string, namespace: string | null): string {
  if (namespace !== null && !/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(namespace))
    throw new Failure(
      `The namespace ${quoted(namespace)} is not a UUID.`,
      'Write it as 8-4-4-4-12 hexadecimal digits.',
    );
  const space = namespace === null ? new Uint8Array(16) : hexToBytes(namespace.replaceAll('-', ''));
  const hash = (version === 3 ? md5 : sha1)(concatBytes(space, encodeText(name))).slice(0, 16);
  hash[6] = ((hash[6] as number) & 0x0f) | (version << 4);
  hash[8] = ((hash[8] as number) & 0x3f) | 0x80;
  return bytesToHex(hash).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}

export function fromBase64(text: string): Uint8Array {
  try {
    return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  } catch {
    throw new Failure(`${quoted(text)} is not Base64.`, 'Check the value.');
  }
}
