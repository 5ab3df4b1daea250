// Works out from a file's first rows how it is written, and where its data starts.
import { Failure } from '../../../common/failure.ts';
import { QUOTE } from '../bytes.ts';
import { distinctNames } from '../column-names.ts';
import { ENCODING_FIX, Fault, type TextFile, type Window } from '../text-file.ts';
import { bearsExactMark, findHeader } from './header.ts';
import { type CsvOptions, usualDelimiter } from './options.ts';
import { SAMPLE_ROWS, type Sample, type SampleRow, takeSample } from './sample.ts';
import type { Syntax } from './scanner.ts';

export const DELIMITERS = [...',;\t|'].map((sign) => sign.charCodeAt(0));
/** The sample may stop short of its rows once it has this many bytes. */
const SAMPLE_BYTES = 256 * 1024;
const MOST_SAMPLE_BYTES = 8 << 20;

export interface Layout {
  syntax: Syntax;
  names: string[];
  /** Absent when the file has none. */
  header?: SampleRow;
  firstRow?: SampleRow;
  dataOffset: number;
  /** How many rows before `dataOffset` are not the header. */
  rowsAbove: number;
  /** Whether each data row ends in a delimiter that the header lacks. */
  trailingDelimiter: boolean;
  exact: boolean;
  /** Which values are taken as they stand, although the table around them is not `exact`. */
  keepsSpelling?: 'all' | 'dates' | 'none';
}

interface Table extends Sample {
  /** The index of the header, or of the first data row when there is no header. */
  top: number;
  width: number;
  /** The share of the rows from `top` on that have that width. */
  agreement: number;
}

export async function detectLayout(file: TextFile, options: CsvOptions): Promise<Layout> {
  for await (const window of file.windows()) {
    if (window.last || window.bytes.length >= SAMPLE_BYTES) {
      const table = chooseTable(window, file.name, options);
      const dataRows = table.top < 0 ? -1 : table.rows.length - table.top - 1 - (options.subheader_rows ?? 0);
      const isEnough = dataRows > 0 || (dataRows === 0 && window.bytes.length >= MOST_SAMPLE_BYTES);
      if (isEnough || window.last || table.fault) return layoutOf(table, file.name, options);
    }
    window.used = 0;
  }
  throw emptyFile(file.name);
}

function emptyFile(name: string): Failure {
  return new Failure(`${name} is empty: it has no header and no rows.`, 'Check the export that made it.');
}

function chooseTable(window: Window, fileName: string, options: CsvOptions): Table {
  const head = window.bytes.toString('utf8', 0, 16);
  if (head.includes('\0') && !options.cells)
    throw new Fault(0, 'the text holds NUL bytes, as UTF-16 does.', ENCODING_FIX.replace('shift_jis', 'utf-16le'));
  const hint = options.exact ? undefined : /^"?sep=([^\w\r\n\u0080-\uffff])"?\1*[\r\n]/i.exec(head)?.[1];
  const stated = options.delimiter ?? hint?.charCodeAt(0);
  const usual = usualDelimiter(fileName);
  const delimiters = stated === undefined ? new Set([usual, ...DELIMITERS]) : [stated];
  const tables = [...delimiters].map((delimiter) => tableWith(delimiter, window, hint !== undefined, options));

  const [best, rival] = tables
    .filter(({ width }) => width > 1)
    .sort((a, b) => b.agreement - a.agreement || b.width - a.width);
  if (best?.agreement === 1 && rival?.agreement === 1 && rival.width === best.width) {
    const [one, other] = [best, rival].map(({ syntax }) => JSON.stringify(String.fromCharCode(syntax.delimiter)));
    throw new Failure(
      `The fields of ${fileName} may be separated by ${one} or by ${other}.`,
      'Say which with "delimiter".',
    );
  }
  return best ?? (tables[0] as Table);
}

function tableWith(delimiter: number, window: Window, hasHint: boolean, options: CsvOptions): Table {
  const { quote = QUOTE, header_row: statedRow, subheader_rows: subheaders = 0 } = options;
  const most = SAMPLE_ROWS + (statedRow ?? 0) + subheaders;
  const first = hasHint ? 1 : 0;
  function tableIn(sample: Sample): Table {
    let top = (statedRow ?? first + 1) - 1;
    if (statedRow === undefined && options.header !== false && !options.exact) {
      const found = findHeader({ ...sample, rows: sample.rows.slice(first) });
      top = found < 0 ? found : first + found;
    }
    const width = sample.rows[top]?.cells.length ?? 0;
    const rows = sample.rows.slice(top).filter(({ filled }) => filled > 0);
    const agreeing = rows.filter(({ cells }) => cells.length === width).length;
    return { ...sample, top, width, agreement: agreeing / (rows.length + (sample.fault ? 1 : 0) || 1) };
  }

  const syntax = { delimiter, quote, escape: options.escape ?? quote, spaced: false };
  const plain = tableIn(takeSample(window, syntax, most));
  if (isExact(plain, options) || options.cells) return plain;
  const isSpaced = ({ rows, top }: Table) => {
    const { cells = [], quoted = [] } = rows[top] ?? {};
    const bare = cells.filter((_, field) => field > 0 && !quoted[field]);
    return bare.length > 0 && bare.every((cell) => cell.startsWith(' '));
  };
  return isSpaced(plain) ? tableIn(takeSample(window, { ...syntax, spaced: true }, most)) : plain;
}

function isExact({ rows: [first], top, syntax }: Table, { exact, header }: CsvOptions): boolean {
  return exact ?? (header !== false && top === 0 && first !== undefined && bearsExactMark(first, syntax.delimiter));
}

function layoutOf(table: Table, fileName: string, options: CsvOptions): Layout {
  const { syntax, rows, top, width, fault } = table;
  const topRow = rows[top];
  if (!topRow && fault) throw fault;
  if (!topRow && options.header_row) {
    throw new Failure(`${fileName} has no row ${options.header_row}.`, 'Correct "header_row".');
  }
  if (!topRow) throw emptyFile(fileName);

  const header = options.header === false ? undefined : topRow;
  const exact = isExact(table, options);
  const below = header ? top + 1 + (options.subheader_rows ?? 0) : top;
  const data = rows.slice(below).filter(({ filled }) => filled > 0);
  const given = topRow.cells.map((name) => (header ? (exact ? name : name.trim()) : ''));
  return {
    syntax,
    names: distinctNames(given),
    header,
    firstRow: data[0],
    dataOffset: header ? (rows.slice(0, below).at(-1) as SampleRow).end : topRow.start,
    rowsAbove: Math.min(below, rows.length) - (header ? 1 : 0),
    trailingDelimiter: data.length > 0 && data.every(({ cells }) => cells.length === width + 1 && cells[width] === ''),
    exact,
  };
}
