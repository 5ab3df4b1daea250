// Reads JSON. JSON.parse will not do: it rounds numbers, and moves keys that look like numbers to the front.
import { Failure } from '../../../common/failure.ts';
import { type Json, JsonNumber, type JsonObject } from './value.ts';

const DEEPEST = 500;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORDS: [string, Json][] = [
  ['true', true],
  ['false', false],
  ['null', null],
];
const [QUOTE, COMMA, COLON, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Array.from(
  '",:\\[]{}',
  (mark) => mark.charCodeAt(0),
);

class Reader {
  private at: number;

  constructor(private readonly text: string) {
    this.at = text.startsWith('\ufeff') ? 1 : 0;
  }

  /** With `eachElement`, the elements of an outermost array go there, and not into the array. */
  document(eachElement?: (element: Json) => void): Json {
    const value = eachElement && this.peek() === OPEN_LIST ? this.list(0, eachElement) : this.value(0);
    return Number.isNaN(this.peek()) ? value : this.fail('the end');
  }

  each(take: (value: Json) => void): void {
    while (!Number.isNaN(this.peek())) take(this.value(0));
  }

  private fail(expected: string): never {
    const lineStart = this.text.lastIndexOf('\n', this.at - 1) + 1;
    const line = this.text.slice(0, lineStart).split('\n').length;
    throw new Failure(
      `The text is not valid JSON: at line ${line}, column ${this.at - lineStart + 1}, expected ${expected}.`,
      expected === 'the end'
        ? 'If it holds one document on each line, split it into lines first.'
        : 'Check what gave it.',
    );
  }

  private peek(): number {
    let code = this.text.charCodeAt(this.at);
    while (code === 32 || code === 10 || code === 13 || code === 9) code = this.text.charCodeAt(++this.at);
    return code;
  }

  private take(mark: number | undefined): boolean {
    if (this.peek() !== mark) return false;
    this.at++;
    return true;
  }

  private value(depth: number): Json {
    const code = this.peek();
    if (code === QUOTE) return this.string();
    if (depth > DEEPEST) throw new Failure('The JSON is nested more than 500 deep.', 'Check what gave it.');
    if (code === OPEN_OBJECT) return this.object(depth);
    if (code === OPEN_LIST) return this.list(depth);
    const start = this.at;
    NUMBER.lastIndex = start;
    if (NUMBER.test(this.text)) {
      this.at = NUMBER.lastIndex;
      return new JsonNumber(this.text.slice(start, this.at));
    }
    const [word, value] = WORDS.find(([name]) => this.text.startsWith(name, start)) ?? this.fail('a value');
    this.at += word.length;
    return value;
  }

  private list(depth: number, eachElement?: (element: Json) => void): Json[] {
    const list: Json[] = [];
    this.at++;
    if (this.take(CLOSE_LIST)) return list;
    do {
      const element = this.value(depth + 1);
      if (eachElement) eachElement(element);
      else list.push(element);
    } while (this.take(COMMA));
    return this.take(CLOSE_LIST) ? list : this.fail('"," or "]"');
  }

  private object(depth: number): JsonObject {
    const object: JsonObject = new Map();
    this.at++;
    if (this.take(CLOSE_OBJECT)) return object;
    do {
      const key = this.peek() === QUOTE ? this.string() : this.fail('a key in double quotes');
      object.set(key, this.take(COLON) ? this.value(depth + 1) : this.fail('":"'));
    } while (this.take(COMMA));
    return this.take(CLOSE_OBJECT) ? object : this.fail('"," or "}"');
  }

  private string(): string {
    const { text, at: start } = this;
    let isPlain = true;
    let end = start + 1;
    for (let code = text.charCodeAt(end); code !== QUOTE; code = text.charCodeAt(++end)) {
      if (code === BACKSLASH) [isPlain, end] = [false, end + 1];
      else if (!(code >= 32)) this.fail('a string that ends on its line, with no control characters');
    }
    try {
      const value = isPlain ? text.slice(start + 1, end) : JSON.parse(text.slice(start, end + 1));
      this.at = end + 1;
      return value;
    } catch {
      return this.fail('a string with valid escapes');
    }
  }
}

export function parseJson(text: string, eachElement?: (element: Json) => void): Json {
  return new Reader(text).document(eachElement);
}

/** For a text of one document after another. */
export function parseEachJson(text: string, take: (value: Json) => void): void {
  new Reader(text).each(take);
}

export function tryJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}
