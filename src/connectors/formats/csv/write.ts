import { Failure } from '../../../common/failure.ts';
import type { Column, LogicalType, RowBatch } from '../../types.ts';
import { ByteSink } from '../byte-sink.ts';
import { COMMA, LF, POINT, QUOTE } from '../bytes.ts';
import { byteOrderMarkFor, TextFile } from '../text-file.ts';
import { booleanOf, WireScanner } from '../wire.ts';
import { needsNoQuotes } from './header.ts';
import { DELIMITERS } from './layout.ts';
import { type CsvOptions, usualDelimiter } from './options.ts';
import { surveyCsv } from './survey.ts';

/** A file up to this size is read back before its header is written. A larger one always bears the exact mark. */
const CHECKED_BYTES = 8 << 20;
const NUMBERS = new Set<LogicalType['kind']>(['integer', 'decimal', 'float']);

export async function* encodeCsv(
  columns: Column[],
  batches: AsyncIterable<RowBatch>,
  options: CsvOptions,
  extension: string,
): AsyncGenerator<Buffer> {
  refuseReadingOptions(options);
  const delimiter = options.delimiter ?? usualDelimiter(extension);
  const encodeRows = rowEncoder(columns, delimiter, options);
  const header = (marked: boolean) => headerOf(columns, delimiter, marked);
  yield* byteOrderMarkFor(options.encoding);

  // A connection that reads every file as it stands needs no mark.
  if (options.exact && options.header !== false) yield header(false);
  let held: Buffer[] | undefined = options.exact || options.header === false ? undefined : [];
  let size = 0;
  let rows = 0;
  for await (const batch of batches) {
    const bytes = encodeRows(batch.bytes);
    if (!held) {
      yield bytes;
      continue;
    }
    // The source may use its buffer again.
    held.push(Buffer.from(bytes));
    size += bytes.length;
    rows += batch.rows;
    if (size <= CHECKED_BYTES) continue;
    yield* [header(true), ...held];
    held = undefined;
  }
  if (!held) return;
  const unmarked = Buffer.concat([header(false), ...held]);
  const isSafe = await readsBack(TextFile.of(extension, unmarked), columns, rows, options);
  yield* isSafe ? [unmarked] : [header(true), ...held];
}

function refuseReadingOptions({
  header_row: row = 1,
  subheader_rows,
  footer_rows,
  quote,
  escape: escaper,
}: CsvOptions): void {
  const set = {
    header_row: row > 1,
    subheader_rows,
    footer_rows,
    quote: quote && quote !== QUOTE,
    escape: escaper && escaper !== QUOTE,
  };
  const name = Object.entries(set).find(([, value]) => value)?.[0];
  if (name === undefined) return;
  throw new Failure(
    `The option "${name}" is for reading, and a file written now would not read back the same under it.`,
    'Write through a connection that does not set it.',
  );
}

/** Whether a reader that makes allowances for files saved by hand would leave every name, row and text as it is. */
async function readsBack(file: TextFile, columns: Column[], rows: number, options: CsvOptions): Promise<boolean> {
  try {
    const plan = await surveyCsv(file, { ...options, types: undefined });
    const isSame = ({ name, type }: Column, index: number) => {
      const read = plan.columns[index];
      return read?.name === name && !read.emptyIsNull && (!read.convert || NUMBERS.has(type.kind));
    };
    return plan.rows === rows && plan.columns.length === columns.length && columns.every(isSame);
  } catch (error) {
    if (error instanceof Failure) return false;
    throw error;
  }
}

/** @param marked Whether to quote a name that needs no quotes: see `bearsExactMark`. */
function headerOf(columns: Column[], delimiter: number, marked: boolean): Buffer {
  const plain = columns.flatMap(({ name }, index) => (needsNoQuotes(name, delimiter) ? index : []));
  // With every name in quotes, the header would say something else.
  const mark = marked && plain.length >= Math.min(2, columns.length) ? plain[0] : undefined;
  const names = columns.map(({ name }, index) =>
    index !== mark && needsNoQuotes(name, delimiter) ? name : `"${name.replaceAll('"', '""')}"`,
  );
  return Buffer.from(`${names.join(String.fromCharCode(delimiter))}\n`);
}

/** Leaves all but the booleans as they are. */
function booleanSpeller(isBoolean: boolean[]): (wire: Buffer) => Buffer {
  const sink = new ByteSink();
  return (wire) => {
    const field = new WireScanner(wire);
    let copied = 0;
    for (let index = 0, start = 0; field.next(); index = field.endsRow ? 0 : index + 1, start = field.position) {
      if (!isBoolean[index] || field.isNull) continue;
      sink.copy(wire, copied, start);
      sink.text(booleanOf(field));
      copied = field.position - 1;
    }
    sink.copy(wire, copied, wire.length);
    return sink.take();
  };
}

function rowEncoder(columns: Column[], delimiter: number, options: CsvOptions): (wire: Buffer) => Buffer {
  const isBoolean = columns.map(({ type }) => type.kind === 'boolean');
  const takesComma = columns.map(({ type }) => options.decimal === ',' && NUMBERS.has(type.kind));
  // A file of one column has no delimiter to show, so no value may seem to hold one.
  const quotedFor = columns.length === 1 ? [delimiter, ...DELIMITERS] : [delimiter];
  if (delimiter === COMMA && columns.length > 1 && !takesComma.includes(true))
    return isBoolean.includes(true) ? booleanSpeller(isBoolean) : (wire) => wire;

  const sink = new ByteSink();
  return (wire) => {
    const field = new WireScanner(wire);
    for (let index = 0; field.next(); index = field.endsRow ? 0 : index + 1) {
      const start = sink.size;
      if (isBoolean[index] && !field.isNull) sink.text(booleanOf(field));
      else if (field.quoted && !takesComma[index]) sink.copy(wire, field.start - 1, field.end + 1);
      else if (!field.isNull) {
        sink.copy(wire, field.start, field.end);
        if (takesComma[index]) sink.replace(start, POINT, COMMA);
        if (takesComma[index] || delimiter !== COMMA || columns.length === 1) {
          if (quotedFor.some((byte) => sink.holds(start, byte))) sink.quote(start);
        }
      }
      sink.byte(field.endsRow ? LF : delimiter);
    }
    return sink.take();
  };
}
