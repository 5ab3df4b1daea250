// Looks at the start of a large CSV item, so that a query can read it in one pass, on every core.
import { statSync } from 'node:fs';
import { Failure } from '../../common/failure.ts';
import { mayBeMisread } from '../../connectors/duckdb/misread-csv.ts';
import { CR, LF, SPACE } from '../../connectors/formats/bytes.ts';
import { plannedFile } from '../../connectors/formats/csv/read.ts';
import { surveyCsv } from '../../connectors/formats/csv/survey.ts';
import { TextFile } from '../../connectors/formats/text-file.ts';
import { WireScanner } from '../../connectors/formats/wire.ts';
import type { Content } from '../content.ts';
import type { Item } from '../item.ts';
import type { CsvReaderOptions } from '../services/csv-reader.ts';
import type { RecordSchema } from './avro/schema.ts';
import { asRecords, csvOptionsOf, layoutOf, trimmed } from './csv-read.ts';
import { keepingSpelling } from './inferred.ts';
import type { Glance, Purpose } from './records.ts';

const LEAST_BYTES = 8 << 20;
const SAMPLE_BYTES = 512 << 10;

function isPlain(options: CsvReaderOptions): boolean {
  const { comment_marker, header_row, subheader_rows, footer_rows, decimal, null_string = '' } = options;
  const formats = [options.date_format, options.time_format, options.timestamp_format];
  const unusual = [comment_marker, header_row, subheader_rows, footer_rows, decimal, ...formats];
  const isUtf8 = (options.character_set ?? 'utf-8') === 'utf-8';
  return (
    isUtf8 &&
    options.quote_character === '"' &&
    !/["\0]/.test(null_string) &&
    unusual.every((value) => value === undefined)
  );
}

/** The last line, which may be a row of totals. One that may be the end of a quoted value is left out. */
function lastLine(content: Content): Buffer {
  const end = content
    .slice(content.size - SAMPLE_BYTES)
    .bytes()
    .toString('latin1')
    .trimEnd();
  const line = end.slice(end.lastIndexOf('\n') + 1);
  return Buffer.from(line !== end && line.split('"').length % 2 === 1 ? `${line}\n` : '', 'latin1');
}

async function glanceAt(
  sample: Buffer,
  item: Item,
  options: CsvReaderOptions,
  schema: RecordSchema | undefined,
  purpose: Purpose,
): Promise<Glance | undefined> {
  const rows = Buffer.concat([sample, lastLine(item.content)]);
  const file = TextFile.from('The sample', () => [rows]);
  const { csv, types } = csvOptionsOf(options, schema);
  const layout = asRecords(await layoutOf(file, csv, options, schema), item, options, purpose);
  const { syntax, rowsAbove, trailingDelimiter, names, header } = layout;
  if (!header || rowsAbove > 0 || syntax.spaced || trailingDelimiter || names.length < 2 || header.cells.at(-1) === '')
    return undefined;
  const plan = await surveyCsv(file, csv, layout);
  if (plan.rows === 0 || plan.columns.some(({ emptyIsNull, convert }) => emptyIsNull || convert)) return undefined;

  const planned = plannedFile(file, plan);
  const { columns, read } = options.trim_fields
    ? await trimmed({ ...planned, columns: keepingSpelling(planned.columns) }, file.name, types)
    : planned;
  const unseen = new Set(types ? [] : names);
  const neverBlank = new Set(names.keys());
  for await (const { bytes } of read()) {
    const field = new WireScanner(bytes);
    for (let index = 0; field.next(); index = field.endsRow ? 0 : index + 1) {
      if (!field.isNull && unseen.size > 0) unseen.delete(names[index] as string);
      if (field.start === field.end || (bytes[field.start] as number) <= SPACE) neverBlank.delete(index);
    }
  }
  const telling = neverBlank.size > 0 ? Array.from(neverBlank, (index) => [index]) : [[...names.keys()]];
  return {
    path: item.content.source as string,
    delimiter: String.fromCharCode(syntax.delimiter),
    newLine: sample.at(-2) === CR ? '\\r\\n' : '\\n',
    hasLineBreaks: rows.toString('latin1').split('\n').length - 2 > plan.rows + plan.passedOver,
    columns: keepingSpelling(columns),
    unseen,
    telling: layout.exact ? [] : telling,
    header: layout.exact ? undefined : header.cells,
    nullString: options.null_string,
    escape: options.escape_character === '"' ? undefined : options.escape_character,
    trims: options.trim_fields,
    quotesAll: !layout.exact && [header, layout.firstRow].every((row) => !row?.quoted.includes(false)),
    isDoubtful: mayBeMisread(item.content.source as string, syntax.delimiter, names.length).catch(() => true),
    schema,
  };
}

export async function glanceAtCsv(
  item: Item,
  options: CsvReaderOptions,
  schema: RecordSchema | undefined,
  purpose: Purpose,
): Promise<Glance | undefined> {
  const { content } = item;
  const { source, size } = content;
  // A query looks only at the values that it needs, and a schema holds for all.
  if (schema && purpose === 'computing') return undefined;
  if (typeof source !== 'string' || size < LEAST_BYTES || !isPlain(options) || statSync(source).size !== size)
    return undefined;
  const start = content.bytes(SAMPLE_BYTES);
  return glanceAt(start.subarray(0, start.lastIndexOf(LF) + 1), item, options, schema, purpose).catch(
    (error: unknown) => {
      // The full reading says what is wrong, if more than the end of the sample is.
      if (error instanceof Failure) return undefined;
      throw error;
    },
  );
}
