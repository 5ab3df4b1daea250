// Nearly every cell is `<c r="B7" s="3" t="s"><v>12</v></c>`, or holds `<is><t>text</t></is>`. Reading those in one
// pass takes a third of the time that their tags would one by one.
import { QUOTE, ZERO } from '../bytes.ts';
import { startsEscape } from './cell-text.ts';
import { CLOSE, OPEN } from './xml.ts';

const LETTER_A = 0x41;

/** The type of a cell that names none. */
export const NUMBER = 0x6e;

/** Four bytes of markup, which one comparison finds. */
const word = (markup: string): number => Buffer.from(markup).readInt32LE();
const [CELL, ADDRESS, STYLE, TYPE] = [word('<c r'), word(' r="'), word(' s="'), word(' t="')];
const [VALUE, VALUE_END, CELL_END] = [word('><v>'), word('</v>'), word('</c>')];
const [INLINE, TEXT, TEXT_END, INLINE_END] = [word('><is'), word('><t>'), word('</t>'), word('</is')];
/** Outside the value, no usual cell is longer, so its parts need no other test for the end of the bytes. */
const MOST_MARKUP_BYTES = 64;

export class UsualCell {
  column = 0;
  style = 0;
  /** Its type, if that is one letter, and otherwise 0. */
  letter = 0;
  /** Its value is `bytes[start..end]`, with nothing in it to decode. */
  start = 0;
  end = 0;
  private bytes: Buffer = Buffer.alloc(0);
  private words: DataView = new DataView(new ArrayBuffer(0));

  /** Gives the position after the cell, or -1 if no usual cell starts at `from`. */
  read(bytes: Buffer, from: number): number {
    if (bytes !== this.bytes)
      [this.bytes, this.words] = [bytes, new DataView(bytes.buffer, bytes.byteOffset, bytes.length)];
    const { words } = this;
    const limit = bytes.length - MOST_MARKUP_BYTES;
    if (from >= limit || words.getInt32(from, true) !== CELL || words.getInt32(from + 2, true) !== ADDRESS) return -1;
    let at = this.attributes(bytes, from + 6);
    if (at < 0) return -1;
    const isInline = words.getInt32(at, true) === INLINE && words.getInt32(at + 4, true) === TEXT;
    if (!isInline && words.getInt32(at, true) !== VALUE) return -1;
    at += isInline ? 8 : 4;
    this.start = at;
    for (; at < limit && bytes[at] !== OPEN; at++) if (startsEscape(bytes, at)) return -1;
    this.end = at;
    if (at >= limit || words.getInt32(at, true) !== (isInline ? TEXT_END : VALUE_END)) return -1;
    if (isInline && (words.getInt32(at + 4, true) !== INLINE_END || bytes[at + 8] !== CLOSE)) return -1;
    at += isInline ? 9 : 4;
    return words.getInt32(at, true) === CELL_END ? at + 4 : -1;
  }

  /** From the address on. Gives the position after the last one. */
  private attributes(bytes: Buffer, from: number): number {
    let at = from;
    let column = 0;
    let style = 0;
    for (; at < from + 3 && ((bytes[at] as number) - LETTER_A) >>> 0 < 26; at++)
      column = column * 26 + (bytes[at] as number) - LETTER_A + 1;
    while (at < from + 10 && ((bytes[at] as number) - ZERO) >>> 0 <= 9) at++;
    if (bytes[at++] !== QUOTE) return -1;
    if (this.words.getInt32(at, true) === STYLE) {
      const last = at + 9;
      for (at += 4; at < last && ((bytes[at] as number) - ZERO) >>> 0 <= 9; at++)
        style = style * 10 + (bytes[at] as number) - ZERO;
      if (bytes[at++] !== QUOTE) return -1;
    }
    this.letter = NUMBER;
    if (this.words.getInt32(at, true) === TYPE) {
      const start = at + 4;
      for (at = start; at < start + 9 && bytes[at] !== QUOTE; ) at++;
      this.letter = at === start + 1 ? (bytes[start] as number) : 0;
      if (bytes[at++] !== QUOTE) return -1;
    }
    this.column = column - 1;
    this.style = style;
    return at;
  }
}
