// Each change to one entry or item of a text, which leaves all around it as it was.
import { Parser } from 'yaml';
import { type Data, isScalar } from './data.ts';
import * as print from './print.ts';
import type { Member, Written } from './read.ts';

function commentsIn(token: unknown): { offset: number; source: string }[] {
  if (typeof token !== 'object' || token === null) return [];
  if ('type' in token && token.type === 'comment') return [token as never];
  return Object.values(token).flatMap(commentsIn);
}

/** Each method gives the new text. The text must end in a line break. */
export class Splices {
  constructor(private readonly text: string) {}

  rename({ start, keyEnd }: Member, key: string, inBrackets: boolean): string {
    return this.splice(start, keyEnd, print.scalar(key, inBrackets));
  }

  replace({ key, start, keyEnd, mark, value }: Member, data: Data, inBrackets: boolean): string {
    const { text } = this;
    const isItem = typeof key === 'number';
    // Quotes that were not needed are a habit, which is kept.
    const wasPlain = isScalar(value.data) && !/^["']/.test(print.scalar(value.data, inBrackets));
    const quote = wasPlain ? /["']/.exec(text.charAt(value.start))?.[0] : undefined;
    const anchor = value.anchor ? ` &${value.anchor}` : '';
    if (inBrackets) {
      const printed = `${anchor} ${isScalar(data) ? print.scalar(data, true, quote) : print.bracketed(data)}`;
      return isItem
        ? this.splice(start, value.end, printed.trimStart())
        : this.splice(keyEnd, value.end, `:${printed}`);
    }
    const end = this.lineEnd(value.end);
    const comments = text.slice(mark, end).includes('#')
      ? commentsIn([...new Parser().parse(text)]).filter(({ offset }) => offset >= mark && offset < end)
      : [];
    const beside = comments[0] && comments[0].offset < this.lineEnd(mark) ? comments.shift() : undefined;
    const gap = beside && /[ \t]*$/.exec(text.slice(mark, beside.offset))?.[0];
    const [first = '', ...lines] = print.afterMark(data, isItem && !anchor, this.style(start, end), quote);
    const padding = (first && !anchor && /^ +(?=[^\s#])/.exec(text.slice(mark, end))?.[0].slice(1)) || '';
    const head = anchor + (lines.length > 0 ? '' : padding) + first + (beside ? gap + beside.source : '');
    return this.splice(mark, end, this.joined([head, ...lines, ...comments.map(({ source }) => source)], start));
  }

  /** The collection must have members. */
  insert({ members = [], inBrackets }: Written, index: number, key: string | number, data: Data): string {
    const [before, after] = [members[index - 1], members[index] as Member];
    if (inBrackets) {
      const printed = (typeof key === 'number' ? '' : `${print.scalar(key, true)}: `) + print.bracketed(data);
      if (before) return this.splice(before.value.end, before.value.end, `, ${printed}`);
      return this.splice(after.start, after.start, `${printed}, `);
    }
    const { start } = before ?? after;
    const at = before ? this.lineEnd(before.value.end) : start;
    const lines = print.member(key, data, this.style(start, at));
    const indent = ' '.repeat(this.column(start));
    return this.splice(at, at, before ? this.joined(['', ...lines], start) : `${this.joined(lines, start)}\n${indent}`);
  }

  /** The collection must have other members. */
  remove({ members = [], inBrackets }: Written, index: number): string {
    const { text } = this;
    const { start, value, comma } = members[index] as Member;
    if (inBrackets) {
      const at = comma ?? members[index + 1]?.comma ?? start;
      const [commaEnd, without] = [
        at + (/^, */.exec(text.slice(at))?.[0].length ?? 0),
        (from: number, to: number) => text.slice(from, to),
      ];
      return at < start
        ? without(0, at) + without(commaEnd === start ? start : at + 1, start) + text.slice(value.end)
        : without(0, start) + without(value.end, at) + text.slice(text[commaEnd] === '#' ? at + 1 : commaEnd);
    }
    const [lineStart, end] = [start - this.column(start), this.lineEnd(value.end) + 1];
    if (text.slice(lineStart, start).trim() === '') return this.splice(lineStart, end, '');
    // It shares its line with a dash, which stays.
    return this.splice(start, end + (/^ */.exec(text.slice(end))?.[0].length ?? 0), '');
  }

  swap(first: Member, second: Member, inBrackets: boolean): string {
    const { text } = this;
    const [end, lastEnd] = [first, second].map(({ value }) => (inBrackets ? value.end : this.lineEnd(value.end))) as [
      number,
      number,
    ];
    const swapped = text.slice(second.start, lastEnd) + text.slice(end, second.start) + text.slice(first.start, end);
    return this.splice(first.start, lastEnd, swapped);
  }

  /** For a file that holds nothing yet, or is to hold nothing. */
  whole({ start, end }: Written, data: Data): string {
    const lines = isScalar(data)
      ? []
      : [...data.entries()].flatMap(([key, value]) => print.member(key, value, this.style(0, end)));
    const printed = lines.join('\n') || '{}';
    if (start < end) return this.splice(start, end, printed);
    return `${this.text.trim() === '' ? '' : this.text}${printed}\n`;
  }

  private splice(from: number, to: number, inserted: string): string {
    return this.text.slice(0, from) + inserted + this.text.slice(to);
  }

  private lineEnd(offset: number): number {
    return this.text.indexOf('\n', offset);
  }

  private column(offset: number): number {
    return offset - (offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1);
  }

  /** The lines after the first start in the column of `start`. */
  private joined(lines: string[], start: number): string {
    const indent = ' '.repeat(this.column(start));
    return lines.map((line, index) => (index > 0 && line ? indent + line : line)).join('\n');
  }

  private style(start: number, end: number): print.Style {
    const step = /^[^\s#].*:\n( {2,8})[^\s#-]/m.exec(this.text)?.[1] ?? '  ';
    const nextComment = /^\s*\n( *)#/.exec(this.text.slice(end))?.[1] ?? '';
    return { step, allowsBlocks: nextComment.length <= this.column(start) };
  }
}
