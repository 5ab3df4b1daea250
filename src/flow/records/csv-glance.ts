// Looks at the start of a large CSV item, so that a query can read it in one pass, on every core.
import { statSync } from 'node:fs';
import { Failure } from '../../common/failure.ts';
import { CR, LF, SPACE } from '../../connectors/formats/bytes.ts';
import { detectLayout } from '../../connectors/formats/csv/layout.ts';
import { plannedFile } from '../../connectors/formats/csv/read.ts';
import { surveyCsv } from '../../connectors/formats/csv/survey.ts';
import { TextFile } from '../../connectors/formats/text-file.ts';
import { WireScanner } from '../../connectors/formats/wire.ts';
import type { Content } from '../content.ts';
import type { Item } from '../item.ts';
import type { CsvReaderOptions } from '../services/csv-reader.ts';
import { separatorOf } from './csv-options.ts';
import { asRecords } from './csv-read.ts';
import { keepingSpelling } from './inferred.ts';
import type { Glance, Purpose } from './records.ts';

const LEAST_BYTES = 8 << 20;
const SAMPLE_BYTES = 512 << 10;

function isPlain(options: CsvReaderOptions): boolean {
  const { escape_character, null_string, comment_marker, trim_fields, header_row, footer_rows, decimal } = options;
  const formats = [options.date_format, options.time_format, options.timestamp_format];
  const unusual = [
    escape_character,
    null_string,
    comment_marker,
    header_row,
    footer_rows,
    decimal,
    ...formats,
    options.header,
    options.subheader_rows,
  ];
  const isUtf8 = (options.character_set ?? 'utf-8') === 'utf-8';
  return isUtf8 && !trim_fields && options.quote_character === '"' && unusual.every((value) => value === undefined);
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
  purpose: Purpose,
): Promise<Glance | undefined> {
  const rows = Buffer.concat([sample, lastLine(item.content)]);
  const file = TextFile.from('The sample', () => [rows]);
  const types = options.schema_access_strategy === 'csv-header-derived' ? ({ kind: 'text' } as const) : undefined;
  const csv = { delimiter: separatorOf(options)?.charCodeAt(0), types };
  const layout = asRecords(await detectLayout(file, csv), item, options, purpose);
  const { syntax, rowsAbove, trailingDelimiter, names } = layout;
  if (rowsAbove > 0 || syntax.spaced || trailingDelimiter || names.length < 2 || layout.header?.cells.at(-1) === '')
    return undefined;
  const plan = await surveyCsv(file, csv, layout);
  if (plan.rows === 0 || plan.columns.some(({ emptyIsNull, convert }) => emptyIsNull || convert)) return undefined;

  const { columns, read } = plannedFile(file, plan);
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
  };
}

export async function glanceAtCsv(
  item: Item,
  options: CsvReaderOptions,
  purpose: Purpose,
): Promise<Glance | undefined> {
  const { content } = item;
  const { source, size } = content;
  if (typeof source !== 'string' || size < LEAST_BYTES || !isPlain(options) || statSync(source).size !== size)
    return undefined;
  const start = content.bytes(SAMPLE_BYTES);
  return glanceAt(start.subarray(0, start.lastIndexOf(LF) + 1), item, options, purpose).catch((error: unknown) => {
    // The full reading says what is wrong, if more than the end of the sample is.
    if (error instanceof Failure) return undefined;
    throw error;
  });
}
