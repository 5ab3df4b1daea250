// Writes new values the way people write them by hand.
import { plainValue } from '../../../src/definition/read-yaml.ts';
import { type Data, isMap, isScalar, type Scalar } from './data.ts';

const SHORT_LIST = 70;
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\ufeff\ufffe\uffff]/gu;
const NEEDS_QUOTES = /^[\s\-?:,[\]{}#&*!|>'"%@`]|[\s:]$|:\s|\s#|^\.\.\.|^<<$/;

/** `quote` is the quotation mark that the value before it had, if any. */
export function scalar(value: Scalar, inBrackets: boolean, quote = ''): string {
  if (typeof value !== 'string') return String(value);
  const isPrintable = value.search(UNPRINTABLE) < 0;
  const isPlain = plainValue(value) === value && !NEEDS_QUOTES.test(value) && !(inBrackets && /[,[\]{}]/.test(value));
  if (isPrintable && isPlain && !quote) return value;
  if (isPrintable && (quote === "'" || (/["\\]/.test(value) && !value.includes("'")))) {
    return `'${value.replaceAll("'", "''")}'`;
  }
  return JSON.stringify(value).replace(UNPRINTABLE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function bracketed(data: Data): string {
  if (isScalar(data)) return scalar(data, true);
  if (!isMap(data)) return `[${data.map(bracketed).join(', ')}]`;
  return `{${Array.from(data, ([key, value]) => `${scalar(key, true)}: ${bracketed(value)}`).join(', ')}}`;
}

export interface Style {
  /** One level of indentation. */
  step: string;
  /** False where the line that follows would be read as part of a "|" block. */
  allowsBlocks: boolean;
}

const isWord = (item: Data): boolean => isScalar(item) && !/\s/.test(String(item));
const indented = (lines: string[], by: string): string[] => lines.map((line) => line && by + line);

/** What follows a colon or a dash: the rest of that line, then lines that are indented from its key. */
export function afterMark(data: Data, isItem: boolean, style: Style, quote = ''): string[] {
  if (data === null) return [''];
  if (typeof data === 'string' && style.allowsBlocks && data.includes('\n')) {
    const lines = data.replace(/\n$/, '').split('\n');
    const isBlock = /^\S/.test(data) && /\S\n?$/.test(data) && lines.every((line) => line.search(UNPRINTABLE) < 0);
    if (isBlock) return [data.endsWith('\n') ? ' |' : ' |-', ...indented(lines, style.step)];
  }
  if (isScalar(data)) return [` ${scalar(data, false, quote)}`];
  const isShort = isMap(data) ? data.size === 0 : data.every(isWord) && bracketed(data).length <= SHORT_LIST;
  if (isShort) return [` ${bracketed(data)}`];
  const lines = [...data.entries()].flatMap(([key, value]) => member(key, value, style));
  return isItem ? [` ${lines[0]}`, ...indented(lines.slice(1), '  ')] : ['', ...indented(lines, style.step)];
}

/** An entry, or with a number for its key an item. */
export function member(key: string | number, data: Data, style: Style): string[] {
  const isItem = typeof key === 'number';
  const [rest, ...lines] = afterMark(data, isItem, style);
  return [`${isItem ? '-' : `${scalar(key, false)}:`}${rest}`, ...lines];
}
