import type { RowBatch } from '../../types.ts';
import type { InspectedFile } from '../format.ts';
import { TextFile } from '../text-file.ts';
import { WireWriter } from '../wire.ts';
import { lineFinder } from './lines.ts';
import type { CsvOptions } from './options.ts';
import { DataRows } from './rows.ts';
import type { CsvScanner } from './scanner.ts';
import { type Plan, type PlannedColumn, surveyCsv, type WireRun } from './survey.ts';

export async function inspectCsv(path: string, options: CsvOptions, signal: AbortSignal): Promise<InspectedFile> {
  const file = await TextFile.open(path, options.encoding, signal);
  const plan = await surveyCsv(file, options).catch(async (error) => {
    throw await file.explain(error);
  });
  return plannedFile(file, plan);
}

export function plannedFile(file: TextFile, plan: Plan): InspectedFile {
  return {
    columns: plan.columns.map(({ name, type, nullable }) => ({ name, type, nullable })),
    rows: plan.rows,
    respelt: plan.columns.flatMap(({ name, convert }) => (convert ? name : [])),
    delimiter: plan.columns.length > 1 ? plan.layout.syntax.delimiter : undefined,
    notes: notesOn(plan).map((note) => `${file.name}: ${note}`),
    read: () => read(file, plan),
    lineOf: lineFinder(file, plan),
  };
}

function notesOn({ layout, passedOver, repeatedHeaders, columns }: Plan): string[] {
  const onRows = Object.entries({
    'above the data': layout.rowsAbove,
    'the header again': repeatedHeaders,
    'empty or in the footer': passedOver - repeatedHeaders,
  })
    .filter(([, count]) => count > 0)
    .map(([where, count]) => `passed over ${count} ${count === 1 ? 'row that is' : 'rows that are'} ${where}.`);
  const onColumns = columns
    .filter(({ blankMarker }) => blankMarker && !layout.exact)
    .map(
      ({ name, blankMarker }) =>
        `the column "${name}" is text, as it holds "${blankMarker}". If that means no value, list it under "null_values".`,
    );
  return [...onRows, ...onColumns];
}

async function* read(file: TextFile, plan: Plan): AsyncGenerator<RowBatch> {
  const rows = new DataRows(plan.layout, plan.rows);
  const writer = new WireWriter();
  for await (const window of file.windows(plan.layout.dataOffset)) {
    const run = plan.wireRuns.get(window.offset);
    const bytes = run && wireOf(window.bytes, run);
    if (bytes) {
      window.used = run.length;
      rows.count += run.rows;
      yield { bytes, rows: run.rows };
      continue;
    }
    rows.open(window);
    while (rows.next()) rewriteRow(rows.scanner, plan, writer);
    if (writer.rows > 0) yield writer.take();
  }
}

function wireOf(window: Buffer, { length, crlfRows }: WireRun): Buffer | undefined {
  if (length > window.length) return undefined;
  if (crlfRows === 0) return window.subarray(0, length);
  const text = window.toString('latin1', 0, length).replaceAll('\r\n', '\n');
  // Any other CRLF was part of a value.
  return text.length === length - crlfRows ? Buffer.from(text, 'latin1') : undefined;
}

function rewriteRow(scanner: CsvScanner, { columns, nullValues }: Plan, writer: WireWriter): void {
  const { bytes, starts, ends } = scanner;
  for (let field = 0; field < columns.length; field++) {
    const { convert, emptyIsNull } = columns[field] as PlannedColumn;
    const start = starts[field] as number;
    const end = ends[field] as number;
    if ((start === end && (emptyIsNull || !scanner.isQuoted(field))) || nullValues?.has(bytes, start, end))
      writer.null();
    else if (convert) writer.text(convert(scanner.text(field), scanner.offset));
    else if (scanner.isEscaped(field)) writer.text(scanner.text(field));
    else writer.bytes(bytes, start, end);
  }
  writer.endRow();
}
