// Reads CSV records. Its layout and its numbers are worked out as for any file.
import { Failure } from '../../common/failure.ts';
import { detectLayout, type Layout } from '../../connectors/formats/csv/layout.ts';
import type { CsvOptions } from '../../connectors/formats/csv/options.ts';
import { plannedFile } from '../../connectors/formats/csv/read.ts';
import { type Plan, surveyCsv } from '../../connectors/formats/csv/survey.ts';
import { TextFile } from '../../connectors/formats/text-file.ts';
import { WireScanner } from '../../connectors/formats/wire.ts';
import type { Item } from '../item.ts';
import type { CsvReaderOptions } from '../services/csv-reader.ts';
import type { RecordSchema } from './avro/schema.ts';
import { bytesOf, isBlank, keeping, noRecords } from './batches.ts';
import { separatorOf } from './csv-options.ts';
import { keepingSpelling } from './inferred.ts';
import { respelt } from './objects.ts';
import type { Purpose, Records } from './records.ts';

/** Leaves out the lines that start with the marker, outside quotes. */
function withoutComments(file: TextFile, marker: string, quote: string): TextFile {
  return TextFile.from(file.name, async function* () {
    let inQuotes = false;
    for await (const { bytes } of file.windows()) {
      const lines = bytes.toString().split(/(?<=\n)/);
      const kept = lines.filter((line) => {
        if (!inQuotes && line.startsWith(marker)) return false;
        if (line.split(quote).length % 2 === 0) inQuotes = !inQuotes;
        return true;
      });
      yield Buffer.from(kept.join(''));
    }
  });
}

/** A date is respelt only for those who compute with it, and the reader's own patterns come first. */
function keptSpelling(options: CsvReaderOptions, purpose: Purpose): Layout['keepsSpelling'] {
  if (options.keep_spelling) return 'all';
  const hasPattern = options.date_format ?? options.time_format ?? options.timestamp_format;
  return purpose === 'computing' && !hasPattern ? 'none' : 'dates';
}

/** In what a record writer made, every row is data: one of nulls too, and one that starts with "Total". */
export function asRecords(layout: Layout, item: Item, options: CsvReaderOptions, purpose: Purpose): Layout {
  const exact = layout.exact || item.get('record.count') !== undefined;
  return { ...layout, keepsSpelling: keptSpelling(options, purpose), exact };
}

/** A separator at the end of every line, the header too, makes no column. */
async function withoutEmptyEnd(records: Records, { layout }: Plan): Promise<Records> {
  const { header, names } = layout;
  if (names.length < 2 || header?.cells.at(-1)?.trim() !== '' || header.quoted.at(-1)) return records;
  for await (const { bytes } of records.read()) {
    for (const field = new WireScanner(bytes); field.next(); ) if (field.endsRow && !field.isNull) return records;
  }
  const kept = names.map((_, index) => index < names.length - 1);
  return { columns: records.columns.slice(0, -1), read: () => keeping(records.read(), kept) };
}

async function surveyed(
  file: TextFile,
  options: CsvOptions,
  layout: Layout,
  log?: (line: string) => void,
): Promise<Records & { respelt?: string[] }> {
  const plan = await surveyCsv(file, options, layout);
  const { columns, read, notes, respelt } = plannedFile(file, plan);
  for (const note of notes ?? []) log?.(note);
  return { ...(await withoutEmptyEnd({ columns: keepingSpelling(columns), read }, plan)), respelt };
}

/** Trimmed values may turn out to be numbers, so their types are found afterwards. */
export async function trimmed(records: Records, name: string, types: CsvOptions['types']) {
  const { columns } = records;
  const wire = respelt(
    records,
    columns,
    columns.map(() => (text) => (text === '' ? text : text.trim() || null)),
  );
  const file = TextFile.from(name, async function* () {
    for await (const { bytes } of wire.read()) yield bytes;
  });
  const syntax = { delimiter: 0x2c, quote: 0x22, escape: 0x22, spaced: false };
  const names = columns.map((column) => column.name);
  return surveyed(
    file,
    { types },
    { syntax, names, dataOffset: 0, rowsAbove: 0, trailingDelimiter: false, exact: true },
  );
}

/** With a schema, the first line is a header if the reader says so, or if it names the schema's fields. */
export async function layoutOf(
  file: TextFile,
  csv: CsvOptions,
  options: CsvReaderOptions,
  schema?: RecordSchema,
): Promise<Layout> {
  const stated = options.header ?? options.treat_first_line_as_header;
  const layout = await detectLayout(file, { ...csv, header: stated === false && schema ? false : csv.header });
  if (!schema) return layout;
  const fields = schema.fields.map(({ name }) => name);
  const known = new Set(schema.fields.flatMap(({ name, aliases }) => [name, ...aliases]));
  const spelling = (name: string) =>
    known.has(name) ? name : fields.find((one) => one.toLowerCase() === name.toLowerCase());
  const matching = layout.names.filter(spelling).length;
  const hasHeader = stated ?? matching * 2 > Math.min(fields.length, layout.names.length);
  if (hasHeader && !options.ignore_csv_header_column_names)
    return { ...layout, names: layout.names.map((name) => spelling(name) ?? name) };
  const bare = hasHeader || !layout.header ? layout : await detectLayout(file, { ...csv, header: false });
  return { ...bare, names: bare.names.map((name, index) => fields[index] ?? name) };
}

/** `types` are those that the records end up with, if they are not inferred. */
export function csvOptionsOf(
  options: CsvReaderOptions,
  schema: RecordSchema | undefined,
): { csv: CsvOptions; types: CsvOptions['types'] } {
  const isText = schema !== undefined || options.schema_access_strategy === 'csv-header-derived';
  const types = isText ? ({ kind: 'text' } as const) : undefined;
  const csv: CsvOptions = {
    delimiter: separatorOf(options)?.charCodeAt(0),
    quote: options.quote_character.charCodeAt(0),
    escape: options.escape_character?.charCodeAt(0),
    null_values: options.null_string === undefined ? undefined : [options.null_string],
    header: options.header ?? (options.treat_first_line_as_header || schema ? true : undefined),
    header_row: options.header_row,
    subheader_rows: options.subheader_rows,
    footer_rows: options.footer_rows,
    decimal: options.decimal,
    types: options.trim_fields && options.keep_spelling ? { kind: 'text' } : types,
  };
  return { csv, types };
}

export async function readCsv(
  item: Item,
  options: CsvReaderOptions,
  schema: RecordSchema | undefined,
  purpose: Purpose,
  log: (line: string) => void,
): Promise<Records> {
  const { content } = item;
  if (isBlank(content)) return noRecords();
  let file = TextFile.from(item.get('filename') ?? '', () => bytesOf(content), options.character_set);
  if (options.comment_marker) file = withoutComments(file, options.comment_marker, options.quote_character);
  const { csv, types } = csvOptionsOf(options, schema);
  try {
    const layout = asRecords(await layoutOf(file, csv, options, schema), item, options, purpose);
    const readWith = async (texts?: CsvOptions['types']) => {
      const records = await surveyed(file, { ...csv, types: csv.types ?? texts }, layout, texts ? undefined : log);
      if (!options.trim_fields) return records;
      const bare = await trimmed(records, file.name, types ?? texts);
      return { ...bare, respelt: [records.respelt ?? [], bare.respelt ?? []].flat() };
    };
    const { respelt, ...records } = await readWith();
    async function withText(names: string[]): Promise<Records> {
      if (!names.some((name) => respelt?.includes(name))) return records;
      return readWith(new Map(names.map((name) => [name.toLowerCase(), { kind: 'text' }])));
    }
    return { ...records, withText };
  } catch (error) {
    const told = await file.explain(error);
    if (!(told instanceof Failure && told.fix?.includes(' on the connection'))) throw told;
    const fix = told.fix.replace('connection', 'reader').replace(/DD|YYYY/g, (letters) => letters.toLowerCase());
    throw new Failure(told.problem, `${fix} With "keep_spelling: true" it stays text.`);
  }
}
