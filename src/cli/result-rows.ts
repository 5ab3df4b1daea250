// A result as text, a batch at a time.
import { counted } from '../common/count.ts';
import type { Cell, ResultBatch } from '../connectors/database.ts';
import { isTrue } from '../connectors/loading/conversion.ts';
import { distinctKeys, plainCell } from '../connectors/plain-cell.ts';

function jsonValue(cell: Cell): string {
  const value = plainCell(cell);
  return typeof value === 'number' ? (cell?.text ?? '') : JSON.stringify(value);
}

export class JsonRows {
  private count = 0;

  add({ names, rows }: ResultBatch): string {
    const keys = distinctKeys(names).map((name) => JSON.stringify(name));
    const object = (row: Cell[]) => `{${row.map((cell, index) => `${keys[index]}:${jsonValue(cell)}`).join(',')}}`;
    return rows.map((row) => `${this.count++ === 0 ? '[' : ','}\n${object(row)}`).join('');
  }

  end(): string {
    return this.count === 0 ? '[]\n' : '\n]\n';
  }
}

const WIDEST_COLUMN = 60;
const DOUBLE_WIDTH = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;

const widthOf = (text: string): number => [...text.replace(/\p{M}/gu, '').replace(DOUBLE_WIDTH, '  ')].length;

/** Control characters would break the table, or command the terminal. */
const printable = (text: string): string =>
  text.replace(/\p{Cc}/gu, (mark) =>
    mark < ' ' ? JSON.stringify(mark).slice(1, -1) : `\\u00${mark.charCodeAt(0).toString(16)}`,
  );

function shown(cell: Cell): string {
  if (cell === null) return 'NULL';
  return cell.kind === 'boolean' ? String(isTrue(cell.text)) : printable(cell.text);
}

/** The first rows set the columns' widths. A longer value is printed whole. */
export class TableRows {
  private names?: string[];
  private columns?: { width: number; isNumeric: boolean }[];
  private count = 0;

  add({ names, rows }: ResultBatch): string {
    this.names = names.map(printable);
    if (rows.length === 0) return '';
    this.count += rows.length;
    const heading = this.columns ? '' : this.heading(this.names, rows);
    return heading + rows.map((row) => this.line(row.map(shown))).join('');
  }

  end(changed: number): string {
    if (!this.names) return `${counted(changed, 'row')} changed\n`;
    return `${this.columns ? '' : this.heading(this.names, [])}(${counted(this.count, 'row')})\n`;
  }

  private heading(names: string[], rows: Cell[][]): string {
    this.columns = names.map((name, index) => {
      const cells = rows.map((row) => row[index] ?? null);
      const widest = Math.max(widthOf(name), ...cells.map((cell) => widthOf(shown(cell))));
      const isNumeric = cells.some((cell) => /integer|decimal|float/.test(cell?.kind ?? ''));
      return { width: Math.min(widest, WIDEST_COLUMN), isNumeric };
    });
    return this.line(names) + this.line(this.columns.map(({ width }) => '-'.repeat(width)));
  }

  private line(texts: string[]): string {
    const padded = texts.map((text, index) => {
      const { width = 0, isNumeric } = this.columns?.[index] ?? {};
      const padding = ' '.repeat(Math.max(width - widthOf(text), 0));
      return isNumeric ? padding + text : index + 1 < texts.length ? text + padding : text;
    });
    return `${padded.join('  ')}\n`;
  }
}
