// Delimited files by PowerCenter's rules: columns go by position, and nothing is guessed.
import * as z from 'zod';
import { Failure } from '../../../common/failure.ts';
import { flag, oneOrMore, text } from '../../../definition/fields.ts';
import {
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
import { excerpt, TextFile } from '../text-file.ts';

const QUOTES = { double: '"', single: "'", none: '' };

export const delimitedOptions = z.strictObject({
  ...flatOptions,
  delimiter: oneOrMore(
    text
      .transform((written) => (/^(tab|\\t|\\011)$/.test(written) ? '\t' : written))
      .refine(Boolean, 'It must not be empty.'),
  )
    .optional()
    .meta({
      description:
        'One or more characters, or a list of which any separates fields. The first is written. Default a comma.',
    }),
  merge_delimiters: flag.optional().meta({ description: 'Reading: true takes a run of delimiters as one.' }),
  quote: z
    .enum(['double', 'single', 'none'])
    .optional()
    .meta({ description: 'What may enclose a field. Default double.' }),
  quote_text: flag.optional().meta({ description: 'Writing: true quotes every text, and no number or date.' }),
  multiline: flag
    .optional()
    .meta({ description: 'Reading: false ends a row at a line end even inside quotes, as PowerCenter does.' }),
  escape: text.optional().meta({ description: 'The character that protects a delimiter or a quote after it.' }),
  keep_escape: flag.optional().meta({ description: 'Reading: true keeps the escape character in the value.' }),
});

export type DelimitedOptions = z.output<typeof delimitedOptions>;

const USUAL_DELIMITERS = [',', ';', '\t', '|'];
const MOST_LINES_IN_A_ROW = 10_000;

/** Its function gives undefined for a row that ends inside quotes, and null where a stray quote has joined two rows. */
function splitter({
  delimiter = [','],
  quote: style = 'double',
  escape: escaper,
  keep_escape,
  merge_delimiters,
  multiline = true,
}: DelimitedOptions) {
  const quote = QUOTES[style];
  const delimiterAt = (line: string, at: number) => delimiter.find((each) => line.startsWith(each, at))?.length ?? 0;
  const only = delimiter.length === 1 && !merge_delimiters ? delimiter[0] : undefined;
  return (line: string): string[] | undefined | null => {
    if (only && !(quote && line.includes(quote)) && !(escaper && line.includes(escaper))) return line.split(only);
    const fields: string[] = [];
    let [field, start, isQuoted] = ['', 0, false];
    for (let at = 0; at < line.length; at++) {
      const character = line[at] as string;
      const length = isQuoted ? 0 : delimiterAt(line, at);
      if (
        character === escaper &&
        escaper !== quote &&
        (line[at + 1] === quote || line[at + 1] === escaper || delimiterAt(line, at + 1))
      ) {
        field += (keep_escape ? character : '') + line[++at];
      } else if (character === quote && (isQuoted || at === start || (line[at - 1] === ' ' && /^ +$/.test(field)))) {
        if (!isQuoted) [field, isQuoted] = ['', true];
        else if (line[at + 1] === quote) field += line[++at];
        else if (at + 1 < line.length && !delimiterAt(line, at + 1) && /[\r\n]/.test(field)) return null;
        else isQuoted = false;
      } else if (length > 0) {
        if (!merge_delimiters || at > start || at === 0) fields.push(field);
        [field, start, at] = ['', at + length, at + length - 1];
      } else field += character;
    }
    return isQuoted && multiline ? undefined : [...fields, field];
  };
}

/** A header that has every declared name says where each column stands. */
function placesIn(header: string[], columns: FlatColumn[]): number[] | undefined {
  const names = header.map((name) => name.trim().toLowerCase());
  const places = columns.map(({ name }) => names.indexOf(name.toLowerCase()));
  return places.includes(-1) ? undefined : places;
}

/** Missing fields are NULL, and extra ones and blank lines are passed over. */
export async function* readDelimited(
  path: string,
  columns: FlatColumn[],
  options: DelimitedOptions,
  signal: AbortSignal,
): AsyncGenerator<FlatRecord[]> {
  const file = await TextFile.open(path, options.encoding, signal);
  const [split, skipped] = [splitter(options), rowsToSkip(options)];
  const readers = columns.map((column) => valueReader(column, options));
  let places = columns.map((_, index) => index);
  let [number, first, isFirstRow] = [0, 0, true];
  /** The lines so far of a row whose quote is still open. */
  let open = '';
  const fault = (problem: string, fix: string) => new Failure(`${file.name}, line ${first}: ${problem}`, fix);
  const unclosed = () =>
    fault(
      'a quote is never closed.',
      'Mend it, or set "quote: none", or "multiline: false" to end each row at its line.',
    );

  function checkDelimiter(line: string, found: number): void {
    if (found >= columns.length) return;
    const others = USUAL_DELIMITERS.filter((each) => !(options.delimiter ?? [',']).includes(each));
    const other = others.find((each) => line.split(each).length === columns.length);
    if (other) throw fault(`its fields are separated by ${excerpt(other)}.`, 'Give that as "delimiter".');
  }

  for await (const { bytes } of file.windows()) {
    const records: FlatRecord[] = [];
    const pieces = bytes.toString().split(/(\r\n|\n|\r)/);
    for (let at = 0; at < pieces.length - 1; at += 2) {
      const line = open + pieces[at];
      if (open === '') first = number + 1;
      if (++number === skipped && options.header) places = placesIn(split(line) ?? [], columns) ?? places;
      if (number <= skipped || line === '') continue;
      const fields = open === '' || /["']/.test(pieces[at] as string) ? split(line) : undefined;
      if (fields === null || number - first > MOST_LINES_IN_A_ROW) throw unclosed();
      open = fields ? '' : line + pieces[at + 1];
      if (!fields || (fields.length === 1 && columns.length > 1 && line.trim() === '')) continue;
      if (isFirstRow) checkDelimiter(line, fields.length);
      isFirstRow = false;
      records.push([first, readers.map((read, index) => read(fields[places[index] as number] ?? ''))]);
    }
    yield records;
  }
  if (open !== '') throw unclosed();
}

export function delimitedWriter(columns: FlatColumn[], options: DelimitedOptions): FlatWriter {
  const { delimiter: [delimiter = ','] = [], quote: style = 'double', quote_text, escape: escaper } = options;
  const localized = numberWriter(options);
  const [quote, end, encode] = [QUOTES[style], lineEnd(options), textEncoder(options.encoding)];
  const escaped = (text: string, mark: string) =>
    (escaper && escaper !== mark ? text.replaceAll(escaper, () => escaper + escaper) : text).replaceAll(
      mark,
      () => (escaper ?? mark) + mark,
    );
  function field(text: string, isForced: boolean): string {
    if (!quote) return escaper ? escaped(text, delimiter) : text;
    const isPlain =
      !isForced &&
      !text.includes(delimiter) &&
      !text.includes(quote) &&
      !/[\r\n]/.test(text) &&
      !(escaper && text.includes(escaper));
    return isPlain ? text : quote + escaped(text, quote) + quote;
  }
  const writers = columns.map(({ kind }) => (value: string | null) => {
    if (value === null) return '';
    return field(kind === 'number' ? localized(value) : value, kind === 'text' && quote_text === true);
  });
  return {
    names: () =>
      encode((options.header_prefix ?? '') + columns.map(({ name }) => field(name, false)).join(delimiter) + end),
    rows: (rows) =>
      encode(
        rows.map((row) => writers.map((write, index) => write(row[index] ?? null)).join(delimiter) + end).join(''),
      ),
  };
}
