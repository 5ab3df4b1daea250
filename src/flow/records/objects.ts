// Between rows of wire CSV and records as objects.
import { respellNumber } from '../../connectors/formats/inference/number-spelling.ts';
import type { TextFile } from '../../connectors/formats/text-file.ts';
import { WireScanner, WireWriter } from '../../connectors/formats/wire.ts';
import { isTrue } from '../../connectors/loading/conversion.ts';
import { isPlainNumber } from '../../connectors/loading/numbers.ts';
import type { Column, LogicalType, RowBatch } from '../../connectors/types.ts';
import { parseEachJson, parseJson } from '../../language/nifi/json/parse.ts';
import { type Json, JsonNumber, type JsonObject, textOfJson, writeJson } from '../../language/nifi/json/value.ts';
import type { Records } from './records.ts';

export const isNumeric = (kind: LogicalType['kind']): boolean =>
  kind === 'integer' || kind === 'decimal' || kind === 'float';

/** NaN and the infinities, which JSON lacks, are strings. So are dates, and bytes as `\x` and hex. */
export function jsonOf(text: string | null, kind: LogicalType['kind']): Json {
  if (text === null || kind === 'text') return text;
  if (kind === 'boolean') return isTrue(text);
  if (kind === 'json') return parseJson(text);
  if (kind === 'timestamp' || kind === 'timestamptz')
    return text.replace(/^([-\d]{10}) (?=\d)/, '$1T').replace(/:\d\d(\.\d+)?[+-]\d\d$/, '$&:00');
  const number = isNumeric(kind) && (isPlainNumber(text) ? text : respellNumber(text, '.', true));
  return number ? new JsonNumber(number) : text;
}

export function objectsOf(records: Records): AsyncIterable<JsonObject[]> {
  return records.objects?.() ?? decodeObjects(records);
}

/** With `only`, the objects have just those fields. */
export async function* decodeObjects(records: Records, only?: Set<string>): AsyncIterable<JsonObject[]> {
  const columns = records.columns.map((column) => (only?.has(column.name) === false ? undefined : column));
  for await (const { bytes } of records.read()) {
    const objects: JsonObject[] = [];
    let object: JsonObject = new Map();
    const field = new WireScanner(bytes);
    for (let index = 0; field.next(); index = field.endsRow ? 0 : index + 1) {
      const column = columns[index];
      if (column) object.set(column.name, jsonOf(field.text(), column.type.kind));
      if (!field.endsRow) continue;
      objects.push(object);
      object = new Map();
    }
    yield objects;
  }
}

/** The lines must be known to hold whole objects. */
export async function* objectsOfLines(file: TextFile): AsyncIterable<JsonObject[]> {
  for await (const { bytes } of file.windows()) {
    const objects: JsonObject[] = [];
    parseEachJson(bytes.toString(), (object) => objects.push(object as JsonObject));
    yield objects;
  }
}

/** Records from objects whose values are known to fit the columns. */
export function recordsOf(columns: Column[], objects: () => AsyncIterable<JsonObject[]>): Records {
  async function* read(): AsyncIterable<RowBatch> {
    const writer = new WireWriter();
    for await (const batch of objects()) {
      for (const object of batch) {
        for (const { name, type } of columns) {
          const value = object.get(name) ?? null;
          writer.text(type.kind === 'json' && value !== null ? writeJson(value) : textOfJson(value));
        }
        // A record with no fields is an empty line.
        if (columns.length === 0) writer.null();
        writer.endRow();
      }
      if (writer.rows > 0) yield writer.take();
    }
  }
  return { columns, read, objects };
}

export type Respell = (text: string) => string | null;

/** The records with other columns, whose values each `respell` gives, where there is one. */
export function respelt(records: Records, columns: Column[], respells: (Respell | undefined)[]): Records {
  if (!respells.some(Boolean)) return records;
  async function* read(): AsyncIterable<RowBatch> {
    const writer = new WireWriter();
    for await (const { bytes } of records.read()) {
      const field = new WireScanner(bytes);
      for (let index = 0; field.next(); index = field.endsRow ? 0 : index + 1) {
        const respell = respells[index];
        if (respell && !field.isNull) writer.text(respell(field.text() as string));
        else writer.verbatim(bytes, field.start - Number(field.quoted), field.end + Number(field.quoted));
        if (field.endsRow) writer.endRow();
      }
      yield writer.take();
    }
  }
  return { columns, read };
}

/**
 * A field that mixes strings with other values is a column of JSON, whose strings are in quotes. This takes those off,
 * for a place that holds text. A database's own JSON stays as it is.
 */
export function withBareStrings(records: Records, isWanted: (index: number) => boolean = () => true): Records {
  const bare: Respell = (json) => (json.startsWith('"') ? (parseJson(json) as string) : json);
  const respells = records.columns.map(({ type, native }, index) =>
    type.kind === 'json' && !native && isWanted(index) ? bare : undefined,
  );
  const columns = records.columns.map(
    (column, index): Column => (respells[index] ? { ...column, type: { kind: 'text' } } : column),
  );
  return respelt(records, columns, respells);
}
