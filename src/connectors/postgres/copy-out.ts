// COPY … TO STDOUT. The server sends a message for each row; making an object of each would cost more than the
// server spends on the row, so the rows are cut out of the socket's bytes before the driver sees them.
import type { Connection } from 'pg';
import { Channel } from '../channel.ts';
import type { RowBatch } from '../types.ts';
import type { PostgresSession } from './session.ts';

const COPY_DATA = 0x64;
const HEADER_BYTES = 5;
const BATCH_BYTES = 256 * 1024;
const SOCKET_READ_BYTES = 64 * 1024;

/**
 * Gathers the payloads of CopyData messages into batches, and hands every other message on. Where a batch ends does
 * not depend on how the bytes arrived, so that ranges which take turns do so in the same way on every reading.
 */
class RowGatherer {
  private buffer = Buffer.allocUnsafe(BATCH_BYTES + 2 * SOCKET_READ_BYTES);
  /** The buffer holds finished rows up to `rowsEnd`, and the start of a message from there to `end`. */
  private rowsEnd = 0;
  private end = 0;
  private rows = 0;

  constructor(
    private readonly onBatch: (batch: RowBatch) => void,
    private readonly onOtherMessage: (message: Buffer) => void,
  ) {}

  add(chunk: Buffer): void {
    if (this.end + chunk.length > this.buffer.length) this.makeRoom(chunk.length);
    this.end += chunk.copy(this.buffer, this.end);
    while (this.gather());
  }

  /** Gives whether it has stopped at the end of a batch. */
  private gather(): boolean {
    const { buffer, end } = this;
    const others: Buffer[] = [];
    let at = this.rowsEnd;
    while (at + HEADER_BYTES <= end && this.rowsEnd < BATCH_BYTES) {
      const next = at + 1 + buffer.readUInt32BE(at + 1);
      if (next > end) break;
      if (buffer[at] === COPY_DATA) {
        buffer.copyWithin(this.rowsEnd, at + HEADER_BYTES, next);
        this.rowsEnd += next - at - HEADER_BYTES;
        this.rows++;
      } else {
        others.push(Buffer.from(buffer.subarray(at, next)));
      }
      at = next;
    }
    if (at > this.rowsEnd) buffer.copyWithin(this.rowsEnd, at, end);
    this.end = this.rowsEnd + end - at;
    const isFull = this.rowsEnd >= BATCH_BYTES;
    if (isFull) this.flush();
    for (const message of others) this.onOtherMessage(message);
    return isFull;
  }

  /** Emits the finished rows, and moves the rest to a new buffer. */
  flush(): void {
    const rest = this.buffer.subarray(this.rowsEnd, this.end);
    if (this.rows > 0) this.onBatch({ bytes: this.buffer.subarray(0, this.rowsEnd), rows: this.rows });
    this.buffer = Buffer.allocUnsafe(Math.max(BATCH_BYTES + SOCKET_READ_BYTES, rest.length) + SOCKET_READ_BYTES);
    this.end = rest.copy(this.buffer);
    this.rowsEnd = 0;
    this.rows = 0;
  }

  /** For `extra` more bytes, and for all of the message that has begun. */
  private makeRoom(extra: number): void {
    const begun = this.buffer.subarray(this.rowsEnd, this.end);
    const message = begun.length >= HEADER_BYTES ? 1 + begun.readUInt32BE(1) : 0;
    const larger = Buffer.allocUnsafe(Math.max(this.rowsEnd + message, this.end + extra) + SOCKET_READ_BYTES);
    this.buffer.copy(larger, 0, 0, this.end);
    this.buffer = larger;
  }
}

/** In binary, the closing mark is a message of its own, and counts as a row. */
export async function* copyOut(session: PostgresSession, statement: string): AsyncIterable<RowBatch> {
  const socket = session.client.connection.stream;
  const batches = new Channel<RowBatch>(() => socket.resume());
  const [driver] = socket.listeners('data') as [(bytes: Buffer) => void];
  let wanted = true;
  const gatherer = new RowGatherer((batch) => {
    if (!wanted) return;
    batches.push(batch);
    if (batches.waiting > 2) socket.pause();
  }, driver);
  const gather = (chunk: Buffer) => gatherer.add(chunk);

  const copy = () =>
    new Promise<void>((resolve, reject) => {
      session.client.query({
        submit(connection: Connection) {
          socket.off('data', driver).on('data', gather);
          // After an error the driver does not say when the server is ready again, so ask the connection.
          connection.prependOnceListener('readyForQuery', () => socket.off('data', gather).on('data', driver).resume());
          connection.query(session.restated('transit') + statement);
        },
        handleCommandComplete: () => gatherer.flush(),
        handleReadyForQuery: resolve,
        handleError: reject,
      } as never);
    });
  const ended = batches.endWith(session.interruptibly(copy));

  try {
    for await (const batch of batches) {
      session.context.signal.throwIfAborted();
      yield batch;
    }
  } finally {
    wanted = false;
    // A cancel request could arrive late and hit the next statement, so an abandoned copy takes its session along.
    if (batches.isFed) {
      session.cancel();
      socket.destroy();
    }
    socket.resume();
    await ended;
  }
}
