// A value that Excel cannot hold exactly is written as text, and text is never a formula.
import { Failure } from '../../../common/failure.ts';
import type { Rows } from '../../database.ts';
import type { Column } from '../../types.ts';
import { ByteSink } from '../byte-sink.ts';
import { POINT, QUOTE, SPACE, ZERO } from '../bytes.ts';
import { MOST_COLUMNS } from '../column-names.ts';
import { writeZip } from '../compression/zip.ts';
import { endOfNumber } from '../jsonl/scanner.ts';
import { booleanOf, WireScanner } from '../wire.ts';
import { escapeCellText } from './cell-text.ts';
import { MAIN_NAMESPACE, packageParts, SHEET_PART, STYLES, XML_HEAD } from './package.ts';
import { serialOf } from './serials.ts';
import { columnLetters, EXACT_DIGITS, MOST_ROWS } from './sheet.ts';

const MOST_CHARACTERS = 32_767;
const SMALLEST_NORMAL = 2.2250738585072014e-308;
const LARGEST = 9.99999999999999e307;
/** Sheets are so repetitive that the fastest level packs them nearly as well as the usual one. */
const DEFLATE_LEVEL = 1;
const OTHER_FORMAT = 'Write CSV or Parquet instead.';
const WIDTHS: Partial<Record<Column['type']['kind'], number>> = {
  timestamp: 20,
  timestamptz: 26,
  uuid: 38,
  integer: 17,
  decimal: 18,
  text: 20,
};
/** 0xef starts U+FFFE and U+FFFF, which XML lacks. */
const NEEDS_A_LOOK = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte < SPACE || byte === QUOTE || byte === 0xef || '&<>_'.includes(String.fromCharCode(byte))),
);

/** Writes what follows a cell's address. False, with nothing written, if the value must be text. */
type WriteCell = (field: WireScanner, sink: ByteSink) => boolean;

const FLOAT_START = Buffer.from('"><v>');
const BOOLEAN_START = Buffer.from('" t="b"><v>');
const VALUE_END = Buffer.from('</v></c>');
const TEXT_START = Buffer.from('" t="inlineStr"><is><t>');
const SPACED_TEXT_START = Buffer.from('" t="inlineStr"><is><t xml:space="preserve">');
const TEXT_END = Buffer.from('</t></is></c>');
const NUMBER_STARTS = Array.from({ length: EXACT_DIGITS + 1 }, (_, decimals) =>
  Buffer.from(`" s="${STYLES.integer + decimals}"><v>`),
);

const put = (sink: ByteSink, markup: Buffer): void => sink.copy(markup, 0, markup.length);

function writeExact({ bytes, start, end }: WireScanner, sink: ByteSink): boolean {
  if (endOfNumber(bytes, start) !== end) return false;
  let [digits, point] = [0, end - 1];
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number;
    if (byte > ZERO + 9) return false;
    if (byte === POINT) point = at;
    else if (byte > ZERO || (byte === ZERO && digits > 0)) digits++;
  }
  const opening = NUMBER_STARTS[end - 1 - point];
  if (digits > EXACT_DIGITS || !opening) return false;
  put(sink, opening);
  sink.copy(bytes, start, end);
  put(sink, VALUE_END);
  return true;
}

function writeValue(sink: ByteSink, opening: Buffer, value: number | undefined): boolean {
  if (value === undefined) return false;
  put(sink, opening);
  sink.text(String(value));
  put(sink, VALUE_END);
  return true;
}

function cellWriter({ type: { kind } }: Column): WriteCell {
  switch (kind) {
    case 'integer':
    case 'decimal':
      return writeExact;
    case 'float':
      return (field, sink) => {
        const value = Number(field.text());
        const fits = Object.is(value, 0) || (Math.abs(value) >= SMALLEST_NORMAL && Math.abs(value) <= LARGEST);
        return writeValue(sink, FLOAT_START, fits ? value : undefined);
      };
    case 'boolean':
      return (field, sink) => writeValue(sink, BOOLEAN_START, booleanOf(field) === 'true' ? 1 : 0);
    case 'date':
    case 'time':
    case 'timestamp': {
      const opening = Buffer.from(`" s="${STYLES[kind]}"><v>`);
      return ({ bytes, start, end }, sink) => writeValue(sink, opening, serialOf(bytes, start, end));
    }
    default:
      return () => false;
  }
}

function writeText(field: WireScanner, sink: ByteSink): void {
  const { bytes, start, end } = field;
  let at = start;
  while (at < end && NEEDS_A_LOOK[bytes[at] as number] === 0) at++;
  const isPlain = at === end && bytes[start] !== SPACE && bytes[end - 1] !== SPACE;
  put(sink, isPlain ? TEXT_START : SPACED_TEXT_START);
  if (isPlain) sink.copy(bytes, start, end);
  else sink.text(escapeCellText(field.text() as string));
  put(sink, TEXT_END);
}

function sheetStart(columns: Column[], header: boolean): string {
  const widths = columns.map(({ name, type }, at) => {
    const width = Math.min(60, Math.max(name.length + 2, WIDTHS[type.kind] ?? 12));
    return `<col min="${at + 1}" max="${at + 1}" width="${width}" customWidth="1"/>`;
  });
  const names = columns.map(
    ({ name }, at) =>
      `<c r="${columnLetters(at)}1" s="${STYLES.header}" t="inlineStr"><is><t xml:space="preserve">${escapeCellText(name)}</t></is></c>`,
  );
  const top = header ? `<row r="1">${names.join('')}</row>` : '';
  return `${XML_HEAD}<worksheet ${MAIN_NAMESPACE}><cols>${widths.join('')}</cols><sheetData>${top}`;
}

/** Gives the number of rows. */
export async function writeWorkbook(path: string, rows: Rows, sheet: string, header: boolean): Promise<number> {
  const { columns, label } = rows;
  if (columns.length > MOST_COLUMNS) throw new Failure(`"${label}" has more columns than a sheet holds.`, OTHER_FORMAT);
  const writers = columns.map(cellWriter);
  const addresses = columns.map((_, at) => Buffer.from(`<c r="${columnLetters(at)}`));
  const sink = new ByteSink();
  let count = 0;

  function encode(wire: Buffer): Buffer {
    let row = '';
    for (let field = new WireScanner(wire), index = 0; field.next(); index = field.endsRow ? 0 : index + 1) {
      if (index === 0) {
        if (++count + Number(header) > MOST_ROWS)
          throw new Failure(`"${label}" has more than the ${MOST_ROWS} rows that a sheet holds.`, OTHER_FORMAT);
        row = String(count + Number(header));
        sink.text('<row r="');
        sink.text(row);
        sink.text('">');
      }
      if (field.end - field.start > MOST_CHARACTERS && (field.text() as string).length > MOST_CHARACTERS) {
        const where = `Row ${count} of "${label}", column "${columns[index]?.name}"`;
        throw new Failure(
          `${where}: the value is longer than the ${MOST_CHARACTERS} characters that a cell holds.`,
          OTHER_FORMAT,
        );
      }
      if (!field.isNull) {
        put(sink, addresses[index] as Buffer);
        sink.text(row);
        if (!(writers[index] as WriteCell)(field, sink)) writeText(field, sink);
      }
      if (field.endsRow) sink.text('</row>');
    }
    return sink.take();
  }
  async function* sheetXml(): AsyncGenerator<Buffer> {
    yield Buffer.from(sheetStart(columns, header));
    for await (const batch of rows.read()) yield encode(batch.bytes);
    yield Buffer.from('</sheetData></worksheet>');
  }

  await writeZip(path, [...packageParts(sheet), [SHEET_PART, sheetXml()]], DEFLATE_LEVEL);
  return count;
}
