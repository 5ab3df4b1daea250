import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  CR,
  LF,
  MINUS,
  OPEN_BRACE,
  OPEN_BRACKET,
  PLUS,
  POINT,
  QUOTE,
  SPACE,
  TAB,
  ZERO,
} from '../bytes.ts';
import { spells } from '../inference/shapes.ts';
import { excerpt, Fault, type Window } from '../text-file.ts';

export type JsonKind = 'null' | 'boolean' | 'number' | 'string' | 'nested';

const LETTER_E = 0x65;
const MOST_DEPTH = 500;
const FIX = 'Each record must be one whole JSON object, and in JSON Lines on a line of its own.';

function endOfDigits(bytes: Buffer, start: number): number {
  let at = start;
  while (((bytes[at] as number) - ZERO) >>> 0 <= 9) at++;
  return at > start ? at : -1;
}

/** The end of the JSON number at `start`, or -1. Some other byte must follow it. */
export function endOfNumber(bytes: Buffer, start: number): number {
  let at = bytes[start] === MINUS ? start + 1 : start;
  at = bytes[at] === ZERO ? at + 1 : endOfDigits(bytes, at);
  if (at > 0 && bytes[at] === POINT) at = endOfDigits(bytes, at + 1);
  if (at < 0 || ((bytes[at] as number) | 0x20) !== LETTER_E) return at;
  return endOfDigits(bytes, bytes[at + 1] === PLUS || bytes[at + 1] === MINUS ? at + 2 : at + 1);
}

/** Walks the members of each line's object. A window ends in a line end, at which every loop here stops. */
export class JsonScanner {
  bytes: Buffer;
  /** The key and the value are spans of `bytes`, with their quotes. */
  keyStart = 0;
  keyEnd = 0;
  start = 0;
  end = 0;
  kind: JsonKind = 'null';
  /** Whether a string value holds escapes. */
  escaped = false;
  private rowStart = 0;
  private at = 0;
  private isFirst = true;

  constructor(private readonly window: Window) {
    this.bytes = window.bytes;
  }

  /** Where the row starts in the text. */
  get offset(): number {
    return this.window.offset + this.rowStart;
  }

  /** Enters the next object. The one before must have been walked to its end. */
  nextRow(): boolean {
    const { bytes } = this;
    let byte: number | undefined;
    do {
      if (this.at === bytes.length) return false;
      this.rowStart = this.at;
      byte = this.take();
    } while (byte === LF || byte === CR);
    if (byte !== OPEN_BRACE) throw this.expected('an object', this.at - 1);
    this.isFirst = true;
    return true;
  }

  nextMember(): boolean {
    let byte = this.take();
    if (byte === CLOSE_BRACE) {
      byte = this.take();
      // Objects that were joined end to end have nothing between them.
      if (byte === OPEN_BRACE) this.at--;
      else if (byte !== LF && byte !== CR) throw this.expected('the end of the line', this.at - 1);
      return false;
    }
    if (!this.isFirst) {
      if (byte !== COMMA) throw this.expected('"," or "}"', this.at - 1);
      byte = this.take();
    }
    this.isFirst = false;
    if (byte !== QUOTE) throw this.expected('a key in double quotes', this.at - 1);
    this.keyStart = this.at - 1;
    this.at = this.keyEnd = this.endOfString(this.at);
    if (this.take() !== COLON) throw this.expected('":"', this.at - 1);
    this.escaped = false;
    byte = this.take();
    this.start = this.at - 1;
    this.at = this.end = this.endOfValue(byte, this.start);
    return true;
  }

  /** The value as it is written. */
  json(): string {
    return this.bytes.toString('utf8', this.start, this.end);
  }

  /** A string's characters, or any other value as it is written. */
  text(): string {
    return this.kind === 'string' ? this.decode(this.start, this.end) : this.json();
  }

  key(): string {
    return this.decode(this.keyStart, this.keyEnd);
  }

  fault(problem: string, fix = FIX): Fault {
    return new Fault(this.offset, problem, fix);
  }

  private decode(start: number, end: number): string {
    const written = this.bytes.toString('utf8', start, end);
    let text: string;
    try {
      text = JSON.parse(written);
    } catch {
      throw this.fault(
        `the string ${excerpt(written.slice(1, -1))} has an escape that JSON lacks.`,
        'Double its backslashes.',
      );
    }
    if (!/\p{Surrogate}/u.test(text)) return text;
    throw this.fault(`the string ${excerpt(text)} holds half of a Unicode surrogate pair.`, 'Complete or remove it.');
  }

  /** The next byte that is not a space. */
  private take(): number | undefined {
    let byte = this.bytes[this.at++];
    while (byte === SPACE || byte === TAB) byte = this.bytes[this.at++];
    return byte;
  }

  private endOfValue(first: number | undefined, start: number): number {
    const { bytes } = this;
    if (first === QUOTE) {
      this.kind = 'string';
      return this.endOfString(start + 1);
    }
    if (first === OPEN_BRACE || first === OPEN_BRACKET) {
      this.kind = 'nested';
      return this.endOfNested(start);
    }
    this.kind = 'number';
    const end = endOfNumber(bytes, start);
    if (end > 0) return end;
    this.kind = spells(bytes, start, 'null') ? 'null' : 'boolean';
    if (this.kind === 'null' || spells(bytes, start, 'true')) return start + 4;
    if (spells(bytes, start, 'false')) return start + 5;
    throw this.expected('a JSON value', start);
  }

  private endOfString(from: number): number {
    const { bytes } = this;
    for (let at = from; ; at++) {
      let byte = bytes[at] as number;
      if (byte === QUOTE) return at + 1;
      if (byte === BACKSLASH) {
        this.escaped = true;
        byte = bytes[++at] as number;
      }
      if (byte < SPACE) throw this.expected('a closing quote, or an escape such as \\n', at);
    }
  }

  /** Only matches the brackets: the survey checks what is between them. */
  private endOfNested(start: number): number {
    const { bytes } = this;
    for (let at = start, depth = 0; ; ) {
      const byte = bytes[at++];
      if (byte === QUOTE) at = this.endOfString(at);
      else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
        if (--depth === 0) return at;
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        if (++depth > MOST_DEPTH)
          throw this.fault(`a value is nested deeper than the limit of ${MOST_DEPTH}.`, 'Flatten it.');
      } else if (byte === LF || byte === CR) throw this.expected('a closing bracket', at - 1);
    }
  }

  private expected(what: string, at: number): Fault {
    const [rest] = this.bytes.toString('utf8', at, at + 40).split(/[\r\n]/);
    return this.fault(`expected ${what}, but ${rest ? `found ${excerpt(rest)}` : 'the line ends'}.`);
  }
}
