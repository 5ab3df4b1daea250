// Checksums, encodings, ciphers and compression. Text goes in as UTF-8.

import { ecb } from '@noble/ciphers/aes.js';
import { md5 } from '@noble/hashes/legacy.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { gzipSync, Unzlib, zlibSync } from 'fflate';
import { Failure } from '../../../common/failure.ts';
import { encodeText } from '../bytes.ts';
import { type Context, type Form, type FunctionDeclaration, strict } from '../declaration.ts';
import { quoted, requireRoom } from '../limits.ts';
import { fromBase64Sql } from '../sql/text.ts';
import type { Natives, Type } from '../types.ts';

function ofBytes<Gives extends Type>(gives: Gives, run: (bytes: Uint8Array) => Natives[Gives]): () => Form[] {
  return () => [strict(['binary'], gives, run), strict(['string'], gives, (text) => run(encodeText(text)))];
}

/** A 32-bit number that stands so many bytes before the end of a compressed stream. */
function trailer(stream: Uint8Array, fromEnd: number): number {
  return new DataView(stream.slice(-fromEnd).buffer).getUint32(0, true);
}

/** The library offers its checksums only as the trailers of its streams. Level 0 stores without compressing. */
const crc32 = (bytes: Uint8Array): bigint => BigInt(trailer(gzipSync(bytes, { level: 0, mtime: 0 }), 8));
const adler32 = (bytes: Uint8Array): number => trailer(zlibSync(bytes, { level: 0 }), 4);

function toBase64(bytes: Uint8Array): string {
  requireRoom((bytes.length * 4) / 3);
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}

/** The libraries' own errors say nothing that a user can act on. */
function decoding(decode: () => Uint8Array, problem: string, fix: string): Uint8Array {
  try {
    return decode();
  } catch (error) {
    throw error instanceof Failure ? error : new Failure(problem, fix);
  }
}

function fromBase64(text: string): Uint8Array {
  const decode = (): Uint8Array => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return decoding(decode, `${quoted(text)} is not Base64.`, 'Base64 has letters, digits, + and /, and may end in =.');
}

function cipher(key: string): ReturnType<typeof ecb> {
  const given = encodeText(key);
  const size = [16, 24, 32].find((each) => given.length <= each);
  if (!size || key === '')
    throw new Failure(`An AES key cannot have ${given.length} bytes.`, 'Use a key of 1 to 32 bytes.');
  return ecb(Uint8Array.from({ length: size }, (_, index) => given[index] ?? 0));
}

const encrypt = (bytes: Uint8Array, key: string): Uint8Array => cipher(key).encrypt(bytes);

function decrypt(bytes: Uint8Array, key: string): Uint8Array {
  return decoding(
    () => cipher(key).decrypt(bytes),
    'The value cannot be decrypted.',
    'Use the key that AES_ENCRYPT was given.',
  );
}

/** A byte may expand a thousandfold, so small pieces let the size limit act before memory runs out. */
const PIECE = 4096;

function inflate(stream: Uint8Array): Uint8Array {
  const pieces: Uint8Array[] = [];
  let length = 0;
  const inflater = new Unzlib((piece) => {
    pieces.push(piece);
    length += piece.length;
    requireRoom(length);
  });
  for (let at = 0; at < stream.length; at += PIECE)
    inflater.push(stream.subarray(at, at + PIECE), at + PIECE >= stream.length);
  const bytes = new Uint8Array(length);
  for (const piece of pieces.reverse()) {
    length -= piece.length;
    bytes.set(piece, length);
  }
  if (adler32(bytes) !== trailer(stream, 4)) throw new RangeError('The checksum differs.');
  return bytes;
}

function decompress(stream: Uint8Array): Uint8Array {
  return decoding(
    () => inflate(stream),
    'The value is not whole zlib data.',
    'Give DECOMPRESS what COMPRESS returned.',
  );
}

function randomUuid(this: Context): string {
  const digit = (choices: string): string => choices.charAt(Math.floor(this.random() * choices.length));
  return 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, (place) =>
    digit(place === 'x' ? '0123456789abcdef' : '89ab'),
  );
}

const lacking = (algorithm: string): FunctionDeclaration['sql'] => ({
  reason: `DuckDB has no function for ${algorithm}.`,
});

export const encodingFunctions: FunctionDeclaration[] = [
  {
    name: 'MD5',
    signature: 'MD5(value)',
    summary: 'The MD5 digest, as 32 hexadecimal digits.',
    example: { expression: "MD5('abc')", result: '900150983cd24fb0d6963f7d28e17f72' },
    forms: ofBytes('string', (bytes) => bytesToHex(md5(bytes))),
    sql: (_, value) => `md5(${value})`,
  },
  {
    name: 'CRC32',
    signature: 'CRC32(value)',
    summary: 'The CRC-32 checksum, as a number that is never negative.',
    example: { expression: "CRC32('123456789')", result: '3421780262' },
    forms: ofBytes('bigint', crc32),
    sql: lacking('CRC-32'),
  },
  {
    name: 'ENC_BASE64',
    signature: 'ENC_BASE64(value)',
    summary: 'The value as Base64 text.',
    example: { expression: "ENC_BASE64('café')", result: 'Y2Fmw6k=' },
    forms: ofBytes('string', toBase64),
    sql: (_, value) => `to_base64(${value.type === 'binary' ? value : `encode(${value})`})`,
  },
  {
    name: 'DEC_BASE64',
    signature: 'DEC_BASE64(text)',
    summary: 'The binary value that Base64 text stands for. TO_CHAR reads it as text.',
    example: { expression: "TO_CHAR(DEC_BASE64('Y2Fmw6k='))", result: 'café' },
    forms: () => [strict(['string'], 'binary', fromBase64)],
    sql: fromBase64Sql,
  },
  {
    name: 'AES_ENCRYPT',
    signature: 'AES_ENCRYPT(value, key)',
    summary:
      'The value encrypted with AES in ECB mode. Equal values give equal results, and nothing detects tampering.',
    example: { expression: "LENGTH(ENC_BASE64(AES_ENCRYPT('secret', 'key')))", result: '24' },
    forms: () => [
      strict(['binary', 'string'], 'binary', encrypt),
      strict(['string', 'string'], 'binary', (text, key) => encrypt(encodeText(text), key)),
    ],
    sql: lacking('AES'),
  },
  {
    name: 'AES_DECRYPT',
    signature: 'AES_DECRYPT(binary, key)',
    summary: 'The binary value that AES_ENCRYPT was given.',
    example: { expression: "TO_CHAR(AES_DECRYPT(AES_ENCRYPT('secret', 'key'), 'key'))", result: 'secret' },
    forms: () => [strict(['binary', 'string'], 'binary', decrypt)],
    sql: lacking('AES'),
  },
  {
    name: 'COMPRESS',
    signature: 'COMPRESS(value)',
    summary: 'The value compressed with zlib.',
    example: { expression: "LENGTH(ENC_BASE64(COMPRESS(RPAD('', 1000)))) < 100", result: '1' },
    forms: ofBytes('binary', (bytes) => zlibSync(bytes)),
    sql: lacking('zlib'),
  },
  {
    name: 'DECOMPRESS',
    signature: 'DECOMPRESS(binary [, precision])',
    summary: 'The binary value that COMPRESS was given. It is never cut to the precision.',
    example: { expression: "TO_CHAR(DECOMPRESS(COMPRESS('abc')))", result: 'abc' },
    forms: () => [strict(['binary', 'integer?'], 'binary', decompress)],
    sql: lacking('zlib'),
  },
  {
    name: 'UUID4',
    signature: 'UUID4()',
    summary: 'A random UUID, as text.',
    example: { expression: 'LENGTH(UUID4())', result: '36' },
    forms: () => [strict([], 'string', randomUuid)],
    volatile: true,
    sql: (sql) => sql.volatile('CAST(uuid() AS VARCHAR)'),
  },
];
