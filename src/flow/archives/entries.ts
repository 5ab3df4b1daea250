// The files of an archive, one after another. Each must be read, or passed over, before the next is asked for.
import { pipeline } from 'node:stream';
import { extract } from 'tar-stream';
import { Failure, messageOf } from '../../common/failure.ts';
import { damaged } from '../../connectors/formats/compression/limits.ts';
import { readZip } from '../../connectors/formats/compression/zip.ts';
import type { Changes } from '../attributes.ts';
import type { Content } from '../content.ts';

export interface Entry {
  /** With its folders. */
  name: string;
  attributes: Changes;
  read(): AsyncIterable<Buffer>;
}

const FLOWFILE_MAGIC = 'NiFiFF3';
const MOST_ATTRIBUTE_BYTES = 16 << 20;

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

/** NiFi's own package: each item's attributes, then its content. */
export async function* flowFileEntries(content: Content, name: string): AsyncIterable<Entry> {
  let at = 0;
  function take(size: number): Content {
    if (at + size > content.size) throw damaged(name, 'it is cut short');
    at += size;
    return content.slice(at - size, at);
  }
  function length(): number {
    const short = take(2).bytes().readUInt16BE();
    return short < 0xffff ? short : take(4).bytes().readUInt32BE();
  }
  while (at < content.size) {
    const start = at;
    if (take(FLOWFILE_MAGIC.length).bytes().toString() !== FLOWFILE_MAGIC)
      throw damaged(name, 'it is no FlowFile stream');
    const text = () => {
      const bytes = take(length());
      if (at - start > MOST_ATTRIBUTE_BYTES) throw new Failure(`${name} holds an item with over 16 MB of attributes.`);
      return bytes.bytes().toString();
    };
    const attributes = new Map<string, string>();
    for (let left = length(); left > 0; left--) attributes.set(text(), text());
    const body = take(Number(take(8).bytes().readBigUInt64BE()));
    yield {
      name: attributes.get('filename') ?? name,
      attributes: Object.fromEntries(attributes),
      read: () => body.stream(),
    };
  }
}
