// Between an item's bytes and text. What a character set cannot hold is refused, never replaced.
import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';
import { Failure } from '../common/failure.ts';
import type { Content } from './content.ts';
import { compiled } from './expressions.ts';

const CHUNK_BYTES = 256 * 1024;

export const BYTE_ORDER_MARK = '\ufeff';

/** The mark with which Excel and Notepad start a file is no part of its first line. */
export const unmarked = (text: string): string => (text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text);

export class Charset {
  static readonly utf8 = new Charset('UTF-8');
  readonly isUtf8: boolean;
  /** Java's UTF-16 reads either byte order, and writes a mark and then the high bytes first. */
  private readonly isMarked: boolean;
  /** What ISO-8859-1 or ASCII lacks. The library, like a browser, would take both for windows-1252. */
  private readonly lacks: RegExp | undefined;

  constructor(private readonly name: string) {
    this.isUtf8 = /^utf-?8$/i.test(name);
    this.isMarked = /^utf-?16$/i.test(name);
    if (/^(iso[-_]?8859[-_]?1|latin-?1)$/i.test(name)) this.lacks = /[\u0100-\uffff]/g;
    if (/^(us-)?ascii$/i.test(name)) this.lacks = /[\x80-\uffff]/g;
    if (!this.isUtf8 && !this.lacks && !iconv.encodingExists(name))
      throw new Failure(`"${name}" is not a character set.`, 'Write one such as UTF-8, ISO-8859-1 or windows-1252.');
  }

  private nameFor(start: Buffer): string {
    if (!this.isMarked) return this.name;
    return start[0] === 0xff && start[1] === 0xfe ? 'utf-16le' : 'utf-16be';
  }

  private refuse(): never {
    throw new Failure(
      `The content is not ${this.name} text.`,
      'Set character_set to the one it was saved in, such as windows-1252.',
    );
  }

  /** Bytes that are not text become U+FFFD. For searching and showing only. */
  glance(bytes: Buffer): string {
    if (this.lacks) return bytes.toString('latin1').replace(this.lacks, '\ufffd');
    return this.isUtf8 ? bytes.toString() : iconv.decode(bytes, this.nameFor(bytes));
  }

  decode(bytes: Buffer): string {
    const text = this.glance(bytes);
    return text.includes('\ufffd') && !(this.isUtf8 && isUtf8(bytes)) ? this.refuse() : text;
  }

  /** The content as text, a piece at a time. */
  *pieces(content: Content): Generator<string> {
    const utf8 = this.isUtf8 ? new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }) : undefined;
    const other = utf8 || this.lacks ? undefined : iconv.getDecoder(this.nameFor(content.bytes(2)));
    for (let start = 0; start < content.size; start += CHUNK_BYTES) {
      const bytes = content.slice(start, start + CHUNK_BYTES).bytes();
      const stream = start + CHUNK_BYTES < content.size;
      let text: string;
      try {
        text = other
          ? other.write(bytes) + ((!stream && other.end()) || '')
          : (utf8?.decode(bytes, { stream }) ?? this.decode(bytes));
      } catch {
        this.refuse();
      }
      yield other && text.includes('\ufffd') ? this.refuse() : text;
    }
  }

  /** `isFirst` is false for the later pieces of one content. */
  encode(text: string, isFirst = true): Buffer {
    if (this.isUtf8) return Buffer.from(text);
    if (this.isMarked) return Buffer.from(iconv.encode(text, 'utf-16be', { addBOM: isFirst && text !== '' }));
    const bytes = this.lacks ? Buffer.from(text, 'latin1') : Buffer.from(iconv.encode(text, this.name));
    if (this.lacks ? text.search(this.lacks) < 0 : this.glance(bytes) === text.replace(/^\ufeff/, '')) return bytes;
    throw new Failure(
      `The text has a character that ${this.name} lacks.`,
      'Use UTF-8, or replace the character first.',
    );
  }
}

export const charset = compiled((name) => new Charset(name.trim()))
  .prefault('UTF-8')
  .meta({ description: 'The character set of the content.' });
