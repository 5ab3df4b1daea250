// Files whose fields have fixed places, counted in bytes.
import { isAscii, isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import iconv from 'iconv-lite';
import * as z from 'zod';
import { Failure } from '../../../common/failure.ts';
import { count, flag, text } from '../../../definition/fields.ts';
import { CR, LF } from '../bytes.ts';
import {
  checkEncoding,
  type FlatColumn,
  type FlatRecord,
  type FlatWriter,
  flatOptions,
  lineEnd,
  numberWriter,
  rowsToSkip,
  textEncoder,
  valueReader,
} from '../flat.ts';
import { numberBytes, type Picture, readComputational, readZoned, type Usage } from './cobol.ts';
import { ebcdicDecoder } from './ebcdic.ts';

export const fixedWidthOptions = z.strictObject({
  ...flatOptions,
  record_length: count
    .optional()
    .meta({ description: 'Reading: the bytes from the start of one record to the next, where lines do not count.' }),
  null_character: text.optional().meta({ description: 'What fills a field that is NULL. Default a blank.' }),
  repeat_null: flag.optional().meta({ description: 'False writes the null character once, and then blanks.' }),
  trim: flag.optional().meta({ description: 'Reading: false keeps the blanks at the end of text.' }),
});

export type FixedWidthOptions = z.output<typeof fixedWidthOptions>;

export interface PlacedColumn extends FlatColumn {
  offset: number;
  width: number;
  picture?: Picture;
  usage?: Usage;
}

const MOST_RECORD_BYTES = 64 << 20;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const recordWidth = (columns: PlacedColumn[]): number =>
  Math.max(...columns.map(({ offset, width }) => offset + width));

async function* recordsOf(path: string, length: number | undefined, signal: AbortSignal): AsyncGenerator<Buffer[]> {
  let rest: Buffer | undefined;
  let mark: number | undefined;
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 19, signal }) as AsyncIterable<Buffer>) {
    const bytes: Buffer = rest
      ? Buffer.concat([rest, chunk])
      : chunk.subarray(BYTE_ORDER_MARK.equals(chunk.subarray(0, 3)) ? 3 : 0);
    // Only where no line ends in LF is a lone CR a line end, since a packed number may hold that byte.
    mark ??= bytes.includes(LF) || !bytes.subarray(0, -1).includes(CR) ? LF : CR;
    const records: Buffer[] = [];
    let start = 0;
    for (;;) {
      const end = length ? start + length : bytes.indexOf(mark, start) + 1;
      if (end === 0 || end > bytes.length) break;
      records.push(bytes.subarray(start, length ? end : end - (end - start > 1 && bytes[end - 2] === CR ? 2 : 1)));
      start = end;
    }
    rest = bytes.subarray(start);
    if (rest.length > MOST_RECORD_BYTES) {
      throw new Failure(
        `${basename(path)} has a line longer than 64 MB.`,
        'If its records have no line ends, set "line_end: none".',
      );
    }
    yield records;
  }
  if (rest && /[^\r\n]/.test(rest.toString('latin1'))) yield [rest];
}

export async function* readFixedWidth(
  path: string,
  columns: PlacedColumn[],
  options: FixedWidthOptions,
  signal: AbortSignal,
): AsyncGenerator<FlatRecord[]> {
  const { encoding = 'utf-8', null_character: blank, repeat_null = true, trim = true } = options;
  const ebcdic = ebcdicDecoder(encoding);
  if (!ebcdic) checkEncoding(encoding);
  const [width, skipped, isUnicode] = [recordWidth(columns), rowsToSkip(options), /^utf-?8$/i.test(encoding)];
  const length = options.record_length ?? (options.line_end === 'none' || ebcdic ? width : undefined);
  const isNull = (field: string) =>
    blank && (repeat_null ? field.replaceAll(blank, '') === '' : field.trimEnd() === blank);
  let number = 0;
  let last: Buffer | undefined;
  const fault = (problem: string, fix: string) =>
    new Failure(`${basename(path)}, ${length ? 'record' : 'line'} ${number}: ${problem}`, fix);

  const readers = columns.map((column) => {
    const { name, offset, width, picture, usage = 'display' } = column;
    const read =
      picture?.scale === undefined ? valueReader(column, options) : (field: string) => readZoned(field, picture);
    return (record: Buffer, bytewise: string | undefined): string | null => {
      const isText = !picture || usage === 'display';
      let field = isText ? bytewise?.slice(offset, offset + width) : undefined;
      if (field === undefined) {
        const bytes = record.subarray(offset, offset + width);
        if (!isText) return bytes.length < width ? null : readComputational(bytes, picture, usage);
        if (isUnicode && !isUtf8(bytes))
          throw fault(`"${name}" is not whole UTF-8 text.`, 'Widths count bytes: check them, or set "encoding".');
        field = isUnicode ? bytes.toString() : iconv.decode(bytes, encoding);
      }
      return isNull(field) ? null : read(trim ? field.trimEnd() : field);
    };
  });
  for await (const batch of recordsOf(path, length, signal)) {
    const records: FlatRecord[] = [];
    for (const record of batch) {
      if (++number <= skipped || record.length === 0) continue;
      if (length && record.length < Math.min(width, length))
        throw fault(`the file ends after ${record.length} of its ${length} bytes.`, 'Check "record_length".');
      const bytewise = ebcdic ? ebcdic(record) : isAscii(record) ? record.toString('latin1') : undefined;
      if (record.length < width && !length && bytewise?.trim() === '') continue;
      last = record;
      records.push([number, readers.map((read) => read(record, bytewise))]);
    }
    yield records;
  }
  if (!length && number === 1 && last && last.length > width && last.length % width === 0) {
    throw fault(
      `its only line is as long as ${last.length / width} records.`,
      'If records have no line ends, set "line_end: none". Otherwise declare the rest of the line as a column.',
    );
  }
}

/** Text is cut to its field and stands left. Numbers stand right, and the caller has seen that they fit. */
export function fixedWidthWriter(columns: PlacedColumn[], options: FixedWidthOptions): FlatWriter {
  const { null_character: blank = ' ', repeat_null = true, decimal } = options;
  const [grouped, bare] = [numberWriter(options), numberWriter({ decimal })];
  function fitting(number: string, most: number): string {
    const text = grouped(number);
    return Buffer.byteLength(text) <= most ? text : bare(number);
  }
  const encode = textEncoder(options.encoding);
  const [width, end] = [recordWidth(columns), encode(lineEnd(options))];
  function cut(text: string, most: number): Buffer {
    const bytes = encode(text);
    if (bytes.length <= most) return bytes;
    const characters = [...text].slice(0, most);
    while (encode(characters.join('')).length > most) characters.pop();
    return encode(characters.join(''));
  }
  function write(rows: (string | null)[][], areNames: boolean): Buffer {
    const output = Buffer.alloc(rows.length * (width + end.length), ' ');
    for (const [index, row] of rows.entries()) {
      const start = index * (width + end.length);
      for (const [at, column] of columns.entries()) {
        const value = row[at] ?? null;
        const isNumber = column.kind === 'number' && !areNames && value !== null;
        const text = value ?? blank.repeat(repeat_null ? column.width : 1);
        const bytes =
          isNumber && column.picture
            ? numberBytes(text, column.picture, column.usage)
            : cut(isNumber ? fitting(text, column.width) : text, column.width);
        bytes.copy(output, start + column.offset + (isNumber ? column.width - bytes.length : 0));
      }
      end.copy(output, start + width);
    }
    return output;
  }
  return {
    names: () =>
      write([columns.map(({ name }, index) => (index === 0 ? (options.header_prefix ?? '') + name : name))], true),
    rows: (rows) => write(rows, false),
  };
}
