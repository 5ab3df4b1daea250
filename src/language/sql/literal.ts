import type { Value } from '../value.ts';
import type { SqlRules } from './dialect.ts';
import { HOLE, type Token } from './token.ts';

const NUMERIC_TYPES = new Set(['integer', 'bigint', 'decimal', 'double']);
const NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
/** A number that reads back as it is written, so not 007, +5 or -0. */
const CANONICAL_NUMBER = /^(?!-[0.]*$)-?(0|[1-9]\d*)(\.\d+)?$/;

function staysExact(number: string, rules: SqlRules): boolean {
  if (/^-?\d{1,19}$/.test(number) && BigInt.asIntN(64, BigInt(number)) === BigInt(number)) return true;
  return number.replace(/\D/g, '').length <= rules.exactDigits;
}

/** Whether a value is written without quotes. A number that the database would round is passed as text. */
export function isBareNumber({ type, text }: Value, rules: SqlRules): boolean {
  if (text === null) return false;
  const isNumber = NUMERIC_TYPES.has(type) ? NUMBER.test(text) : type === 'untyped' && CANONICAL_NUMBER.test(text);
  return isNumber && (type === 'double' || staysExact(text, rules));
}

export function escapeQuotes(text: string): string {
  return text.replaceAll("'", "''");
}

export function quoteText(text: string): string {
  return `'${escapeQuotes(text)}'`;
}

export function escapeBackslashes(text: string): string {
  return text.replaceAll('\\', '\\\\');
}

/** SQL Server removes a backslash and the line break after it. The pair that is added here is the one that goes. */
export function keepingLineBreaks(literal: string): string {
  return literal.replace(/\\(\r?\n)/g, '\\\\$1$1');
}

export function splitDollarString(text: string): [body: string, tag: string] {
  const tag = text.slice(0, text.indexOf('$', 1) + 1);
  return [text.slice(tag.length, -tag.length), tag];
}

/** A token with the same meaning, in which every quote mark belongs to a pair of plain quotes. */
export function withPlainQuotes({ kind, text, unclosed }: Token): string {
  if (unclosed) return text;
  if (kind === 'comment')
    return text.startsWith('--') ? text : text.replace(/['"$-]/g, ' ').replaceAll(HOLE, ` ${HOLE} `);
  if (kind === 'escapeString') return text.replace(/\\./gs, (pair) => (pair === "\\'" ? "''" : pair));
  return kind === 'dollarString' ? ` '${escapeQuotes(splitDollarString(text)[0])}' ` : text;
}

/** Puts `body` between `tag`s, or between other tags if it would end those early. */
export function dollarQuote(body: string, tag: string): string {
  let chosen = tag;
  for (let attempt = 1; (body + chosen).indexOf(chosen) < body.length; attempt++) chosen = `$q${attempt}$`;
  return chosen + body + chosen;
}
