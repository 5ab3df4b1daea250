// From an item to its records, and from records to an item.
import { Failure } from '../../common/failure.ts';
import { withScratch } from '../../connectors/scratch.ts';
import type { Changes } from '../attributes.ts';
import type { Content } from '../content.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import { Spool } from '../spool.ts';
import { inRuns, spooledRecords } from './batches.ts';
import { conform } from './coerce.ts';
import { withDates } from './inferred.ts';
import {
  type Purpose,
  type RecordOptions,
  type RecordReader,
  type Records,
  type RecordWriter,
  readerRole,
  writerRole,
} from './records.ts';

export interface Written {
  content: Content;
  count: number;
  attributes: Changes;
}

export async function readRecords(reader: RecordReader, item: Item, purpose: Purpose = 'passing'): Promise<Records> {
  const schema = reader.schemaFor(item);
  const records = await reader.open(item, schema, purpose);
  return schema
    ? conform(records, schema, { ...reader.formats, allowsNull: true })
    : withDates(records, reader.formats);
}

/** A writer may read the records twice, so each reading counts afresh. */
function counting(records: Records, tally: { count: number }): Records {
  async function* counted<Batch>(batches: AsyncIterable<Batch>, sizeOf: (batch: Batch) => number) {
    tally.count = 0;
    for await (const batch of batches) {
      tally.count += sizeOf(batch);
      yield batch;
    }
  }
  const { read, objects } = records;
  return {
    ...records,
    read: () => counted(read(), ({ rows }) => rows),
    objects: objects && (() => counted(objects(), ({ length }) => length)),
  };
}

/** @param item The one whose attributes say which schema to write. */
export function fittedFor(writer: RecordWriter, records: Records, item: Item | undefined): Records {
  const schema = writer.schemaFor(item);
  return schema && schema !== records.schema ? conform(records, schema, { allowsNull: true }) : records;
}

export async function writeRecords(
  writer: RecordWriter,
  given: Records,
  item: Item | undefined,
  step: Step,
): Promise<Written> {
  const records = fittedFor(writer, given, item);
  const tally = { count: 0 };
  const content = await step.write(writer.encode(counting(records, tally)));
  return writtenAs(writer, content, tally.count, await writer.describe?.(records, item));
}

export function writtenAs({ mimeType }: RecordWriter, content: Content, count: number, more?: Changes): Written {
  return { content, count, attributes: { 'record.count': String(count), 'mime.type': mimeType, ...more } };
}

/** Gives `each` the records in parts of `size`, one part at a time. */
export function inParts(records: Records, size: number, signal: AbortSignal, each: (part: Records) => Promise<void>) {
  return withScratch((scratch) => {
    let spool = new Spool(scratch);
    return inRuns(
      records,
      size,
      ({ bytes }) => spool.add(bytes),
      async (rows) => {
        await each({ ...spooledRecords(records.columns, spool.finish(), rows, signal), schema: records.schema });
        scratch.remove();
        spool = new Spool(scratch);
      },
    );
  });
}

export interface RecordTools {
  reader: RecordReader;
  writer: RecordWriter;
  read(item: Item, purpose?: Purpose): Promise<Records>;
  write(records: Records, item: Item, step: Step): Promise<Written>;
}

export async function recordTools(options: RecordOptions, context: ProcessorContext): Promise<RecordTools> {
  const reader = await context.service(readerRole, options.record_reader);
  const writer = await context.service(writerRole, options.record_writer);
  return {
    reader,
    writer,
    read: (item, purpose) => readRecords(reader, item, purpose),
    write: (records, item, step) => writeRecords(writer, records, item, step),
  };
}

/** A worker whose failed items also carry NiFi's `record.error.message`. `each` must send nothing before it throws. */
export function explaining(each: (item: Item, step: Step) => Promise<void>): Worker {
  return {
    each: (item, step) =>
      each(item, step).catch((error: unknown) => {
        if (!(error instanceof Failure)) throw error;
        step.fail(item.with({ 'record.error.message': error.message }), error.message);
      }),
  };
}
