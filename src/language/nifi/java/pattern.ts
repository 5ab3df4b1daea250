// Java's regular expressions, in bounded time: on JavaScript's engine or RE2's where that gives the same answer, else on our own.
import { RE2JS, RE2JSSyntaxException } from 're2js';
import { Failure } from '../../../common/failure.ts';
import { quoted, remembering } from '../../expression/limits.ts';
import { parsed } from '../syntax.ts';
import { parse } from './regex.generated.js';
import { Backtracker } from './regex-backtrack.ts';
import { type LinearForm, linearForm } from './regex-linear.ts';
import { type NativeForm, nativeForm } from './regex-native.ts';
import { compileProgram, type Program } from './regex-program.ts';
import type { RegexTree } from './regex-tree.ts';

export interface Match {
  start: number;
  end: number;
  /** Group 0 is the whole match. A group that took no part is null. */
  groups: (string | null)[];
}

const LONGEST_PATTERN = 10_000;

/** Where the search goes on after a match. */
function after(text: string, start: number, end: number): number {
  return end > start ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
}

function nativeSearcher(expression: RegExp, text: string): () => Match | undefined {
  let from = 0;
  return () => {
    expression.lastIndex = from;
    const found = expression.exec(text);
    if (!found) return undefined;
    const end = expression.lastIndex;
    from = after(text, found.index, end);
    return { start: found.index, end, groups: found.map((group) => group ?? null) };
  };
}

export class JavaPattern {
  readonly groupCount: number;
  readonly groupNames: ReadonlyMap<string, number>;
  private readonly program: Program;
  private readonly native: NativeForm | undefined;
  private linear: LinearForm | undefined;
  private compiled: RE2JS | undefined;

  constructor(source: string, flags: string) {
    const what = `The pattern ${quoted(source)}`;
    if (source.length > LONGEST_PATTERN) throw new Failure(`${what} is longer than 10,000 characters.`, 'Split it up.');
    const tree = parsed<RegexTree>(
      (text) => parse(text, { flags }),
      source,
      what,
      'Put \\ before a character that stands for itself.',
    );
    this.groupCount = tree.groups;
    this.groupNames = tree.names;
    this.program = compileProgram(tree);
    this.native = nativeForm(tree.root);
    this.linear = linearForm(tree.root);
  }

  private engineFor(text: string): RE2JS | undefined {
    if (!this.linear?.suits(text)) return undefined;
    try {
      this.compiled ??= RE2JS.compile(this.linear.source);
    } catch (error) {
      // RE2 lacks some Unicode properties, and counts above 1,000.
      if (!(error instanceof RE2JSSyntaxException)) throw error;
      this.linear = undefined;
    }
    return this.compiled;
  }

  /** Whether the whole text matches. */
  matches(text: string): boolean {
    if (text.length <= (this.native?.longest ?? -1)) return this.wholeMatch(text) !== undefined;
    return this.engineFor(text)?.testExact(text) ?? new Backtracker(this.program, text).search(0, true) !== undefined;
  }

  find(text: string): Match | undefined {
    return this.searcher(text)();
  }

  wholeMatch(text: string): Match | undefined {
    return this.searcher(text, true)();
  }

  /** Each call of the result gives the next match. */
  searcher(text: string, whole = false): () => Match | undefined {
    const { native } = this;
    if (native && text.length <= native.longest) return nativeSearcher(whole ? native.whole : native.anywhere, text);
    const matcher = this.engineFor(text)?.matcher(text);
    if (matcher) {
      return () => {
        if (!(whole ? matcher.matches() : matcher.find())) return undefined;
        const groups = [];
        for (let group = 0; group <= this.groupCount; group++) groups.push(matcher.group(group));
        return { start: matcher.start(), end: matcher.end(), groups };
      };
    }
    const backtracker = new Backtracker(this.program, text);
    let from = 0;
    return () => {
      const slots = backtracker.search(from, whole);
      if (!slots) return undefined;
      const [start = 0, end = 0] = slots;
      from = after(text, start, end);
      const groups = [];
      for (let slot = 0; slot <= 2 * this.groupCount; slot += 2)
        groups.push((slots[slot + 1] as number) < 0 ? null : text.slice(slots[slot], slots[slot + 1]));
      return { start, end, groups };
    };
  }
}

const withFlags = remembering((flags) => remembering((source) => new JavaPattern(source, flags)));

/** `flags` are the letters of `(?idmsuxU)`. */
export function javaPattern(source: string, flags = ''): JavaPattern {
  return withFlags(flags)(source);
}

/** A pattern that matches exactly this text. */
export function quotePattern(text: string): string {
  return text.replace(/[^\w\x80-\uffff]/g, '\\$&');
}
