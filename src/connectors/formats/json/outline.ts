// Follows the outer structure of a JSON text, a chunk at a time. What is inside a record is the row scanner's to check.
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  CR,
  LF,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
  TAB,
} from '../bytes.ts';
import { excerpt, Fault } from '../text-file.ts';

/** Keys from the top down. */
export type JsonPath = string[];

const DEEPEST_WRAPPER = 16;
const LONGEST_TOKEN = 1024;
const FIX = 'Correct the JSON, or check that the file is whole.';
const SCALAR = /^(true|false|null|-?\d[-+.\deE]*)$/;
const EXPECTED = {
  value: 'a JSON value',
  key: 'a key in double quotes',
  colon: '":"',
  next: '"," or a closing bracket',
};

export interface Sightings {
  /** An object that is a list's member, or `wanted` itself, starts. */
  record?(path: JsonPath): void;
  list?(path: JsonPath): void;
}

export class Outline {
  /** How many values the text holds at its top level. */
  documents = 0;
  /** Whether something stood at `wanted`. */
  found = false;
  /** Whether anything but objects and empty lists stands outside the records. */
  hasScalars = false;
  private offset = 0;
  /** The key that each open object is at. */
  private readonly path: JsonPath = [];
  private list: 'wanted' | 'other' | undefined;
  private expects: keyof typeof EXPECTED = 'value';
  private mayClose = false;
  /** The start of a key or scalar that is being read, with one character for each byte. */
  private token: string | undefined;
  /** The depth in a value that is passed over whole. */
  private depth = 0;
  private isRecord = false;
  private inString = false;
  private isEscaped = false;

  constructor(
    private readonly wanted: JsonPath | undefined,
    private readonly sightings: Sightings = {},
  ) {}

  /** Turns the chunk, in place, into JSON Lines of the wanted records. Every byte keeps its offset. */
  take(bytes: Buffer): Buffer {
    for (let at = 0; at < bytes.length; ) {
      if (this.depth > 0) at = this.passOver(bytes, at);
      else {
        this.step(bytes[at] as number, at);
        if (this.depth === 0 || !this.isRecord) bytes[at] = LF;
        at++;
      }
    }
    this.offset += bytes.length;
    return bytes;
  }

  end(): void {
    if (!this.inString) this.take(Buffer.of(LF));
    if (this.depth > 0 || this.inString || this.list || this.path.length > 0) {
      throw new Fault(Math.max(0, this.offset - 2), 'the JSON ends before all its brackets are closed.', FIX);
    }
  }

  private passOver(bytes: Buffer, from: number): number {
    const { length } = bytes;
    let { depth, inString } = this;
    let at = this.isEscaped ? from + 1 : from;
    while (at < length && depth > 0) {
      let byte = bytes[at++] as number;
      if (inString) {
        while (byte !== QUOTE && byte !== BACKSLASH && at < length) byte = bytes[at++] as number;
        if (byte === QUOTE) inString = false;
        else if (byte === BACKSLASH) at++;
      } else if (byte === QUOTE) inString = true;
      else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) depth++;
      else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) depth--;
      else if (byte === LF || byte === CR) bytes[at - 1] = TAB;
    }
    this.isEscaped = at > length;
    this.depth = depth;
    this.inString = inString;
    if (!this.isRecord) bytes.fill(LF, from, Math.min(at, length));
    return at;
  }

  private step(byte: number, at: number): void {
    if (this.token !== undefined && this.continuesToken(byte, at)) return;
    if (byte === SPACE || byte === LF || byte === CR || byte === TAB) return;
    const { expects, list, path } = this;
    const mayClose = this.mayClose || (expects === 'next' && (list !== undefined || path.length > 0));
    this.mayClose = false;
    if (mayClose && byte === (list ? CLOSE_BRACKET : CLOSE_BRACE)) {
      if (list) this.list = undefined;
      else path.pop();
      this.endValue();
    } else if (expects === 'value') this.startValue(byte, at);
    else if (expects === 'key' && byte === QUOTE) [this.token, this.inString] = ['', true];
    else if (expects === 'colon' && byte === COLON) this.expects = 'value';
    else if (expects === 'next' && byte === COMMA) this.expects = list ? 'value' : 'key';
    else throw this.unexpected(EXPECTED[expects], String.fromCharCode(byte), at);
  }

  private startValue(byte: number, at: number): void {
    const { list, path, wanted } = this;
    if (!list && path.length === 0) this.documents++;
    const isWanted = list
      ? list === 'wanted'
      : wanted?.length === path.length && wanted.every((key, depth) => key === path[depth]);
    this.found ||= isWanted;
    if (byte === OPEN_BRACKET && !list) {
      [this.list, this.mayClose] = [isWanted ? 'wanted' : 'other', true];
      this.sightings.list?.(path);
      return;
    }
    // An API may say "nothing" with null in place of a list.
    if (isWanted && byte !== OPEN_BRACE && (list || byte !== 0x6e)) {
      const fix = 'A table is a list of objects, such as [{"id": 1}, {"id": 2}].';
      throw this.unexpected('an object', String.fromCharCode(byte), at, fix);
    }
    if (byte !== OPEN_BRACE && byte !== OPEN_BRACKET) {
      this.hasScalars = true;
      this.inString = byte === QUOTE;
      this.token = String.fromCharCode(byte);
    } else if (list || isWanted || path.length === DEEPEST_WRAPPER) {
      if (byte === OPEN_BRACE && (list || isWanted)) this.sightings.record?.(path);
      this.depth = 1;
      this.isRecord = isWanted;
      this.endValue();
    } else {
      path.push('');
      [this.expects, this.mayClose] = ['key', true];
    }
  }

  /** False for the byte after a bare scalar, which is no part of it. */
  private continuesToken(byte: number, at: number): boolean {
    const token = this.token as string;
    const character = String.fromCharCode(byte);
    const goesOn = this.inString ? this.isEscaped || byte !== QUOTE : /[-+.\w]/.test(character);
    this.isEscaped = this.inString && !this.isEscaped && byte === BACKSLASH;
    if (goesOn) {
      if (token.length < LONGEST_TOKEN) this.token = token + character;
      return true;
    }
    const wasString = this.inString;
    [this.token, this.inString] = [undefined, false];
    if (!wasString && !SCALAR.test(token)) throw this.unexpected(EXPECTED.value, token, at - 1);
    if (this.expects === 'key') [this.path[this.path.length - 1], this.expects] = [keyOf(token), 'colon'];
    else this.endValue();
    return wasString;
  }

  private endValue(): void {
    this.expects = this.list || this.path.length > 0 ? 'next' : 'value';
  }

  private unexpected(what: string, found: string, at: number, fix = FIX): Fault {
    return new Fault(this.offset + at, `expected ${what}, but found ${excerpt(found)}.`, fix);
  }
}

function keyOf(token: string): string {
  const written = Buffer.from(token, 'latin1').toString();
  try {
    return JSON.parse(`"${written}"`);
  } catch {
    return written;
  }
}
