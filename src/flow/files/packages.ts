// The formats in which merge_content packs several items into one.
import { posix } from 'node:path';
import avsc from 'avsc';
import { Header, Pax } from 'tar';
import { Failure } from '../../common/failure.ts';
import { writeZip } from '../../connectors/formats/compression/zip.ts';
import { flowFileStream } from '../archives/flowfile-stream.ts';
import { type Content, chunksOf } from '../content.ts';
import type { Item } from '../item.ts';
import type { Step } from '../processor.ts';
import { fileNameOf } from './paths.ts';

const TAR_BLOCK = 512;

type Chunks = AsyncIterable<Uint8Array>;

export interface Packing {
  keep_path: boolean;
  compression_level: number;
}

/** Two entries of one name would be unpacked as one, so the later gets a number. */
function* entriesOf(items: Iterable<Item>, keepsPath: boolean): Generator<[string, Item]> {
  const uses = new Map<string, number>();
  for (const item of items) {
    const wanted = posix.join('/', keepsPath ? (item.get('path') ?? '') : '', fileNameOf(item)).slice(1);
    const { dir, name, ext } = posix.parse(wanted);
    let entry = wanted;
    for (let use = uses.get(wanted) ?? 1; uses.has(entry); uses.set(wanted, use))
      entry = posix.join(dir, `${name}-${++use}${ext}`);
    uses.set(entry, 1);
    yield [entry, item];
  }
}

async function* tar(items: Iterable<Item>, { keep_path }: Packing): Chunks {
  for (const [path, { content, size }] of entriesOf(items, keep_path)) {
    const header = new Header({ path, size, type: 'File', mode: 0o644, mtime: new Date() });
    const needsPax = header.encode();
    if (needsPax) yield new Pax({ path, size }).encode();
    yield header.block as Buffer;
    yield* content.stream();
    yield Buffer.alloc((TAR_BLOCK - (size % TAR_BLOCK)) % TAR_BLOCK);
  }
  yield Buffer.alloc(2 * TAR_BLOCK);
}

function zip(items: Iterable<Item>, { keep_path, compression_level }: Packing, step: Step): Promise<Content> {
  function* entries(): Generator<[string, AsyncIterable<Buffer>]> {
    for (const [name, { content }] of entriesOf(items, keep_path)) yield [name, chunksOf([content])];
  }
  return step.writeFile((path) => writeZip(path, entries(), compression_level));
}

/** Joins container files by their blocks, which are neither decoded nor decompressed. */
async function* avro(items: Iterable<Item>): Chunks {
  const header = avsc.Type.forSchema({
    type: 'record',
    name: 'Header',
    fields: [
      { name: 'magic', type: { type: 'fixed', name: 'Magic', size: 4 } },
      { name: 'meta', type: { type: 'map', values: 'bytes' } },
      { name: 'sync', type: { type: 'fixed', name: 'Sync', size: 16 } },
    ],
  });
  const long = avsc.Type.forSchema('long');
  let first: { kind: string; sync: Buffer } | undefined;
  for (const item of items) {
    const { content } = item;
    const start = content.bytes(1024 * 1024);
    const { value, offset } =
      start.toString('latin1', 0, 4) === 'Obj\x01' ? header.decode(start) : { value: undefined, offset: 0 };
    if (!value) throw new Failure(`${item.get('filename')} is not an Avro file.`);
    const kind = `${value.meta['avro.codec'] ?? 'null'} ${JSON.stringify(JSON.parse(String(value.meta['avro.schema'])))}`;
    if (!first) yield start.subarray(0, offset);
    first ??= { kind, sync: value.sync };
    if (kind !== first.kind) throw new Failure('The Avro files differ in schema or codec.', 'Use merge_record.');
    for (let at = offset; at < content.size; at += 16) {
      const head = content.slice(at).bytes(20);
      const size = long.decode(head, long.decode(head).offset);
      const end = at + size.offset + size.value;
      if (!(end > at) || end + 16 > content.size) throw new Failure(`${item.get('filename')} is cut short.`);
      yield* content.slice(at, end).stream();
      yield first.sync;
      at = end;
    }
  }
}

type Pack = (items: Iterable<Item>, packing: Packing, step: Step) => Promise<Content>;

function streamed(chunks: (items: Iterable<Item>, packing: Packing) => Chunks): Pack {
  return (items, packing, step) => step.write(chunks(items, packing));
}

export const PACKAGES: Record<string, { mimeType: string; extension: string; pack: Pack }> = {
  TAR: { mimeType: 'application/tar', extension: '.tar', pack: streamed(tar) },
  ZIP: { mimeType: 'application/zip', extension: '.zip', pack: zip },
  Avro: { mimeType: 'application/avro-binary', extension: '', pack: streamed(avro) },
  'FlowFile Stream, v3': {
    mimeType: 'application/flowfile-v3',
    extension: '.pkg',
    pack: streamed((items) => flowFileStream(items, 'v3')),
  },
  'FlowFile Stream, v2': {
    mimeType: 'application/flowfile-v2',
    extension: '.pkg',
    pack: streamed((items) => flowFileStream(items, 'v2')),
  },
};
