import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js';
import { Failure } from '../../common/failure.ts';
import { quoted } from './limits.ts';

export function encodeText(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

export function decodeText(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Failure('The binary value is not UTF-8 text.', 'Use ENC_BASE64 to write it as text.');
  }
}

/** A stored binary value is `\x` and hexadecimal digits, as in PostgreSQL. */
export function writeBytes(bytes: Uint8Array): string {
  return `\\x${bytesToHex(bytes)}`;
}

export function readBytes(text: string): Uint8Array {
  if (/^\\x[\da-f]*$/i.test(text) && text.length % 2 === 0) return hexToBytes(text.slice(2));
  throw new Failure(`${quoted(text)} is not binary data.`, 'Write \\x and two hexadecimal digits for each byte.');
}
