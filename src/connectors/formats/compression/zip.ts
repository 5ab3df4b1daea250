// zip.js keeps the archive's records. Node's zlib, which is several times faster, packs and unpacks the contents.
import { createReadStream, createWriteStream, openAsBlob, statSync } from 'node:fs';
import { Readable, pipeline as stream, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { crc32, createDeflateRaw, createInflateRaw } from 'node:zlib';
import type { FileEntry } from '@zip.js/zip.js';
import { codeOf, Failure, messageOf } from '../../../common/failure.ts';
import { withScratch } from '../../scratch.ts';
import { CHUNK_BYTES, checkExpansion, damaged } from './limits.ts';

const STORED = 0;
const DEFLATED = 8;
const MOST_ENTRIES = 100_000;
const AS_IT_IS = { passThrough: true, useWebWorkers: false };

/** It is bundled, and most loads of files do not need it. */
const zipJs = () => import('@zip.js/zip.js');

export interface ZipEntry {
  name: string;
  size: number;
  modified: Date;
  read(): AsyncIterable<Buffer>;
}

export interface ZipReading {
  password?: string;
  /** Whether the caller limits what is unpacked. */
  hasOwnLimits?: boolean;
}

/** The files of an archive. @param name What messages call it. */
export async function readZip(
  path: string,
  name: string,
  signal: AbortSignal,
  { password, hasOwnLimits }: ZipReading = {},
): Promise<ZipEntry[]> {
  const mostEntries = hasOwnLimits ? MOST_ENTRIES * 10 : MOST_ENTRIES;
  const { BlobReader, ZipReader } = await zipJs();
  const entries: FileEntry[] = [];
  try {
    for await (const entry of new ZipReader(new BlobReader(await openAsBlob(path))).getEntriesGenerator()) {
      if (!entry.directory && entries.push(entry) > mostEntries) throw new Error(`it has over ${mostEntries} files`);
    }
  } catch (error) {
    throw damaged(name, messageOf(error).toLowerCase());
  }
  const total = entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0);
  if (!hasOwnLimits) checkExpansion(name, statSync(path).size, total);
  return entries.map((entry) => ({
    name: entry.filename,
    size: entry.uncompressedSize,
    modified: entry.lastModDate,
    read: () => (entry.encrypted && password ? decrypt(entry, name, password, signal) : unpack(entry, name, signal)),
  }));
}

async function* decrypt(entry: FileEntry, name: string, password: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  const { readable, writable } = new TransformStream();
  const plain = Readable.fromWeb(readable as never);
  const checked = entry.getData(writable, { password, signal, checkSignature: true, useWebWorkers: false });
  checked.catch((error: Error) => plain.destroy(error));
  try {
    yield* plain;
    await checked;
  } catch (error) {
    signal.throwIfAborted();
    throw new Failure(`${name} cannot be unpacked: ${messageOf(error).toLowerCase()}.`, 'Check the password.');
  }
}

async function* unpack(entry: FileEntry, name: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  const method = entry.compressionMethod;
  if (entry.encrypted) throw new Failure(`${name} is protected by a password.`, 'Save it without one.');
  if (method !== STORED && method !== DEFLATED)
    throw damaged(name, `it uses compression method ${method}, not deflate`);
  const { readable, writable } = new TransformStream();
  const packed = Readable.fromWeb(readable as never);
  entry.getData(writable, AS_IT_IS).catch((error: Error) => packed.destroy(error));
  let [size, checksum] = [0, 0];
  try {
    const chunks = method === STORED ? packed : stream(packed, createInflateRaw({ chunkSize: CHUNK_BYTES }), () => {});
    for await (const chunk of chunks as AsyncIterable<Buffer>) {
      signal.throwIfAborted();
      size += chunk.length;
      // The limits were checked against the stated size.
      if (size > entry.uncompressedSize) break;
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
  } catch (error) {
    signal.throwIfAborted();
    if ((error as Error).name !== 'NotReadableError' && !codeOf(error)?.startsWith('E'))
      throw damaged(name, messageOf(error));
    throw new Failure(`${name} changed while it was being read.`, 'Run again once it is complete.');
  }
  if (size !== entry.uncompressedSize || checksum !== Number(entry.crc32) >>> 0) {
    throw damaged(name, `${entry.filename} in it does not match its checksum`);
  }
}

type Content = AsyncIterable<Buffer> | Iterable<Buffer>;

export function writeZip(
  path: string,
  files: Iterable<[name: string, content: Content]>,
  level?: number,
): Promise<void> {
  return withScratch(async (scratch) => {
    const packed = [];
    for (const [name, content] of files) {
      const entry = { name, path: scratch.newPath(), facts: { uncompressedSize: 0, crc32: 0 } };
      async function* measured(): AsyncGenerator<Buffer> {
        for await (const chunk of content) {
          entry.facts.uncompressedSize += chunk.length;
          // zlib answers 0 for an empty buffer, whatever came before.
          if (chunk.length > 0) entry.facts.crc32 = crc32(chunk, entry.facts.crc32);
          yield chunk;
        }
      }
      // Read ahead, so that the content is made while zlib's thread packs.
      const source = Readable.from(measured(), { highWaterMark: 4 });
      await pipeline(source, createDeflateRaw({ level, chunkSize: CHUNK_BYTES }), createWriteStream(entry.path));
      packed.push(entry);
    }
    const { ZipWriter } = await zipJs();
    const writer = new ZipWriter(Writable.toWeb(createWriteStream(path)), { extendedTimestamp: false });
    for (const { name, path: file, facts } of packed) {
      const readable = Readable.toWeb(createReadStream(file, { highWaterMark: CHUNK_BYTES })) as ReadableStream;
      const reader = { readable, size: statSync(file).size };
      await writer.add(name, reader, { ...AS_IT_IS, ...facts, compressionMethod: DEFLATED });
    }
    await writer.close();
  });
}
