// Avro's container file: a header that holds the schema, then blocks of records.
import { randomBytes } from 'node:crypto';
import { crc32, deflateRawSync, inflateRawSync } from 'node:zlib';
import { compress, uncompress } from 'snappyjs';
import { Failure, messageOf } from '../../../common/failure.ts';
import { ByteSink } from '../../../connectors/formats/byte-sink.ts';
import { WireScanner } from '../../../connectors/formats/wire.ts';
import type { JsonObject } from '../../../language/nifi/json/value.ts';
import type { Content } from '../../content.ts';
import { conform } from '../coerce.ts';
import { objectsOf, recordsOf } from '../objects.ts';
import type { Records } from '../records.ts';
import { AvroDecoder, damaged, writeBytes, writeLong, writeValue } from './binary.ts';
import { rowWriter } from './from-wire.ts';
import { schemaOf } from './infer.ts';
import { parseSchema, type RecordSchema } from './schema.ts';

const MAGIC = Buffer.from('Obj\x01');
const SYNC_BYTES = 16;
const MOST_HEADER_BYTES = 4 << 20;
const MOST_BLOCK_BYTES = 256 << 20;
const BLOCK_BYTES = 64 << 10;
const BATCH_RECORDS = 1000;

export type AvroCodec = 'null' | 'deflate' | 'snappy';

function checksum(bytes: Buffer): Buffer {
  const sum = Buffer.alloc(4);
  sum.writeUInt32BE(crc32(bytes));
  return sum;
}

const CODECS: Record<AvroCodec, Record<'pack' | 'unpack', (bytes: Buffer) => Buffer>> = {
  null: { pack: (bytes) => bytes, unpack: (bytes) => bytes },
  deflate: {
    pack: (bytes) => deflateRawSync(bytes),
    unpack: (bytes) => inflateRawSync(bytes, { maxOutputLength: MOST_BLOCK_BYTES }),
  },
  snappy: {
    pack: (bytes) => Buffer.concat([compress(bytes), checksum(bytes)]),
    unpack(bytes) {
      const plain = uncompress(bytes.subarray(0, -4), MOST_BLOCK_BYTES);
      if (!checksum(plain).equals(bytes.subarray(-4))) throw new Error('its checksum is wrong');
      return plain;
    },
  },
};

function* decodeRecords(bytes: Buffer, { fields }: RecordSchema, count?: number): Iterable<JsonObject[]> {
  const decoder = new AvroDecoder(bytes);
  const type = { is: 'record', fields } as const;
  let batch: JsonObject[] = [];
  for (let done = 0; count === undefined ? decoder.at < bytes.length : done < count; done++) {
    if (done > MOST_BLOCK_BYTES >> 8 && done > bytes.length) throw damaged('a block has more records than bytes');
    if (batch.push(decoder.value(type) as JsonObject) < BATCH_RECORDS) continue;
    yield batch;
    batch = [];
  }
  if (decoder.at < bytes.length) throw damaged('a block is longer than its records');
  yield batch;
}

/** `given` is needed for records that have no container, and so no schema of their own. */
export function readAvro(content: Content, given?: RecordSchema): Records {
  const header = new AvroDecoder(content.bytes(MOST_HEADER_BYTES));
  if (!content.bytes(MAGIC.length).equals(MAGIC)) {
    if (!given) throw new Failure('The content is not an Avro file.', 'If it is bare Avro records, give their schema.');
    return recordsOf(given.columns, async function* () {
      yield* decodeRecords(content.bytes(), given);
    });
  }
  header.take(MAGIC.length);
  const metadata = new Map<string, string>();
  header.blocks(() => metadata.set(header.string(), header.string()));
  const sync = Buffer.from(header.take(SYNC_BYTES));
  const start = header.at;
  const schema = parseSchema(metadata.get('avro.schema') ?? '');
  const codec = metadata.get('avro.codec') ?? 'null';
  if (!Object.hasOwn(CODECS, codec))
    throw new Failure(`The Avro file is compressed with ${codec}.`, 'Have it written with deflate, snappy or none.');

  async function* objects(): AsyncIterable<JsonObject[]> {
    for (let at = start; at < content.size; ) {
      const head = new AvroDecoder(content.slice(at).bytes(20));
      const [count, size] = [head.count(), head.count()];
      const end = at + head.at + size + SYNC_BYTES;
      if (size < 0 || end > content.size) throw damaged('its last block is cut short');
      const block = content.slice(at + head.at, end).bytes();
      if (!block.subarray(size).equals(sync)) throw damaged('a block does not end where it should');
      let bytes: Buffer;
      try {
        bytes = CODECS[codec as AvroCodec].unpack(block.subarray(0, size));
      } catch (error) {
        throw damaged(`a block cannot be decompressed (${messageOf(error)})`);
      }
      yield* decodeRecords(bytes, schema, count);
      at = end;
    }
  }
  return { ...recordsOf(schema.columns, objects), schema };
}

/** With no codec there is no container, only the records one after another. */
export async function* encodeAvro(records: Records, codec: AvroCodec | undefined): AsyncIterable<Buffer> {
  const schema = await schemaOf(records);
  const type = { is: 'record', fields: schema.fields } as const;
  const [sink, frame, sync] = [new ByteSink(), new ByteSink(), randomBytes(SYNC_BYTES)];
  let count = 0;
  function block(): Buffer {
    if (!codec) return sink.take();
    writeLong(frame, count);
    writeBytes(frame, CODECS[codec].pack(sink.take()));
    frame.copy(sync, 0, SYNC_BYTES);
    count = 0;
    return frame.take();
  }
  if (codec) {
    writeLong(frame, 2);
    for (const text of ['avro.schema', schema.text, 'avro.codec', codec]) writeBytes(frame, text);
    writeLong(frame, 0);
    yield Buffer.concat([MAGIC, frame.take(), sync]);
  }
  if (records.objects || records.schema) {
    for await (const batch of objectsOf(conform(records, schema, {}))) {
      for (const record of batch) {
        writeValue(sink, record, type);
        count++;
        if (sink.size >= BLOCK_BYTES) yield block();
      }
    }
  } else {
    const writeRow = rowWriter(sink, records.columns, schema.fields);
    for await (const { bytes } of records.read()) {
      for (const scanner = new WireScanner(bytes); scanner.position < bytes.length; ) {
        writeRow(scanner);
        count++;
        if (sink.size >= BLOCK_BYTES) yield block();
      }
    }
  }
  if (count > 0) yield block();
}
