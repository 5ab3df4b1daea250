import { ByteSink } from '../byte-sink.ts';
import { CR } from '../bytes.ts';
import { decodeXml } from './xml.ts';

const AMPERSAND = 0x26;
const UNDERSCORE = 0x5f;

export function startsEscape(bytes: Buffer, at: number): boolean {
  const byte = bytes[at];
  return byte === AMPERSAND || byte === CR || (byte === UNDERSCORE && bytes[at + 1] === 0x78);
}

/** Gathers the text of `<v>` and `<t>` elements, leaving out the reading aids (`<rPh>`) of Japanese text. */
export class CellText {
  readonly sink = new ByteSink();
  private isGathering = false;
  private isPhonetic = false;

  open(name: string): void {
    if (name === 'v' || name === 't') this.isGathering = !this.isPhonetic;
    else if (name === 'rPh') this.isPhonetic = true;
  }

  close(name: string): void {
    this.isGathering = false;
    if (this.isPhonetic && name === 'rPh') this.isPhonetic = false;
  }

  text(bytes: Buffer, start: number, end: number): void {
    if (this.isGathering) this.sink.copy(bytes, start, end);
  }

  /** Resolves the escapes from `start` on: XML's, and Excel's `_x000D_` for what XML cannot hold. */
  decode(start: number): void {
    const { sink } = this;
    const { buffer, size } = sink;
    for (let at = start; at < size; at++) {
      if (!startsEscape(buffer, at)) continue;
      const text = decodeXml(buffer.toString('utf8', start, size));
      sink.size = start;
      sink.text(text.replace(/_x([\da-fA-F]{4})_/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))));
      return;
    }
  }
}

const ESCAPES = new Map(Object.entries({ '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', '\r': '&#13;' }));

export function escapeCellText(text: string): string {
  return text.replace(
    /[&<>"\ufffe\uffff]|[^\P{Cc}\t\n\u007f-\u009f]|_(?=x[\da-fA-F]{4}[_\p{Cc}\ufffe\uffff])/gu,
    (sign) => ESCAPES.get(sign) ?? `_x${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
  );
}
