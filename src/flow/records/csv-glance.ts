// Looks at the start of a large CSV item, so that a query can read it in one pass, on every core.
import { statSync } from 'node:fs';
import { Failure } from '../../common/failure.ts';
import { CR, LF } from '../../connectors/formats/bytes.ts';
import { detectLayout } from '../../connectors/formats/csv/layout.ts';
import { plannedFile } from '../../connectors/formats/csv/read.ts';
import { surveyCsv } from '../../connectors/formats/csv/survey.ts';
import { TextFile } from '../../connectors/formats/text-file.ts';
import { WireScanner } from '../../connectors/formats/wire.ts';
import type { Content } from '../content.ts';
import type { CsvReaderOptions } from '../services/csv-reader.ts';
import { separatorOf } from './csv-options.ts';
import { keepingSpelling } from './inferred.ts';
import type { Glance } from './records.ts';

const LEAST_BYTES = 8 << 20;
const SAMPLE_BYTES = 512 << 10;

function isPlain(options: CsvReaderOptions): boolean {
  const { escape_character, null_string, comment_marker, trim_fields, header_row, footer_rows, decimal } = options;
  const formats = [options.date_format, options.time_format, options.timestamp_format];
  const unusual = [escape_character, null_string, comment_marker, header_row, footer_rows, decimal, ...formats];
  const isUtf8 = (options.character_set ?? 'utf-8') === 'utf-8';
  return isUtf8 && !trim_fields && options.quote_character === '"' && unusual.every((value) => value === undefined);
}

async function glanceAt(sample: Buffer, path: string, options: CsvReaderOptions): Promise<Glance | undefined> {
  const file = TextFile.from('The sample', () => [sample]);
  const types = options.schema_access_strategy === 'csv-header-derived' ? ({ kind: 'text' } as const) : undefined;
  const csv = { delimiter: separatorOf(options)?.charCodeAt(0), types };
  const layout = await detectLayout(file, csv);
  const { syntax, rowsAbove, trailingDelimiter, names } = layout;
  if (rowsAbove > 0 || syntax.spaced || trailingDelimiter || names.length < 2) return undefined;
  const plan = await surveyCsv(file, csv, { ...layout, exact: true });
  if (plan.rows === 0 || plan.columns.some(({ emptyIsNull }) => emptyIsNull)) return undefined;

  const { columns, read } = plannedFile(file, plan);
  const unseen = new Set(types ? [] : names);
  for await (const { bytes } of read()) {
    const field = new WireScanner(bytes);
    for (let index = 0; unseen.size > 0 && field.next(); index = field.endsRow ? 0 : index + 1)
      if (!field.isNull) unseen.delete(names[index] as string);
  }
  return {
    path,
    delimiter: String.fromCharCode(syntax.delimiter),
    newLine: sample.at(-2) === CR ? '\\r\\n' : '\\n',
    hasLineBreaks: sample.toString('latin1').split('\n').length - 2 > plan.rows + plan.passedOver,
    columns: keepingSpelling(columns),
    unseen,
  };
}

export async function glanceAtCsv(content: Content, options: CsvReaderOptions): Promise<Glance | undefined> {
  const { source, size } = content;
  if (typeof source !== 'string' || size < LEAST_BYTES || !isPlain(options) || statSync(source).size !== size)
    return undefined;
  const start = content.bytes(SAMPLE_BYTES);
  return glanceAt(start.subarray(0, start.lastIndexOf(LF) + 1), source, options).catch((error: unknown) => {
    // The full reading says what is wrong, if more than the end of the sample is.
    if (error instanceof Failure) return undefined;
    throw error;
  });
}
