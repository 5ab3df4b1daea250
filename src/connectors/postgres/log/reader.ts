// START_REPLICATION. The messages are cut out of the socket's bytes, as the driver would make an object of each.
import type { Duplex } from 'node:stream';
import type { Connection } from 'pg';
import { Failure } from '../../../common/failure.ts';
import type { ChangeBatch, ChangeReader } from '../../changes.ts';
import { Channel } from '../../channel.ts';
import { explain } from '../errors.ts';
import type { PostgresSession } from '../session.ts';
import { Pace } from './pace.ts';
import type { PgoutputDecoder } from './pgoutput.ts';
import { parsePosition, spellPosition } from './positions.ts';

const [COPY_DATA, COPY_BOTH, LOG_DATA, KEEPALIVE] = [...'dWwk'].map((letter) => letter.charCodeAt(0));
const HEADER_BYTES = 5;
const LOG_DATA_HEADER_BYTES = 25;
const BATCH_BYTES = 256 * 1024;
/** Few, as events that wait outlive the young heap. The server decodes ahead into the socket's buffers. */
const MOST_WAITING_BATCHES = 1;
const STATUS_EVERY_MS = 200;
const CLOSING_MS = 5000;

export interface Reading {
  stream: string;
  start: bigint;
  /** Absent, it goes on until it is closed. */
  end?: bigint;
}

export class PostgresLogReader implements ChangeReader {
  private readonly socket: Duplex;
  private readonly pace: Pace;
  private readonly batches = new Channel<ChangeBatch>(() => this.pace.release());
  private readonly driver: (bytes: Buffer) => void;
  private readonly timer = setInterval(() => this.sendStatus(true), STATUS_EVERY_MS);
  /** The start of a message, which is `lacking` bytes short. */
  private pieces: Buffer[] = [];
  private lacking = 0;
  private confirmed = 0n;
  private reached: bigint;
  private state: 'starting' | 'reading' | 'ended' = 'starting';

  constructor(
    private readonly session: PostgresSession,
    private readonly decoder: PgoutputDecoder,
    private readonly reading: Reading,
  ) {
    const { stream, start } = reading;
    this.reached = start;
    this.socket = session.client.connection.stream;
    this.pace = new Pace(this.socket);
    [this.driver] = this.socket.listeners('data') as [(bytes: Buffer) => void];
    session.context.signal.addEventListener('abort', this.onAbort, { once: true });
    // The server is asked for a sign of life only while no batch waits.
    session.watch.isExcused = () => this.batches.waiting > 0;
    const options = `proto_version '1', publication_names '${stream}'`;
    session.client.query({
      submit: (connection: Connection) => {
        this.socket.off('data', this.driver).on('data', (chunk: Buffer) => this.receive(chunk));
        connection.query(`START_REPLICATION SLOT ${stream} LOGICAL ${spellPosition(start)} (${options})`);
      },
      handleError: (error: unknown) => this.end(explain(error, 'Cannot read the change log')),
      handleCommandComplete: () => this.end(new Failure('The source is shutting down.', 'Run again when it is back.')),
      handleReadyForQuery() {},
    } as never);
  }

  [Symbol.asyncIterator](): AsyncIterator<ChangeBatch> {
    return this.batches[Symbol.asyncIterator]();
  }

  confirm(position: string): void {
    this.confirmed = parsePosition(position);
    this.sendStatus(false);
  }

  /** The server hangs up once it has taken the last confirmation, and let go of the slot. */
  async close(): Promise<void> {
    this.end();
    this.pace.end();
    clearInterval(this.timer);
    this.session.context.signal.removeEventListener('abort', this.onAbort);
    if (!this.socket.destroyed) {
      const timer = setTimeout(() => this.socket.destroy(), CLOSING_MS);
      const closed = new Promise((resolve) => this.socket.once('close', resolve));
      this.socket.removeAllListeners('data').resume().write(Buffer.from('X\0\0\0\x04'));
      await closed;
      clearTimeout(timer);
    }
    await this.session.close();
  }

  private readonly onAbort = (): void => this.end(this.session.context.signal.reason);

  private end(error?: unknown): void {
    this.state = 'ended';
    this.batches.end(error);
  }

  private sendStatus(wantsReply: boolean): void {
    if (this.state === 'starting' || !this.socket.writable) return;
    const message = Buffer.alloc(39);
    message.write('d\0\0\0\x26r', 'latin1');
    // What has been received, what is safe in the destination, and what has been applied.
    message.writeBigUInt64BE(this.reached, 6);
    message.writeBigUInt64BE(this.confirmed, 14);
    message.writeBigUInt64BE(this.confirmed, 22);
    message[38] = Number(wantsReply && this.state === 'reading' && this.batches.waiting === 0);
    this.socket.write(message);
  }

  private receive(chunk: Buffer): void {
    if (this.state === 'ended') return;
    this.pace.took(chunk);
    this.pieces.push(chunk);
    this.lacking -= chunk.length;
    if (this.lacking > 0) return;
    const bytes = this.pieces.length === 1 ? chunk : Buffer.concat(this.pieces);
    let at = 0;
    try {
      for (;;) {
        const next = at + HEADER_BYTES > bytes.length ? at + HEADER_BYTES : at + 1 + bytes.readUInt32BE(at + 1);
        this.lacking = next - bytes.length;
        if (this.lacking > 0 || !this.handle(bytes, at, next)) break;
        at = next;
      }
    } catch (error) {
      this.end(error);
    }
    this.pieces = at < bytes.length ? [bytes.subarray(at)] : [];
  }

  /** Gives whether more is wanted. */
  private handle(bytes: Buffer, start: number, end: number): boolean {
    const { decoder } = this;
    const body = start + HEADER_BYTES;
    if (bytes[start] === COPY_BOTH) {
      this.state = 'reading';
    } else if (bytes[start] !== COPY_DATA) {
      this.driver(Buffer.from(bytes.subarray(start, end)));
    } else if (bytes[body] === LOG_DATA) {
      decoder.add(bytes, body + LOG_DATA_HEADER_BYTES);
      if (!decoder.inTransaction) this.reach(decoder.position, false);
      else if (decoder.size >= 2 * BATCH_BYTES) this.emit({ events: decoder.take() });
    } else if (bytes[body] === KEEPALIVE && !decoder.inTransaction) {
      this.reach(bytes.readBigUInt64BE(body + 1), true);
    }
    return this.state !== 'ended';
  }

  private reach(position: bigint, isIdle: boolean): void {
    if (position > this.reached) this.reached = position;
    const isEnd = this.reading.end !== undefined && this.reached >= this.reading.end;
    if (!isEnd && !isIdle && this.decoder.size < BATCH_BYTES) return;
    this.emit({ events: this.decoder.take(), position: spellPosition(this.reached), isIdle });
    if (isEnd) this.end();
  }

  private emit(batch: ChangeBatch): void {
    this.batches.push(batch);
    if (this.batches.waiting > MOST_WAITING_BATCHES) this.pace.hold();
  }
}
