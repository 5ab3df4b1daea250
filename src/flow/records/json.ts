// Records as JSON.

import { COMMA, LF } from '../../connectors/formats/bytes.ts';
import { findField, jsonRecords } from '../../connectors/formats/json/records.ts';
import { surveyJsonLines } from '../../connectors/formats/jsonl/read.ts';
import { encodeJsonLines } from '../../connectors/formats/jsonl/write.ts';
import { TextFile } from '../../connectors/formats/text-file.ts';
import { isContainer, type Json, type JsonObject, writeJson } from '../../language/nifi/json/value.ts';
import type { Item } from '../item.ts';
import { bytesOf, isBlank, noRecords } from './batches.ts';
import { keepingSpelling } from './inferred.ts';
import { objectsOf, objectsOfLines, recordsOf } from './objects.ts';
import type { Records } from './records.ts';

export interface JsonLayout {
  isArray: boolean;
  isPretty: boolean;
  suppress: 'never' | 'always' | 'missing';
}

export async function readJson(item: Item, startingField?: string): Promise<Records> {
  if (isBlank(item.content)) return noRecords();
  const text = TextFile.from(item.get('filename') ?? '', () => bytesOf(item.content));
  const file = await jsonRecords(text, startingField ? await findField(text, startingField) : []);
  const { columns, read } = await surveyJsonLines(file, {}, true);
  const records = recordsOf(keepingSpelling(columns), () => objectsOfLines(file));
  // A nested value is written anew, which drops the spaces of its layout.
  const isFlat = columns.length > 0 && columns.every(({ type }) => type.kind !== 'json');
  return isFlat ? { ...records, read } : records;
}

function withoutNulls(value: Json): Json {
  if (!isContainer(value)) return value;
  if (Array.isArray(value)) return value.map(withoutNulls);
  return new Map([...value].flatMap(([key, member]) => (member === null ? [] : [[key, withoutNulls(member)]])));
}

/** Each chunk is whole records, and ends in a separator of one byte. */
async function* encodeRecords(records: Records, { isArray, isPretty, suppress }: JsonLayout): AsyncIterable<Buffer> {
  const { columns } = records;
  if (!isPretty && suppress === 'never' && columns.length > 0) {
    for await (const lines of encodeJsonLines(columns, records.read(), {})) {
      if (isArray) for (let at = lines.indexOf(LF); at >= 0; at = lines.indexOf(LF, at)) lines[at] = COMMA;
      yield lines;
    }
    return;
  }
  const shown = (record: JsonObject): Json => {
    if (suppress !== 'never') return suppress === 'always' ? withoutNulls(record) : record;
    return new Map(columns.map(({ name }) => [name, record.get(name) ?? null]));
  };
  const [before, after] = [isArray && isPretty ? ' ' : '', isArray ? ',' : '\n'];
  for await (const batch of objectsOf(records))
    yield Buffer.from(batch.map((record) => before + writeJson(shown(record), isPretty) + after).join(''));
}

export async function* encodeJson(records: Records, layout: JsonLayout): AsyncIterable<Buffer> {
  if (layout.isArray) yield Buffer.from('[');
  let last: Buffer | undefined;
  for await (const chunk of encodeRecords(records, layout)) {
    if (chunk.length === 0) continue;
    if (last) yield last;
    last = chunk;
  }
  if (last) yield last.subarray(0, -1);
  if (layout.isArray) yield Buffer.from(layout.isPretty ? ' ]' : ']');
}
