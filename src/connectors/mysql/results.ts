// Streams a statement's result with back pressure, taking each row straight from its packet.
import type { FieldPacket, ResultSetHeader } from 'mysql2';
import { Channel } from '../channel.ts';
import type { MysqlConnection } from './connection.ts';
import { fromDriver } from './errors.ts';

const [NULL, TWO_BYTES, THREE_BYTES] = [0xfb, 0xfc, 0xfd];

/** Walks the values of a row in the text protocol. After `next()`, a value is `bytes[start..end]`. */
export class RowScanner {
  bytes: Buffer = Buffer.alloc(0);
  start = 0;
  end = 0;

  /** Gives false for NULL. */
  next(): boolean {
    const { bytes } = this;
    let at = this.end;
    let length = bytes[at++] as number;
    if (length === NULL) {
      this.end = at;
      return false;
    }
    if (length > NULL) {
      const width = length === TWO_BYTES ? 2 : length === THREE_BYTES ? 3 : 8;
      length = bytes.readUIntLE(at, Math.min(width, 6));
      at += width;
    }
    this.start = at;
    this.end = at + length;
    return true;
  }

  text(encoding: BufferEncoding = 'utf8'): string {
    return this.bytes.toString(encoding, this.start, this.end);
  }
}

export interface Gatherer<Batch> {
  begin?(fields: FieldPacket[]): void;
  /** Gives whether the batch is full. */
  add(row: RowScanner): boolean;
  take(): Batch | undefined;
  changed?(result: ResultSetHeader): void;
}

/** What the driver's query has and its type declarations leave out: the step that it takes at each row's packet. */
interface Packet {
  buffer: Buffer;
  offset: number;
  isEOF(): boolean;
}
type Step = (packet: Packet, driver: unknown) => Step | null;

export async function* streamResult<Batch>(connection: MysqlConnection, sql: string, gatherer: Gatherer<Batch>) {
  const { driver, context } = connection;
  const batches = new Channel<Batch>(() => driver.stream.resume());
  const row = new RowScanner();
  let failed = false;

  function flush(): void {
    const batch = failed ? undefined : gatherer.take();
    if (batch !== undefined) batches.push(batch);
    if (batches.waiting > 2 && !failed) driver.stream.pause();
  }

  const run = () =>
    new Promise<void>((resolve, reject) => {
      const query = driver.query({ sql }, (error, result) => {
        if (error) return reject(fromDriver(error));
        if (!Array.isArray(result)) gatherer.changed?.(result as ResultSetHeader);
        resolve();
      });
      const steps = query as unknown as { row: Step };
      const driversStep = steps.row;
      // Making an array and a buffer of each value would cost more than the server spends on the row.
      steps.row = (packet, owner) => {
        if (packet.isEOF()) {
          flush();
          return driversStep.call(query, packet, owner);
        }
        row.bytes = packet.buffer;
        row.end = packet.offset;
        try {
          if (!failed && gatherer.add(row)) flush();
        } catch (error) {
          failed = true;
          batches.end(error);
        }
        return steps.row;
      };
      query.on('fields', (fields?: FieldPacket[]) => fields && gatherer.begin?.(fields));
    });
  const ended = batches.endWith(connection.interruptibly(run));

  try {
    for await (const batch of batches) {
      context.signal.throwIfAborted();
      yield batch;
    }
  } finally {
    const isAbandoned = batches.isFed;
    failed = true;
    if (isAbandoned) connection.cancel();
    driver.stream.resume();
    await ended;
    // The interrupt may have come late, and must not hit the next statement.
    if (isAbandoned) await connection.sendOrDrop('DO 0');
  }
}
