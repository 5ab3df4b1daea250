import type { SqlRules } from './dialect.ts';

export type TokenKind =
  | 'space'
  | 'comment'
  /** A keyword, a bare name or digits. */
  | 'word'
  | 'string'
  | 'escapeString'
  | 'dollarString'
  /** Oracle's `q'[…]'`. */
  | 'alternativeString'
  /** One of MySQL's comments whose content is run. */
  | 'conditionalCode'
  /** A name in double quotes, backticks or brackets. */
  | 'name'
  | 'symbol';

export interface Token {
  kind: TokenKind;
  text: string;
  start: number;
  /** Set on a string, name or comment that the text ends in. */
  unclosed?: boolean;
}

/** Stands for a value while a template is lexed. It can, because no database takes it in a statement. */
export const HOLE = '\0';

export function isSignificant(token: Token): boolean {
  return token.kind !== 'space' && token.kind !== 'comment';
}

/** A word in upper case, a symbol as it is, and otherwise the empty string. */
export function spelling(token: Token | undefined): string {
  return token?.kind === 'word' || token?.kind === 'symbol' ? token.text.toUpperCase() : '';
}

/** The name that a word or a quoted name stands for. */
export function nameOf({ kind, text }: Token): string {
  if (kind !== 'name') return text;
  const closer = text.slice(-1);
  return text.slice(1, -1).replaceAll(closer + closer, closer);
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A name as users' statements quote it. */
export function quoteNameFor(name: string, { scripts }: SqlRules): string {
  if (scripts === 'mysql') return `\`${name.replaceAll('`', '``')}\``;
  return quoteName(name);
}

/** The token as every database reads it: a name is put in double quotes. */
export function standardText(token: Token): string {
  return token.kind === 'name' && !token.unclosed ? quoteName(nameOf(token)) : token.text;
}
