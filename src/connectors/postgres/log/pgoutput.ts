// Turns the messages of pgoutput, version 1, into change events. Values go from bytes to bytes.
import { type ChangeEvent, damagedLog, type LoggedRow, MustCopyAgain } from '../../changes.ts';
import { ByteSink } from '../../formats/byte-sink.ts';
import { COMMA, LF } from '../../formats/bytes.ts';
import type { PostgresLoggedTable } from './describe.ts';

const code = (letter: string): number => letter.charCodeAt(0);
const [BEGIN, COMMIT, RELATION, INSERT, UPDATE, DELETE, TRUNCATE] = [...'BCRIUDT'].map(code);
const [NEW_ROW, TEXT, UNCHANGED] = [...'Ntu'].map(code);

/** `readUInt32BE` checks its argument, which shows when it is called for every value. */
const lengthAt = (bytes: Buffer, at: number): number =>
  ((bytes[at] as number) << 24) |
  ((bytes[at + 1] as number) << 16) |
  ((bytes[at + 2] as number) << 8) |
  (bytes[at + 3] as number);

interface Followed {
  index: number;
  logged: PostgresLoggedTable;
  position: bigint;
  /** Whether the log's latest word on its columns differs from what was described. */
  isAltered?: boolean;
}

export class PgoutputDecoder {
  /** The end of the last whole transaction. */
  position = 0n;
  inTransaction = false;
  private events: ChangeEvent[] = [];
  private readonly sink = new ByteSink();
  private readonly tables: Map<number, Followed>;
  private commitPosition = 0n;
  private bytes: Buffer = Buffer.alloc(0);
  private at = 0;
  /** Where each value of an update's old row is in the message, or -1. */
  private readonly oldValues: number[] = [];
  private unchanged?: number[];

  constructor(tables: Omit<Followed, 'index'>[]) {
    this.tables = new Map(tables.map((table, index) => [table.logged.oid, { ...table, index }]));
  }

  get size(): number {
    return this.sink.size;
  }

  take(): ChangeEvent[] {
    const { events } = this;
    this.events = [];
    if (this.sink.size > 0) this.sink.take();
    return events;
  }

  /** Reads the message that starts at `start`. */
  add(bytes: Buffer, start: number): void {
    const kind = bytes[start];
    this.bytes = bytes;
    this.at = start + 1;
    if (kind === INSERT || kind === UPDATE || kind === DELETE) {
      this.change(kind === INSERT ? 'insert' : kind === UPDATE ? 'update' : 'delete');
    } else if (kind === BEGIN) {
      this.commitPosition = bytes.readBigUInt64BE(start + 1);
      this.inTransaction = true;
    } else if (kind === COMMIT) {
      this.position = bytes.readBigUInt64BE(start + 10);
      this.inTransaction = false;
    } else if (kind === RELATION) {
      this.relation();
    } else if (kind === TRUNCATE) {
      const count = this.integer();
      this.at++;
      for (let index = 0; index < count; index++) {
        const table = this.wantedTable();
        if (table) this.events.push({ table: table.index, kind: 'truncate' });
      }
    }
  }

  private integer(): number {
    this.at += 4;
    return this.bytes.readUInt32BE(this.at - 4);
  }

  private name(): string {
    const start = this.at;
    this.at = this.bytes.indexOf(0, start) + 1;
    return this.bytes.toString('utf8', start, this.at - 1);
  }

  /** A transaction that committed before the table was copied is in the copy. */
  private wantedTable(): Followed | undefined {
    const table = this.tables.get(this.integer());
    return table && this.commitPosition >= table.position ? table : undefined;
  }

  private relation(): void {
    const table = this.tables.get(this.integer());
    if (!table) return;
    this.name();
    this.name();
    const count = this.bytes.readUInt16BE(this.at + 1);
    this.at += 3;
    const shape = Array.from({ length: count }, () => {
      this.at++;
      return `${this.name()} ${this.integer()} ${this.integer() | 0}`;
    });
    table.isAltered = shape.join('\0') !== table.logged.shape.join('\0');
  }

  private change(kind: ChangeEvent['kind']): void {
    const table = this.wantedTable();
    if (!table) return;
    if (table.isAltered) throw new MustCopyAgain([table.index], 'its columns have changed');
    const before = this.bytes[this.at] === NEW_ROW ? undefined : this.row(table, true, false);
    this.unchanged = undefined;
    const after = kind === 'delete' ? undefined : this.row(table, false, before !== undefined);
    this.events.push({ table: table.index, kind, before, after, unchanged: this.unchanged });
  }

  private row({ logged: { isGenerated } }: Followed, isOld: boolean, hasOld: boolean): LoggedRow {
    const { bytes, sink, oldValues } = this;
    const start = sink.size;
    let at = this.at + 3;
    for (let column = 0; column < isGenerated.length; column++) {
      const kind = isGenerated[column] ? undefined : bytes[at++];
      let value = -1;
      if (kind === TEXT) {
        value = at;
        at += 4 + lengthAt(bytes, at);
        if (at > bytes.length) throw damagedLog();
      } else if (kind === UNCHANGED) {
        // A large value that an update left alone is not logged again, though the old row may hold it.
        if (hasOld) value = oldValues[column] as number;
        if (value < 0) this.unchanged = [...(this.unchanged ?? []), column];
      }
      if (isOld) oldValues[column] = value;
      if (value >= 0) {
        const end = value + 4 + lengthAt(bytes, value);
        if (isGenerated.length === 1) sink.quoted(bytes, value + 4, end);
        else sink.field(bytes, value + 4, end);
      }
      sink.byte(column === isGenerated.length - 1 ? LF : COMMA);
    }
    this.at = at;
    return { bytes: sink.buffer, start, end: sink.size };
  }
}
