import type * as z from 'zod';
import { Failure } from '../../../common/failure.ts';
import type { Column, RowBatch } from '../../types.ts';
import { TAB } from '../bytes.ts';
import { distinctNames } from '../column-names.ts';
import type { InspectedFile } from '../format.ts';
import { DeclaredColumn } from '../inference/declared-type.ts';
import type { textOptions } from '../options.ts';
import { excerpt, TextFile } from '../text-file.ts';
import { WireWriter } from '../wire.ts';
import { JsonColumn, plainNumber } from './column.ts';
import { Keys } from './keys.ts';
import { JsonScanner } from './scanner.ts';

export type JsonLinesOptions = z.output<z.ZodObject<typeof textOptions>>;

/** Rows with few of many keys grow as wire CSV, so a window's rows may need several batches. */
const BATCH_BYTES = 1 << 20;

export async function inspectJsonLines(
  path: string,
  options: JsonLinesOptions,
  signal: AbortSignal,
): Promise<InspectedFile> {
  const file = await TextFile.open(path, options.encoding, signal);
  const inspected = await surveyJsonLines(file, options);
  if (inspected.columns.length > 0) return inspected;
  throw new Failure(`${file.name} is empty: no line has a key to make a column of.`, 'Check the export that made it.');
}

/** With `keepsKinds`, a key whose values are of several kinds is JSON, never text. */
export async function surveyJsonLines(
  file: TextFile,
  options: JsonLinesOptions,
  keepsKinds = false,
): Promise<InspectedFile> {
  const keys = new Keys();
  const surveyed: JsonColumn[] = [];
  let rows = 0;
  function surveyRow(scanner: JsonScanner): void {
    rows++;
    for (let index = -1; scanner.nextMember(); ) {
      index = keys.indexOf(scanner, index);
      surveyed[index] ??= new JsonColumn(
        DeclaredColumn.of(scanner.key(), { types: options.types, date_format: options.date_format }),
        keepsKinds,
      );
      const column = surveyed[index] as JsonColumn;
      if (column.row === rows)
        throw scanner.fault(`the key ${excerpt(scanner.key())} is given twice.`, 'Keep one of them.');
      column.row = rows;
      column.observe(scanner);
    }
  }
  try {
    for await (const window of file.windows()) {
      for (const scanner = new JsonScanner(window); scanner.nextRow(); ) surveyRow(scanner);
    }
  } catch (error) {
    throw await file.explain(error);
  }
  const names = distinctNames(keys.names);
  const columns = surveyed.map(({ type }, index): Column => ({ name: names[index] as string, type, nullable: true }));
  return { columns, rows, read: () => read(file, keys, surveyed), lineOf: (row) => lineOf(file, row) };
}

type WriteValue = (scanner: JsonScanner, writer: WireWriter) => void;

/** A value that was laid out over several lines, which `jsonRecords` marks with tabs, loses that layout. */
function compact(json: string): string {
  return json.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|[\t ]+/g, '$1');
}

function valueWriter(column: JsonColumn): WriteValue {
  const { declared, type } = column;
  if (declared) return (scanner, writer) => writer.text(column.convert(scanner, declared));
  if (column.hasRespeltNumber && (type.kind === 'integer' || type.kind === 'decimal')) {
    return (scanner, writer) => writer.text(plainNumber(scanner) as string);
  }
  return (scanner, writer) => {
    const { bytes, start, end } = scanner;
    if (scanner.kind === 'nested' && bytes.subarray(start, end).includes(TAB)) writer.text(compact(scanner.json()));
    else if (scanner.kind !== 'string' || type.kind === 'json') writer.bytes(bytes, start, end);
    else if (scanner.escaped) writer.text(scanner.text());
    else writer.bytes(bytes, start + 1, end - 1);
  };
}

async function* read(file: TextFile, keys: Keys, columns: JsonColumn[]): AsyncGenerator<RowBatch> {
  const writers = columns.map(valueWriter);
  const writer = new WireWriter();
  // Keys come in any order, so a row's values are all found before the first is written.
  const values = columns.map(() => ({ start: 0, end: 0, kind: 'null' as JsonScanner['kind'], escaped: false }));
  function rewriteRow(scanner: JsonScanner): void {
    for (let index = -1; scanner.nextMember(); ) {
      index = keys.indexOf(scanner, index);
      copyValue(scanner, values[index] as JsonValue);
    }
    for (let index = 0; index < values.length; index++) {
      const value = values[index] as JsonValue;
      if (value.kind === 'null') writer.null();
      else {
        copyValue(value, scanner);
        (writers[index] as WriteValue)(scanner, writer);
        value.kind = 'null';
      }
    }
    writer.endRow();
  }
  for await (const window of file.windows()) {
    for (const scanner = new JsonScanner(window); scanner.nextRow(); ) {
      rewriteRow(scanner);
      if (writer.size >= BATCH_BYTES) yield writer.take();
    }
  }
  if (writer.rows > 0) yield writer.take();
}

type JsonValue = Pick<JsonScanner, 'start' | 'end' | 'kind' | 'escaped'>;

function copyValue(from: JsonValue, to: JsonValue): void {
  to.start = from.start;
  to.end = from.end;
  to.kind = from.kind;
  to.escaped = from.escaped;
}

async function lineOf(file: TextFile, row: number): Promise<number> {
  let rows = 0;
  for await (const window of file.windows()) {
    for (const scanner = new JsonScanner(window); scanner.nextRow(); ) {
      if (++rows === row) return file.lineAt(scanner.offset);
      while (scanner.nextMember());
    }
  }
  throw new RangeError(`${file.name} has no row ${row}.`);
}
