import { CR, LF, QUOTE, SPACE } from '../bytes.ts';
import { MOST_COLUMNS } from '../column-names.ts';
import { Fault, type Window } from '../text-file.ts';

export interface Syntax {
  delimiter: number;
  quote: number;
  /** The quote itself, when quotes are doubled. */
  escape: number;
  /** Whether a space follows each delimiter. */
  spaced: boolean;
}

const QUOTED = 1;
const ESCAPED = 2;

/** Finds the fields of one row at a time. A field is `bytes[starts[i]..ends[i]]`, without its outer quotes. */
export class CsvScanner {
  starts = new Int32Array(0);
  ends = new Int32Array(0);
  private flags = new Uint8Array(0);
  /** The bytes at which an unquoted field needs a closer look. */
  private readonly stops = new Uint8Array(256);
  private window: Window = { bytes: Buffer.alloc(0), offset: 0, last: true, used: 0 };
  bytes: Buffer = this.window.bytes;
  fields = 0;
  rowStart = 0;
  rowEnd = 0;
  /** Whether the window's rows so far hold anything that wire CSV would spell differently. */
  irregular = false;
  /** How many of them end in CRLF, which does not count as irregular. */
  crlfRows = 0;

  constructor(readonly syntax: Syntax) {
    for (const byte of [syntax.delimiter, LF, CR, QUOTE]) this.stops[byte] = 1;
  }

  /** Where the row starts in the text. */
  get offset(): number {
    return this.window.offset + this.rowStart;
  }

  open(window: Window): void {
    this.window = window;
    this.bytes = window.bytes;
    // A row has no more fields than bytes, and a flow scans thousands of tiny texts.
    const most = Math.min(MOST_COLUMNS, window.bytes.length);
    if (most > this.starts.length)
      [this.starts, this.ends, this.flags] = [new Int32Array(most), new Int32Array(most), new Uint8Array(most)];
    this.rowEnd = 0;
    this.irregular = false;
    this.crlfRows = 0;
  }

  /** Moves to the next row. When the window holds no more whole rows, it gives the rest back. */
  next(): boolean {
    const { bytes, starts, ends, flags, stops } = this;
    const { delimiter, quote, spaced } = this.syntax;
    let at = this.rowEnd;
    if (at === bytes.length) return false;
    this.rowStart = at;
    for (let field = 0; field < MOST_COLUMNS; field++) {
      if (spaced && field > 0 && bytes[at] === SPACE) at++;
      let byte = bytes[at] as number;
      if (byte === quote) {
        at = this.quotedField(field, at + 1);
        if (at < 0) return false;
        byte = bytes[at] as number;
      } else {
        starts[field] = at;
        // A window ends in a line end, so this needs no bound.
        for (;;) {
          while (stops[byte] === 0) byte = bytes[++at] as number;
          if (byte !== QUOTE) break;
          this.irregular = true;
          byte = bytes[++at] as number;
        }
        ends[field] = at;
        flags[field] = 0;
      }
      at++;
      if (byte === delimiter) continue;
      if (byte === CR && at < bytes.length && bytes[at] === LF) {
        this.crlfRows++;
        at++;
      } else if (byte === CR) this.irregular = true;
      this.fields = field + 1;
      this.rowEnd = at;
      return true;
    }
    throw new Fault(this.offset, `the row has more than the limit of ${MOST_COLUMNS} fields.`, 'Check "delimiter".');
  }

  /**
   * Moves past up to `most` rows that match a sticky expression, without finding their fields, and counts them.
   * @param text The window with one character for each byte.
   */
  skipMatching(row: RegExp, text: string, most: number): number {
    let skipped = 0;
    for (row.lastIndex = this.rowEnd; skipped < most && row.test(text); skipped++) {
      this.rowStart = this.rowEnd;
      this.rowEnd = row.lastIndex;
      if (this.bytes[this.rowEnd - 2] === CR) this.crlfRows++;
    }
    return skipped;
  }

  isQuoted(field: number): boolean {
    return this.flags[field] !== 0;
  }

  /** Whether the field's bytes hold escapes, and so are not yet its value. */
  isEscaped(field: number): boolean {
    return this.flags[field] === ESCAPED;
  }

  text(field: number): string {
    const text = this.bytes.toString('utf8', this.starts[field], this.ends[field]);
    if (!this.isEscaped(field)) return text;
    const { quote, escape: escaper } = this.syntax;
    let value = '';
    let from = 0;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      const following = text.charCodeAt(at + 1);
      if (code === quote || (code === escaper && (following === quote || following === escaper))) {
        value += text.slice(from, at++);
        from = at;
      }
    }
    return value + text.slice(from);
  }

  texts(): string[] {
    return Array.from({ length: this.fields }, (_, field) => this.text(field));
  }

  /** Gives the position of the delimiter or line end after the field, or -1 if the window ends first. */
  private quotedField(field: number, start: number): number {
    const { bytes } = this;
    const { length } = bytes;
    const { delimiter, quote, escape: escaper } = this.syntax;
    let flag = QUOTED;
    let at = start;
    for (; at < length; at++) {
      const byte = bytes[at];
      if (byte !== quote && byte !== escaper) continue;
      const following = bytes[at + 1];
      if (following === quote || following === byte) {
        flag = ESCAPED;
        at++;
      } else if (byte === quote) break;
    }
    if (at >= length) return this.unfinished(start);
    this.starts[field] = start;
    this.ends[field] = at++;
    this.flags[field] = flag;
    for (let byte = bytes[at]; byte !== delimiter && byte !== LF && byte !== CR; byte = bytes[++at]) {
      if (byte !== SPACE) throw this.strayQuote(start);
      this.irregular = true;
    }
    return at;
  }

  private unfinished(start: number): number {
    const { window } = this;
    const fix = 'Close it. If quotes are plain text in this file, set "quote: none".';
    if (window.last) throw new Fault(window.offset + start, 'a quote opens here and is never closed.', fix);
    window.used = this.rowStart;
    return -1;
  }

  private strayQuote(start: number): Fault {
    return new Fault(
      this.window.offset + start,
      'a quoted field starts here, and more text follows the quote that closes it.',
      `Double the quotes inside it, or close it. If they are written \\", set "escape: '\\'"; if quotes are plain text, set "quote: none".`,
    );
  }
}
