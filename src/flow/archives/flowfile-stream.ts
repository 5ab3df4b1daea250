// NiFi's own packages: for each item its attributes, then its content.
import { Failure } from '../../common/failure.ts';
import { damaged } from '../../connectors/formats/compression/limits.ts';
import { Content, chunksOf } from '../content.ts';
import type { Item } from '../item.ts';

const MOST_ATTRIBUTE_BYTES = 16 << 20;
const READ_AHEAD = 256 * 1024;

/** A short length has two bytes, or six if it is 65,535 or more. Any other has four. */
const LAYOUTS = {
  v3: { magic: Buffer.from('NiFiFF3'), hasShortLengths: true },
  v2: { magic: Buffer.alloc(0), hasShortLengths: true },
  'site-to-site': { magic: Buffer.alloc(0), hasShortLengths: false },
};

export type StreamLayout = keyof typeof LAYOUTS;

export interface Packet {
  attributes: Record<string, string>;
  content: Content;
}

/** What stands before an item's content. */
export function headOf(item: Item, layout: StreamLayout): Content {
  const { magic, hasShortLengths } = LAYOUTS[layout];
  function lengthField(length: number): Buffer {
    const field = Buffer.alloc(hasShortLengths ? (length < 0xffff ? 2 : 6) : 4, 0xff);
    const width = Math.min(field.length, 4);
    field.writeUIntBE(length, field.length - width, width);
    return field;
  }
  const attributes = item.attributes();
  const texts = [...attributes].flat().map((text) => Buffer.from(text));
  const size = Buffer.alloc(8);
  size.writeBigUInt64BE(BigInt(item.size));
  const fields = texts.flatMap((text) => [lengthField(text.length), text]);
  return Content.of(Buffer.concat([magic, lengthField(attributes.size), ...fields, size]));
}

export function flowFileStream(items: Iterable<Item>, layout: StreamLayout): AsyncIterable<Buffer> {
  function* parts(): Generator<Content> {
    for (const item of items) yield* [headOf(item, layout), item.content];
  }
  return chunksOf(parts());
}

export function* packetsIn(stream: Content, layout: StreamLayout, name: string): Generator<Packet> {
  const { magic, hasShortLengths } = LAYOUTS[layout];
  let [at, start, aheadAt] = [0, 0, 0];
  let ahead: Buffer = Buffer.alloc(0);
  function skip(size: number): number {
    if (at + size > stream.size) throw damaged(name, 'it is cut short');
    at += size;
    return at - size;
  }
  function take(size: number): Buffer {
    const from = skip(size);
    if (at - start > MOST_ATTRIBUTE_BYTES) throw new Failure(`${name} holds an item with over 16 MB of attributes.`);
    if (at > aheadAt + ahead.length) [ahead, aheadAt] = [stream.slice(from).bytes(Math.max(size, READ_AHEAD)), from];
    return ahead.subarray(from - aheadAt, at - aheadAt);
  }
  function length(): number {
    const short = hasShortLengths ? take(2).readUInt16BE() : 0xffff;
    return short < 0xffff ? short : take(4).readUInt32BE();
  }
  for (; at < stream.size; start = at) {
    if (!take(magic.length).equals(magic)) throw damaged(name, 'it is no FlowFile stream');
    const attributes = new Map<string, string>();
    for (let left = length(); left > 0; left--) attributes.set(take(length()).toString(), take(length()).toString());
    const from = skip(Number(take(8).readBigUInt64BE()));
    const isAhead = at <= aheadAt + ahead.length;
    const content = isAhead ? new Content(ahead, from - aheadAt, at - from) : stream.slice(from, at);
    yield { attributes: Object.fromEntries(attributes), content };
  }
}
