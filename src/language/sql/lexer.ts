import { opensName } from './bracket.ts';
import type { SqlRules } from './dialect.ts';
import { isSignificant, type Token, type TokenKind } from './token.ts';

const SPACE = /[ \t\n\r\f\v\ufeff]+/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a hole is lexed as part of a word.
const WORD = /\d[\w\u0000\u0080-\uffff]*|[\w\u0000\u0080-\uffff][\w$\u0000\u0080-\uffff]*/y;
const DOLLAR_TAG = /\$(?:[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$/y;
const REST_OF_LINE = /[^\n]*/y;
const REST_OF_LINE_OR_RETURN = /[^\n\r]*/y;
const CONDITIONAL_CODE = /\/\*M?!/y;
const ALTERNATIVE_QUOTE = /n?q'[^\s\0]/iy;
const CLOSERS: Record<string, string> = { '[': ']', '{': '}', '(': ')', '<': '>' };
/** How much of a bracket's content is looked at. The bound keeps lexing linear. */
const BRACKET_LOOKAHEAD = 256;
const UNCLOSED = -1;

/** Cuts SQL into tokens that add up to the text. It never fails: faults are the database's to report. */
export function tokenize(sql: string, rules: SqlRules): Token[] {
  const tokens: Token[] = [];
  let previous: Token | undefined;
  let arrayDepth = 0;

  function endOfMatch(pattern: RegExp, start: number): number | undefined {
    pattern.lastIndex = start;
    return pattern.test(sql) ? pattern.lastIndex : undefined;
  }

  function endOfQuoted(from: number, closer: string, { backslashes = false, doubling = true } = {}): number {
    for (let at = from; at < sql.length; at++) {
      if (backslashes && sql[at] === '\\') at++;
      else if (sql[at] === closer && !(doubling && sql[++at] === closer)) return doubling ? at : at + 1;
    }
    return UNCLOSED;
  }

  function endOfComment(start: number): number {
    let depth = 1;
    for (let at = start + 2; at < sql.length; at++) {
      if (sql.startsWith('*/', at)) {
        if (--depth === 0) return at + 2;
        at++;
      } else if (rules.nestedComments && sql.startsWith('/*', at)) {
        depth++;
        at++;
      }
    }
    return UNCLOSED;
  }

  function bracket(start: number): [TokenKind, number] {
    const [content = ''] = sql.slice(start + 1, start + BRACKET_LOOKAHEAD).split(']', 1);
    const site = { content, previous, touches: previous === tokens.at(-1), insideArray: arrayDepth > 0 };
    if (opensName(site, rules)) return ['name', endOfQuoted(start + 1, ']', { doubling: arrayDepth === 0 })];
    arrayDepth++;
    return ['symbol', start + 1];
  }

  function next(start: number): [TokenKind, number] {
    const first = sql[start];
    const pair = sql.slice(start, start + 2);
    const dashes = pair === '--' && !(rules.mysqlComments && (sql[start + 2] ?? ' ') > ' ');
    if (dashes || (first === '#' && rules.mysqlComments)) {
      return ['comment', endOfMatch(rules.returnEndsComment ? REST_OF_LINE_OR_RETURN : REST_OF_LINE, start) ?? start];
    }
    if (pair === '/*') {
      const runs = rules.mysqlComments && endOfMatch(CONDITIONAL_CODE, start) !== undefined;
      return [runs ? 'conditionalCode' : 'comment', endOfComment(start)];
    }
    const opened = rules.alternativeQuotes ? endOfMatch(ALTERNATIVE_QUOTE, start) : undefined;
    if (opened !== undefined) {
      const opener = sql[opened - 1] as string;
      const close = sql.indexOf(`${CLOSERS[opener] ?? opener}'`, opened);
      return ['alternativeString', close < 0 ? UNCLOSED : close + 2];
    }
    if ((first === "'" && rules.backslashStrings) || (first === '"' && rules.doubleQuotedStrings)) {
      return ['string', endOfQuoted(start + 1, first, { backslashes: rules.backslashStrings })];
    }
    if (rules.escapeStrings && (pair === "E'" || pair === "e'")) {
      return ['escapeString', endOfQuoted(start + 2, "'", { backslashes: true })];
    }
    if (first === "'") {
      // A string that continues an escape string on a later line is one too.
      const backslashes = previous?.kind === 'escapeString';
      return [backslashes ? 'escapeString' : 'string', endOfQuoted(start + 1, "'", { backslashes })];
    }
    if (first === '"' || (first === '`' && rules.backtickNames)) return ['name', endOfQuoted(start + 1, first)];
    if (first === '[') return bracket(start);
    if (first === ']' && arrayDepth > 0) arrayDepth--;
    const tagEnd = first === '$' && rules.dollarQuotes ? endOfMatch(DOLLAR_TAG, start) : undefined;
    if (tagEnd !== undefined) {
      const close = sql.indexOf(sql.slice(start, tagEnd), tagEnd);
      return ['dollarString', close < 0 ? UNCLOSED : close + tagEnd - start];
    }
    const spaceEnd = endOfMatch(SPACE, start);
    if (spaceEnd !== undefined) return ['space', spaceEnd];
    const wordEnd = endOfMatch(WORD, start);
    return wordEnd === undefined ? ['symbol', start + 1] : ['word', wordEnd];
  }

  for (let start = 0; start < sql.length; ) {
    const [kind, end] = next(start);
    const token: Token =
      end === UNCLOSED
        ? { kind, text: sql.slice(start), start, unclosed: true }
        : { kind, text: sql.slice(start, end), start };
    tokens.push(token);
    if (isSignificant(token)) previous = token;
    start += token.text.length;
  }
  return tokens;
}
