// Asks the server for its binary log, as a replica does, and cuts the answer into events.
import { randomInt } from 'node:crypto';
import { ServerError } from '../../servers/errors.ts';
import { MysqlConnection, type MysqlOpening } from '../connection.ts';
import { mysqlError } from '../errors.ts';

const COM_BINLOG_DUMP = 0x12;
const PACKET_HEADER = 4;
const LONGEST_PACKET = 0xffffff;
const [EOF, ERROR] = [0xfe, 0xff];
const HEARTBEAT_NANOSECONDS = 200_000_000;
const MARIADB_UNDERSTANDS_GTIDS = 4;

export const CANNOT_READ_LOG = 1236;

function dumpCommand(file: string, offset: number, waits: boolean): Buffer {
  const packet = Buffer.concat([Buffer.alloc(PACKET_HEADER + 11), Buffer.from(file)]);
  packet.writeUIntLE(packet.length - PACKET_HEADER, 0, 3);
  packet[4] = COM_BINLOG_DUMP;
  packet.writeUInt32LE(offset, 5);
  packet.writeUInt16LE(waits ? 0 : 1, 9);
  // A reader ends any other that has its number.
  packet.writeUInt32LE(waits ? randomInt(2 ** 31, 2 ** 32 - 1) : 0, 11);
  return packet;
}

/** Gives the payloads that each chunk completes. */
class PacketCutter {
  private chunks: Buffer[] = [];
  private size = 0;
  private needed = PACKET_HEADER;
  private parts: Buffer[] = [];

  cut(chunk: Buffer): Buffer[] {
    this.chunks.push(chunk);
    this.size += chunk.length;
    if (this.size < this.needed) return [];
    const bytes = Buffer.concat(this.chunks);
    const payloads: Buffer[] = [];
    let at = 0;
    for (;;) {
      const length = at + PACKET_HEADER <= bytes.length ? bytes.readUIntLE(at, 3) : 0;
      this.needed = PACKET_HEADER + length;
      if (at + this.needed > bytes.length) break;
      const part = bytes.subarray(at + PACKET_HEADER, at + this.needed);
      at += this.needed;
      if (length === LONGEST_PACKET) this.parts.push(part);
      else payloads.push(this.parts.length > 0 ? Buffer.concat([...this.parts.splice(0), part]) : part);
    }
    [this.chunks, this.size] = [[bytes.subarray(at)], bytes.length - at];
    return payloads;
  }
}

/** The events from a place on, in the groups in which they arrive. Unless it `waits`, it ends with the log. */
export async function* dumpLog(
  opening: MysqlOpening,
  file: string,
  offset: number,
  waits: boolean,
): AsyncGenerator<Buffer[]> {
  const connection = await MysqlConnection.open(opening);
  const { signal } = opening.context;
  const socket = connection.driver.stream;
  signal.addEventListener('abort', connection.drop, { once: true });
  try {
    // With NONE, only the events that come from a file carry that file's checksums.
    await connection.run(`
      SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', @mariadb_slave_capability = ${MARIADB_UNDERSTANDS_GTIDS},
        @master_heartbeat_period = ${HEARTBEAT_NANOSECONDS}, @source_heartbeat_period = ${HEARTBEAT_NANOSECONDS},
        net_write_timeout = 86400`);
    socket.removeAllListeners('data').pause();
    socket.write(dumpCommand(file, offset, waits));
    connection.awaitsLog = true;
    const cutter = new PacketCutter();
    for await (const chunk of socket as AsyncIterable<Buffer>) {
      const payloads = cutter.cut(chunk);
      const last = payloads.at(-1);
      const ends = last?.[0] === EOF || last?.[0] === ERROR;
      yield payloads.slice(0, ends ? -1 : undefined).map((payload) => payload.subarray(1));
      if (last?.[0] === ERROR) throw mysqlError(last.readUInt16LE(1), last.toString('utf8', 9));
      if (ends && !waits) return;
      if (ends) break;
    }
    throw new ServerError('the server ended the log', 'lost');
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof ServerError ? error : new ServerError((error as Error).message, 'lost');
  } finally {
    signal.removeEventListener('abort', connection.drop);
    connection.drop();
    await connection.close();
  }
}
