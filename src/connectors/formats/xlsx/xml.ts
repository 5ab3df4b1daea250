// Reads the XML of a workbook's parts from bytes. A general parser makes strings of everything, and is ten times slower.
import { COLON, QUOTE, SPACE } from '../bytes.ts';
import { spells } from '../inference/shapes.ts';

const BANG = 0x21;
const APOSTROPHE = 0x27;
const SLASH = 0x2f;
export const OPEN = 0x3c;
const EQUALS = 0x3d;
export const CLOSE = 0x3e;
const QUESTION = 0x3f;
const MOST_TOKEN_BYTES = 16 << 20;
/** Any more are passed over. No tag that is read has a tenth as many. */
const MOST_ATTRIBUTES = 256;
const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" }));

export class BadXml extends Error {}

/** Names come without their namespace prefix. */
export interface XmlHandler {
  open(name: string, tag: Tag): void;
  close?(name: string): void;
  /** May take whole elements itself, from a `<` on. Gives the position after them. */
  shortcut?(bytes: Buffer, at: number): number;
  /** As it is written, with its entities. */
  text?(bytes: Buffer, start: number, end: number): void;
}

export function decodeXml(written: string): string {
  return written.replace(/&(?:#x([\da-f]{1,6})|#(\d{1,7})|(\w+));|\r\n?/gi, (whole, hex, decimal, name) => {
    if (whole[0] === '\r') return '\n';
    const code = hex ? Number.parseInt(hex, 16) : Number(decimal);
    const character = name ? ENTITIES.get(name) : code <= 0x10ffff && String.fromCodePoint(code);
    if (!character) throw new BadXml(`${whole} is not an entity of XML`);
    return character;
  });
}

/** The attributes of the tag that has just opened. */
export class Tag {
  bytes: Buffer = Buffer.alloc(0);
  count = 0;
  /** For each attribute, where its name starts and ends, and then its value. */
  readonly spans = new Int32Array(MOST_ATTRIBUTES * 4);
  start = 0;
  end = 0;

  /** Sets `start` and `end` to an attribute's value. */
  find(name: string): boolean {
    const { spans, bytes } = this;
    for (let at = 0; at < this.count; at += 4) {
      const start = spans[at] as number;
      if ((spans[at + 1] as number) - start !== name.length || !spells(bytes, start, name)) continue;
      this.start = spans[at + 2] as number;
      this.end = spans[at + 3] as number;
      return true;
    }
    return false;
  }

  get(name: string): string | undefined {
    return this.find(name) ? decodeXml(this.bytes.toString('utf8', this.start, this.end)) : undefined;
  }
}

export class XmlReader {
  private rest: Buffer = Buffer.alloc(0);
  private depth = 0;
  private readonly tag = new Tag();
  private readonly shortNames = new Map<number, string>();

  constructor(private readonly handler: XmlHandler) {}

  take(chunk: Buffer): void {
    const bytes = this.rest.length > 0 ? Buffer.concat([this.rest, chunk]) : chunk;
    const { length } = bytes;
    this.tag.bytes = bytes;
    let done = 0;
    while (done < length) {
      let at = done;
      while (at < length && bytes[at] !== OPEN) at++;
      if (at + 2 >= length) break;
      if (at > done) this.handler.text?.(bytes, done, at);
      done = this.handler.shortcut?.(bytes, at) ?? at;
      if (done > at) continue;
      const next = bytes[at + 1];
      const end = next === BANG || next === QUESTION ? this.special(bytes, at) : this.element(bytes, at);
      if (end < 0) break;
      done = end;
    }
    this.rest = bytes.subarray(done);
    if (this.rest.length > MOST_TOKEN_BYTES) throw new BadXml('one piece of its XML is over 16 MB');
  }

  end(): void {
    if (this.depth !== 0) throw new BadXml('its XML is cut short');
  }

  /** Gives the position after the tag, or -1 if the bytes end first. */
  private element(bytes: Buffer, from: number): number {
    const { length } = bytes;
    const { tag, handler } = this;
    const isClosing = bytes[from + 1] === SLASH;
    let nameStart = isClosing ? from + 2 : from + 1;
    let at = nameStart;
    for (; at < length; at++) {
      const byte = bytes[at] as number;
      if (byte === CLOSE || byte === SLASH || byte <= SPACE) break;
      if (byte === COLON) nameStart = at + 1;
    }
    const nameEnd = at;
    let count = 0;
    for (let start = at, end = at; at < length && bytes[at] !== CLOSE; at++) {
      const byte = bytes[at] as number;
      if (byte === QUOTE || byte === APOSTROPHE) {
        tag.spans[count++] = start;
        tag.spans[count++] = end;
        tag.spans[count++] = ++at;
        while (at < length && bytes[at] !== byte) at++;
        tag.spans[count++] = at;
      } else if (byte > SPACE && byte !== EQUALS && byte !== COLON) {
        if (end !== at) start = at;
        end = at + 1;
      }
    }
    if (at >= length) return -1;
    const name = this.nameAt(bytes, nameStart, nameEnd);
    if (!isClosing) {
      tag.count = Math.min(count, tag.spans.length);
      this.depth++;
      handler.open(name, tag);
    }
    if (isClosing || bytes[at - 1] === SLASH) {
      this.depth--;
      handler.close?.(name);
    }
    return at + 1;
  }

  private nameAt(bytes: Buffer, start: number, end: number): string {
    if (end - start === 1) return String.fromCharCode(bytes[start] as number);
    if (end - start > 3 || end === start) return bytes.toString('latin1', start, end);
    const key =
      ((bytes[start] as number) << 16) |
      ((bytes[start + 1] as number) << 8) |
      (end - start === 3 ? (bytes[start + 2] as number) : 0);
    const known = this.shortNames.get(key);
    if (known) return known;
    this.shortNames.set(key, bytes.toString('latin1', start, end));
    return this.shortNames.get(key) as string;
  }

  private special(bytes: Buffer, at: number): number {
    if (spells(bytes, at, '<!D')) throw new BadXml('its XML has a DOCTYPE');
    const closer = bytes[at + 1] === QUESTION ? '?>' : spells(bytes, at, '<![') ? ']]>' : '-->';
    const end = bytes.indexOf(closer, at + 2);
    if (end < 0) return -1;
    if (closer === ']]>') {
      const text = Buffer.from(bytes.toString('utf8', at + '<![CDATA['.length, end).replaceAll('&', '&amp;'));
      this.handler.text?.(text, 0, text.length);
    }
    return end + closer.length;
  }
}

export async function readXml(chunks: AsyncIterable<Buffer>, handler: XmlHandler): Promise<void> {
  const reader = new XmlReader(handler);
  for await (const chunk of chunks) reader.take(chunk);
  reader.end();
}
