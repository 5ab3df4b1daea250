// What delimited and fixed-width files share: a layout that is declared, and never guessed.
import iconv from 'iconv-lite';
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { flag, text } from '../../definition/fields.ts';
import { excerpt } from './text-file.ts';

export const flatOptions = {
  encoding: text.optional().meta({ description: "The file's encoding. Default UTF-8." }),
  skip_rows: z
    .number()
    .int()
    .min(0)
    .optional()
    .meta({ description: 'Reading: how many rows at the top are not data.' }),
  decimal: z.enum(['.', ',']).optional().meta({ description: 'The decimal mark. Default the point.' }),
  thousands: text.optional().meta({
    description: 'The mark between groups of digits. A fixed-width target leaves it out where the field has no room.',
  }),
  date_format: text.optional().meta({ description: 'The format of dates whose column gives none.' }),
  header: flag.optional().meta({ description: 'True if the first row holds the column names.' }),
  header_prefix: text.optional().meta({ description: 'Writing: what stands before the names. PowerCenter writes #.' }),
  header_text: text.optional().meta({ description: 'Writing: a line above everything else.' }),
  footer_text: text.optional().meta({ description: 'Writing: a line below the rows.' }),
  line_end: z
    .enum(['lf', 'crlf', 'none'])
    .optional()
    .meta({ description: 'What ends a row. Default lf; reading takes crlf too.' }),
};

export type FlatOptions = z.output<z.ZodObject<typeof flatOptions>>;

export interface FlatColumn {
  name: string;
  kind: 'text' | 'number' | 'date';
}

/** A record's line, counted from 1, and a value for each column. */
export type FlatRecord = [line: number, values: (string | null)[]];

export const rowsToSkip = ({ skip_rows, header }: FlatOptions): number => skip_rows ?? (header ? 1 : 0);
export const lineEnd = ({ line_end = 'lf' }: FlatOptions): string => ({ lf: '\n', crlf: '\r\n', none: '' })[line_end];

/** Gives a field as a value: a number or a date loses its blanks, and a number its local marks. */
export function valueReader(
  { kind }: FlatColumn,
  { decimal, thousands }: FlatOptions,
): (field: string) => string | null {
  if (kind === 'text') return (field) => field || null;
  if (kind === 'date' || (!thousands && decimal !== ',')) return (field) => field.trim() || null;
  return (field) => {
    const digits = (thousands ? field.replaceAll(thousands, '') : field).trim();
    // Swapped, a point that the file should not have stays an error.
    return (decimal === ',' ? digits.replace(/[.,]/g, (mark) => (mark === ',' ? '.' : ',')) : digits) || null;
  };
}

/** Gives a number its local marks. */
export function numberWriter({ decimal = '.', thousands = '' }: FlatOptions): (number: string) => string {
  if (!thousands) return decimal === '.' ? (number) => number : (number) => number.replace('.', decimal);
  const grouped = (digits: string): string => digits.replace(/\B(?=(\d{3})+$)/g, () => thousands);
  return (number) => number.replace('.', decimal).replace(/\d+/, grouped);
}

export function checkEncoding(encoding: string): void {
  if (!iconv.encodingExists(encoding)) {
    throw new Failure(`"${encoding}" is not a known encoding.`, 'Name one such as utf-8, windows-1252 or shift_jis.');
  }
}

/** It refuses a character that the encoding lacks. */
export function textEncoder(encoding = 'utf-8'): (text: string) => Buffer {
  if (/^utf-?8$/i.test(encoding)) return (text) => Buffer.from(text);
  checkEncoding(encoding);
  const encode = (text: string) => Buffer.from(iconv.encode(text, encoding, { addBOM: false }));
  const survives = (text: string, bytes: Buffer) => iconv.decode(bytes, encoding, { stripBOM: false }) === text;
  return (text) => {
    const bytes = encode(text);
    if (survives(text, bytes)) return bytes;
    const lacking = [...text].find((character) => !survives(character, encode(character))) ?? '';
    throw new Failure(
      `The encoding ${encoding} has no ${excerpt(lacking)}.`,
      'Replace it in an expression, or write UTF-8.',
    );
  };
}

/** Turns rows of text into a file's bytes. */
export interface FlatWriter {
  names(): Buffer;
  rows(rows: (string | null)[][]): Buffer;
}
