// The files of an archive, one after another. Each must be read, or passed over, before the next is asked for.
import { pipeline } from 'node:stream';
import { extract } from 'tar-stream';
import { messageOf } from '../../common/failure.ts';
import { damaged } from '../../connectors/formats/compression/limits.ts';
import { readZip } from '../../connectors/formats/compression/zip.ts';
import type { Changes } from '../attributes.ts';
import { type Content, chunksOf } from '../content.ts';
import { packetsIn, type StreamLayout } from './flowfile-stream.ts';

export interface Entry {
  /** With its folders. */
  name: string;
  attributes: Changes;
  read(): AsyncIterable<Buffer>;
}

const timeOf = (date: Date | undefined): string | undefined => date?.toJSON()?.replace(/\.\d+Z$/, '+0000');

const permissionsOf = (mode: number): string =>
  [...'rwxrwxrwx'].map((letter, index) => (mode & (0o400 >> index) ? letter : '-')).join('');

export async function* zipEntries(
  path: string,
  name: string,
  signal: AbortSignal,
  password?: string,
): AsyncIterable<Entry> {
  for (const entry of await readZip(path, name, signal, { password, hasOwnLimits: true })) {
    yield {
      ...entry,
      attributes: { 'file.size': String(entry.size), 'file.lastModifiedTime': timeOf(entry.modified) },
    };
  }
}

/** Links and devices are not files, and are passed over. */
export async function* tarEntries(content: Content, name: string): AsyncIterable<Entry> {
  async function* explained<Value>(values: AsyncIterable<Value>): AsyncIterable<Value> {
    try {
      yield* values;
    } catch (error) {
      throw damaged(name, messageOf(error).replace(/\W+$/, ''));
    }
  }
  const archive = extract();
  pipeline(content.stream(), archive, () => {});
  for await (const stream of explained(archive)) {
    const { header } = stream;
    const attributes = {
      'file.size': String(header.size),
      'file.lastModifiedTime': timeOf(header.mtime),
      'file.permissions': permissionsOf(header.mode ?? 0),
      'file.owner': header.uname,
      'file.group': header.gname,
    };
    if (header.type === 'file' || header.type === 'contiguous-file')
      yield { name: header.name, attributes, read: () => explained(stream as AsyncIterable<Buffer>) };
    stream.resume();
  }
}

export function* flowFileEntries(stream: Content, layout: StreamLayout, name: string): Iterable<Entry> {
  for (const { attributes, content } of packetsIn(stream, layout, name))
    yield { name: attributes.filename ?? name, attributes, read: () => chunksOf([content]) };
}
