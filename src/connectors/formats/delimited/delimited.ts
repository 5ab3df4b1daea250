// Delimited files by PowerCenter's rules: columns go by position, and a line end always ends a row.
import * as z from 'zod';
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
import { TextFile } from '../text-file.ts';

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
  escape: text.optional().meta({ description: 'The character that protects a delimiter or a quote after it.' }),
  keep_escape: flag.optional().meta({ description: 'Reading: true keeps the escape character in the value.' }),
});

export type DelimitedOptions = z.output<typeof delimitedOptions>;

function splitter({
  delimiter = [','],
  quote: style = 'double',
  escape: escaper,
  keep_escape,
  merge_delimiters,
}: DelimitedOptions) {
  const quote = QUOTES[style];
  const delimiterAt = (line: string, at: number) => delimiter.find((each) => line.startsWith(each, at))?.length ?? 0;
  const only = delimiter.length === 1 && !merge_delimiters ? delimiter[0] : undefined;
  return (line: string): string[] => {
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
      } else if (character === quote && (isQuoted || at === start)) {
        if (isQuoted && line[at + 1] === quote) field += line[++at];
        else isQuoted = !isQuoted;
      } else if (length > 0) {
        if (!merge_delimiters || at > start || at === 0) fields.push(field);
        [field, start, at] = ['', at + length, at + length - 1];
      } else field += character;
    }
    return [...fields, field];
  };
}

/** Missing fields are NULL, and extra ones and empty lines are passed over. */
export async function* readDelimited(
  path: string,
  columns: FlatColumn[],
  options: DelimitedOptions,
  signal: AbortSignal,
): AsyncGenerator<FlatRecord[]> {
  const file = await TextFile.open(path, options.encoding, signal);
  const [split, skipped] = [splitter(options), rowsToSkip(options)];
  const readers = columns.map((column) => valueReader(column, options));
  let number = 0;
  for await (const { bytes } of file.windows()) {
    const records: FlatRecord[] = [];
    for (const line of bytes
      .toString()
      .split(/\r\n|\n|\r/)
      .slice(0, -1)) {
      if (++number <= skipped || line === '') continue;
      const fields = split(line);
      records.push([number, readers.map((read, index) => read(fields[index] ?? ''))]);
    }
    yield records;
  }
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
