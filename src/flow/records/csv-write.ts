// Writes CSV records.
import { Failure } from '../../common/failure.ts';
import { encodeCsv } from '../../connectors/formats/csv/write.ts';
import { excerpt } from '../../connectors/formats/text-file.ts';
import { booleanOf, WireScanner } from '../../connectors/formats/wire.ts';
import { type CsvWriterOptions, separatorOf } from './csv-options.ts';
import { isNumeric, withBareStrings } from './objects.ts';
import type { Records } from './records.ts';

function quoter(options: CsvWriterOptions, separator: string): (text: string, isNumber: boolean) => string {
  const { quote_mode: mode, quote_character: quote, escape_character: escaper = quote, null_string = '' } = options;
  const breaking = [separator, '\r', '\n', options.record_separator];
  return (text, isNumber) => {
    const breaksRow = breaking.some((sign) => text.includes(sign));
    if (mode === 'NONE' && breaksRow) {
      const problem = `${excerpt(text)} holds a separator, and cannot be written without quotes.`;
      throw new Failure(problem, 'Set "quote_mode" to MINIMAL.');
    }
    const isAsked = mode === 'ALL' || (mode === 'NON_NUMERIC' && !isNumber);
    if (mode === 'NONE' || !(isAsked || breaksRow || text.includes(quote) || text === null_string)) return text;
    const escaped = escaper === quote ? text : text.replaceAll(escaper, escaper + escaper);
    return quote + escaped.split(quote).join(escaper + quote) + quote;
  };
}

export async function* encodeCsvRecords(given: Records, options: CsvWriterOptions): AsyncIterable<Buffer> {
  const records = withBareStrings(given);
  const { columns } = records;
  if (columns.length === 0) return;
  const separator = separatorOf(options) ?? ',';
  const ending = (options.include_trailing_delimiter ? separator : '') + options.record_separator;
  const isUsual =
    options.quote_mode === 'MINIMAL' && options.quote_character === '"' && options.escape_character === undefined;
  if (isUsual && ending === '\n' && !options.null_string && options.character_set.isUtf8) {
    const csv = { exact: true, delimiter: separator.charCodeAt(0), header: options.include_header_line };
    yield* encodeCsv(columns, records.read(), csv, '.csv');
    return;
  }

  const spell = quoter(options, separator);
  if (options.include_header_line)
    yield options.character_set.encode(columns.map(({ name }) => spell(name, false)).join(separator) + ending);
  let isFirst = !options.include_header_line;
  for await (const { bytes } of records.read()) {
    let text = '';
    const field = new WireScanner(bytes);
    for (let index = 0; field.next(); index = field.endsRow ? 0 : index + 1) {
      const kind = columns[index]?.type.kind ?? 'text';
      if (field.isNull) text += options.null_string ?? '';
      else text += spell(kind === 'boolean' ? booleanOf(field) : (field.text() as string), isNumeric(kind));
      text += field.endsRow ? ending : separator;
    }
    yield options.character_set.encode(text, isFirst);
    isFirst = false;
  }
}
