// The words of the language, and a cursor that takes them from a text.
import { syntaxError } from './slips.ts';

/** With the letters of other scripts, but not their spaces and typographic quotes. \p{L} is slow to compile. */
const LETTER = 'A-Za-z_\\u00C0-\\u1FFF\\u3040-\\uDFFF\\uF900-\\uFDFF\\uFF10-\\uFFDC';
const WORD_PART = `[\\d${LETTER}]`;
const NAME = `[${LETTER}][\\d${LETTER}#@$]*`;
/** A task's name may hold "-", but "--" starts a comment. */
const TASK_PATH = `(?:(?:${WORD_PART}|-(?!-))+\\.)+`;

const token = (source: string): RegExp => new RegExp(source, 'iy');

export const TOKENS = {
  infix: token(`\\|\\||<[=>]?|>=?|[!^]=|=(?!=)|[-+*/%]|(?:AND|OR)(?!${WORD_PART})`),
  prefix: token(`[-+]|NOT(?!${WORD_PART})`),
  number: /(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?/iy,
  variable: token(`\\$\\$(${WORD_PART}+)`),
  dollar: token(`\\$(${TASK_PATH})?(${NAME})`),
  word: token(`(?!(?:AND|OR)(?!${WORD_PART}))${NAME}(?:\\.(?:NEXTVAL|CURRVAL)(?!${WORD_PART}))?`),
  bracketed: /\[([^\]\r\n]+)\]/y,
  routine: token(`:(LKP|SP|UDF)\\.(${NAME})`),
  placeholder: token(`\\{(pipeline|secret|env):([-.\\d${LETTER}]+)\\}`),
  /** Inside a string literal: plain text, a doubled quote, or a brace that starts no placeholder. */
  stringPart: /[^'{]+|''|\{/y,
};

const BLANK = /\s+|(?:--|\/\/)[^\r\n]*/y;

export class Scanner {
  offset = 0;

  constructor(readonly text: string) {
    this.skipBlanks();
  }

  get next(): string | undefined {
    return this.text[this.offset];
  }

  /** Takes the token if it comes next, and the blanks and comments after it. */
  take(pattern: RegExp): RegExpExecArray | null {
    const match = this.takeExactly(pattern);
    if (match) this.skipBlanks();
    return match;
  }

  takeExactly(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.offset;
    const match = pattern.exec(this.text);
    if (match) this.offset = pattern.lastIndex;
    return match;
  }

  takeCharacter(character: string): boolean {
    if (this.next !== character) return false;
    this.offset++;
    this.skipBlanks();
    return true;
  }

  fail(expected: string): never {
    throw syntaxError(this.text, this.offset, expected);
  }

  private skipBlanks(): void {
    while (this.offset < this.text.length) {
      BLANK.lastIndex = this.offset;
      if (!BLANK.test(this.text)) return;
      this.offset = BLANK.lastIndex;
    }
  }
}
