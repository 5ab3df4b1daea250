// What record processors pass between a reader and a writer.
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import type { Column, RowBatch } from '../../connectors/types.ts';
import { text } from '../../definition/fields.ts';
import type { Json, JsonObject } from '../../language/nifi/json/value.ts';
import type { Item } from '../item.ts';
import type { Role, Step } from '../processor.ts';
import type { RecordSchema } from './avro/schema.ts';

/** Rows as connectors have them, which can be read more than once. A nested value is a column of the type `json`. */
export interface Records {
  columns: Column[];
  read(): AsyncIterable<RowBatch>;
  /** The same records in batches of objects, where they began as objects. Only these tell a missing field from null. */
  objects?(): AsyncIterable<JsonObject[]>;
  /** The schema that they are known to obey. */
  schema?: RecordSchema;
  /** The same records with these fields as they were written, where reading respelt one such as TRUE or 31/01/2024. */
  withText?(names: string[]): Promise<Records>;
}

/** What the start of a large CSV item shows. Whoever relies on it must check each value that it uses. */
export interface Glance {
  /** A file that holds just the item, whose first line is its header. */
  path: string;
  delimiter: string;
  newLine: string;
  hasLineBreaks: boolean;
  columns: Column[];
  /** The names of the columns that have had no value so far. */
  unseen: Set<string>;
  /** A row that is blank in one of these sets of columns may be an empty one, which is no record. */
  telling: number[][];
  /** The header's cells, if a row that repeats them is no record. */
  header?: string[];
  /** The reader's options. An item that makes use of its escape character is not read in place. */
  nullString?: string;
  escape?: string;
  trims: boolean;
  /** Whether `""` may be null, which only the whole item can tell. */
  quotesAll: boolean;
  /** Whether DuckDB may misread a row, such as one with a delimiter too many. It is found out while a query runs. */
  isDoubtful: Promise<boolean>;
  /** With one, every column is text. */
  schema?: RecordSchema;
}

/** Java patterns for dates that are not ISO 8601. */
export interface DateFormats {
  date_format?: string;
  time_format?: string;
  timestamp_format?: string;
}

/** Whether records are only passed on, or their values are compared or stored in typed columns. */
export type Purpose = 'passing' | 'computing';

export interface RecordReader {
  /** The records as they stand, before any schema is applied. */
  open(item: Item, schema: RecordSchema | undefined, purpose: Purpose): Promise<Records>;
  schemaFor(item: Item): RecordSchema | undefined;
  /** Undefined unless the item is so plain that DuckDB can read it as it is. */
  glance?(item: Item, purpose: Purpose): Promise<Glance | undefined>;
  formats: DateFormats;
  /** Whether the format spells numbers as it spells text. */
  isUntyped?: boolean;
}

export interface RecordWriter {
  encode(records: Records): AsyncIterable<Buffer>;
  schemaFor(item: Item | undefined): RecordSchema | undefined;
  mimeType: string;
  /** Set if it writes JSON with nothing added or respelt, which DuckDB can do for it. */
  plainJson?: 'array' | 'lines';
  /** The attributes that tell a later reader the schema. */
  describe?(records: Records, item: Item | undefined): Promise<Record<string, string>>;
}

export interface Lookup {
  /** What it has for these keys. Others are left out, or may be there too. */
  find(keys: Set<string>): ReadonlyMap<string, Json> | Promise<ReadonlyMap<string, Json>>;
  close?(): Promise<void>;
}

export interface RecordSink {
  /** Takes all the records or none, and says where they went. */
  put(records: Records, item: Item, step: Step): Promise<string>;
  close?(): Promise<void>;
}

export const sinkRole: Role<RecordSink> = { name: 'record sink' };
export const lookupRole: Role<Lookup> = { name: 'lookup service' };
export const readerRole: Role<RecordReader> = { name: 'record reader' };
export const writerRole: Role<RecordWriter> = { name: 'record writer' };

export const recordReader = text.meta({ description: 'The service that reads the records.' });
export const recordWriter = text.meta({ description: 'The service that writes the records.' });

/** The options of a processor that reads records and writes them again, and the services that those name. */
export const recordOptions = z.strictObject({ record_reader: recordReader, record_writer: recordWriter });
export const recordServices = { record_reader: readerRole, record_writer: writerRole };
export type RecordOptions = z.output<typeof recordOptions>;

export function atLeastOne(written: string): number {
  if (/^\s*0*[1-9]\d{0,14}\s*$/.test(written)) return Number(written);
  throw new Failure(`"${written}" is not a number of records.`, 'Write a whole number, 1 or more.');
}
