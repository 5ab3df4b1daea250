// What a database with a change log offers: a consistent first copy, and then every change after it.
import { Failure } from '../common/failure.ts';
import type { Database, Rows, TableEntry } from './database.ts';

export interface LoggedTable {
  /** Its `key` is the columns by which the log names a row. */
  rows: Rows;
  /** Differs once the table has been altered or made anew, so that it is copied again. */
  version: string;
  /** Whether `before` holds every column, so that any of them can serve as the key. */
  logsOldRows: boolean;
  /** Whether the log lacks some column's values, so that changed rows must be fetched by key. */
  logsPartly?: boolean;
}

/**
 * `bytes[start..end]` is wire CSV with its line end, and has a field for each column of the table's `LoggedTable`.
 * A Buffer of its own would cost as much as decoding the row.
 */
export interface LoggedRow {
  bytes: Buffer;
  start: number;
  end: number;
}

export const bytesOf = ({ bytes, start, end }: LoggedRow): Buffer => bytes.subarray(start, end);

export interface ChangeEvent {
  /** Its place among the tables that are followed. */
  table: number;
  kind: 'insert' | 'update' | 'delete' | 'truncate';
  /** Only its key need be filled in. An update that keeps its key may leave it out. */
  before?: LoggedRow;
  after?: LoggedRow;
  /** The places of the columns that an update left as they were, and that `after` holds as NULL. */
  unchanged?: number[];
}

export interface ChangeBatch {
  /** Of committed transactions, in their order. One transaction may span batches. */
  events: ChangeEvent[];
  /** Present if the batch ends between two transactions: where a later reading would go on. */
  position?: string;
  /** Whether the log holds nothing more for now. */
  isIdle?: boolean;
}

export interface Following {
  /** The name under which the server keeps the log for this reader: lower-case letters, digits and `_`. */
  stream: string;
  /** Each with its own position, as they may have been copied at different times. Earlier changes are left out. */
  tables: { entry: TableEntry; logged: LoggedTable; position: string }[];
  /** Whether to wait for more. Otherwise it ends at what was the log's end when it began, or soon after. */
  watches: boolean;
}

export interface ChangeReader extends AsyncIterable<ChangeBatch> {
  /** Says that everything up to here is committed in the destination, so the server may forget it. */
  confirm(position: string): void;
  close(): Promise<void>;
}

/** Thrown where the log cannot bring tables up to date: it was purged, say, or a table's columns changed. */
export class MustCopyAgain extends Error {
  /**
   * @param tables Their places among the tables that are followed.
   * @param reason Ends the sentence "It is copied again, as …".
   */
  constructor(
    readonly tables: number[],
    reason: string,
  ) {
    super(reason);
  }
}

export interface StreamStatus {
  name: string;
  isActive: boolean;
  /** How much log the server keeps for it. */
  keptBytes: number;
}

export interface ChangeLog {
  /** Writes nothing. Fails, with the remedy, if a setting, a privilege or the table itself is in the way. */
  describe(table: TableEntry): Promise<LoggedTable>;
  /**
   * Adds these tables to the stream, if the server needs that. While `copy` runs, the database's `rowsOf`
   * shows every table exactly as it was at `position`. So do `others`, which can read beside it: as many as
   * `wanted`, where the server allows.
   */
  snapshot(
    stream: string,
    tables: TableEntry[],
    copy: (position: string, others: Database['rowsOf'][]) => Promise<void>,
    wanted?: number,
  ): Promise<void>;
  /** The database stays usable meanwhile. The last batch has a position, and so has one every few idle seconds. */
  follow(following: Following): Promise<ChangeReader>;
  /** Of two positions, the later. */
  later(first: string, second: string): string;
  /** Absent where the server keeps nothing for a reader. */
  streams?: { list(): Promise<StreamStatus[]>; drop(name: string): Promise<void> };
}

export function damagedLog(): Failure {
  return new Failure(
    'The change log is damaged: a value runs past the end of its row.',
    'Run again, or reload the table.',
  );
}
