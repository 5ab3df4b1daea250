// What every system that holds tables offers. Replication and the sql task know nothing else of a connector.
import type { ConnectorSpec } from '../definition/component.ts';
import type { SqlDialect } from '../language/sql/dialect.ts';
import type { ChangeLog } from './changes.ts';
import type { ConnectionSettings, WorkContext } from './connector.ts';
import type { DraftStep, Drafts } from './drafts.ts';
import type { KeyRanges } from './key-ranges.ts';
import type { Selection } from './selection.ts';
import type { Column, LogicalType, RowBatch } from './types.ts';

export interface Connector<Options = unknown> extends ConnectorSpec<Options> {
  /** Whether options may also follow a `?` in the URL. */
  optionsInUrl?: boolean;
  /** Present with the capability `tables`. It imports the implementation, so that start-up stays cheap. */
  open?(opening: Opening<Options>): Promise<Database>;
}

export interface Opening<Options = unknown> {
  settings: ConnectionSettings;
  options: Options;
  /** Only work that writes may create a missing database. */
  access: 'read' | 'write';
  context: WorkContext;
}

export function defineConnector<Options>(connector: Connector<Options>): Connector<Options> {
  return connector;
}

export interface TableName {
  /** Left out, it is the connection's default. */
  schema?: string;
  name: string;
}

export interface TableEntry extends TableName {
  /** Whether its name alone finds it. */
  inDefaultSchema: boolean;
  /** Views and partitions are read when they are named, and are not matched by patterns. */
  derived?: boolean;
  /** It belongs to another database of the server, so only a name or a pattern with its schema finds it. */
  elsewhere?: boolean;
  /** Another name that it answers to, such as a file's name with its extension. */
  alias?: string;
  /** Set by a load that reads its own destination: a file's values are taken as they were written. */
  asStored?: boolean;
  /** Set by a load whose destination has these columns as text, in lower case: a file's values keep their spelling. */
  asText?: string[];
  /** Set by a load whose destination `writesJson`. */
  arraysAsJson?: boolean;
  /** The cursor that its connection declares for it. */
  cursor?: string;
}

/** The lowest value of a cursor that is still wanted, as wire text. */
export interface Since {
  column: string;
  value: string;
}

/** Rows that can be read, more than once. */
export interface Rows {
  /** What messages call them. */
  label: string;
  columns: Column[];
  /** Columns that the source knows to be unique. Empty if it knows none. */
  key: string[];
  estimatedCount?: number;
  /** See `InspectedFile`. */
  respelt?: string[];
  /** Whether their order means nothing, so that a destination need not keep it. */
  isUnordered?: boolean;
  /**
   * As wire CSV. Once the first batch has come, the rest never waits for a lock, and a slow consumer holds no file
   * locked. So loads that cross each other cannot deadlock.
   */
  read(): AsyncIterable<RowBatch>;
  /** The same rows in forms that some destinations take as they are. */
  shortcuts?: {
    /** Only the rows of a binary COPY, with neither its header nor its closing mark. Columns may be asked for as wire text. */
    postgresBinary?(asText?: boolean[]): AsyncIterable<RowBatch>;
    /** Wire CSV in which each value of a column with several kinds says which it is. See sqlite/kinds.ts. */
    sqliteKinds?(): AsyncIterable<RowBatch>;
    /** A SELECT that any DuckDB session can run. */
    duckdbQuery?: string;
  };
  /** The same rows with their lists and structs as JSON. To be asked of a table as its source gave it. */
  nestedAsJson?(): Promise<Rows>;
  /** The same rows with only these columns, in this order. Absent where that would save no work. */
  pick?(names: string[]): Rows;
  /** The same table, narrowed by its source. Absent where that would save no work. It replaces an earlier selection. */
  select?(selection: Selection): Rows;
  /**
   * Where transactions commit out of order: a value of the column below which every row is committed by now.
   * Undefined if there is none, or if a writer is taking long. Values below `from` are of no interest.
   * A replica that cannot tell stays well behind, unless its reader says that it never `readsAgain`.
   */
  settled?(column: string, from?: string, readsAgain?: boolean): Promise<string | undefined>;
  /** Present where several sessions can read the table from one snapshot. */
  ranges?: KeyRanges;
  /** Where a row, counted from 1, is found, if its number is not the best way to say so. */
  locate?(row: number): Promise<string>;
}

/** Thrown while reading, by a source whose values turn out to disobey their declared types. */
export class TypesRevised extends Error {
  /** Asking the source for the table again gives the revised types. */
  constructor(table: string) {
    super(`The values of "${table}" keep changing type while it is read.`);
  }
}

/** `update`, `upsert` and `delete` find their rows by key. `update` leaves the columns that it does not bring. */
export type Operation = 'insert' | 'update' | 'upsert' | 'delete';

/** A row that was left out. */
export interface Rejection {
  /** Counted from 1 among the load's rows. */
  row: number;
  /** As wire text, one for each column of the load's rows. */
  values: (string | null)[];
  column?: string;
  reason: string;
}

/** It creates a missing table, unless it only updates or deletes, and adds the columns that the table lacks. */
export interface Load {
  table: TableName;
  rows: Rows;
  /**
   * One operation for every row, or:
   * - `replace`: afterwards the table holds these rows and no others;
   * - `merge`: `upsert` if there is a key, and otherwise `replace`;
   * - `changes`: the first column is not stored, and holds each row's `Operation`. The outcome is that of applying
   *   the rows one by one, in order. Of a row to delete, only the key is looked at.
   */
  mode: Operation | 'replace' | 'merge' | 'changes';
  /**
   * The key that the user chose, in place of the rows' own or else the table's. Except in an `insert`, it need not
   * be unique among the rows: the last one read wins.
   */
  declaredKey?: string[];
  /** The tables whose columns it may widen to follow its rows: those that a load created, or any. */
  widens?: 'own' | 'any';
  /**
   * Is given, in order, each row that does not fit its columns or breaks a constraint, while the others load.
   * It may throw, to fail the load. Without it, the first such row does.
   */
  onReject?(rejection: Rejection): void | Promise<void>;
  /** Only while `Drafts.holding` the table, or for a part of the work that does. */
  draft?: DraftStep;
}

/**
 * Work that is committed as one. It does one thing at a time, and after a failure it can only be rolled back.
 * Locks are taken at first use and held to the end, so whoever has several open uses them in one fixed order.
 */
export interface Transaction {
  /**
   * Gives the number of rows written or deleted. That leaves out rejected rows, those that a later one superseded,
   * and updates and deletes that found no row. The rows must stay readable until the transaction has ended.
   */
  load(load: Load): Promise<number>;
  /** For `runScript`. Statements see the loads before them. A COMMIT among them waits for the end. */
  sql?: SqlAccess;
  /** Fails now for what would fail the commit, such as a deferred constraint. For use before another one commits. */
  check(): Promise<void>;
  /** What `Database.hasCommitted` will go by. It is asked after the last load. Files commit one table at a time. */
  mark?(table?: TableName): Promise<Mark | undefined>;
  /** Where a commit makes the loads again if another writer came first: `check` is called before, and may throw. */
  beforeRedo?(check: () => Promise<void>): void;
}

/** Plain data that only its connector reads. It holds no secret. */
export type Mark = Record<string, string>;

/** A value of a result, as its wire text. Each has a kind, because SQLite's columns have none. */
export type Cell = { kind: LogicalType['kind']; text: string } | null;

export interface ResultBatch {
  names: string[];
  /** Where the database tells them, so that a result with no values has types too. */
  types?: LogicalType[];
  rows: Cell[][];
}

/** Is given a result in batches, the first of which may be empty. The next waits for it. */
export type ResultReceiver = (batch: ResultBatch) => void | Promise<void>;

export interface SqlSession {
  /** Runs one statement, and gives the number of rows that it changed. */
  execute(statement: string, receive?: ResultReceiver): Promise<number>;
  /** Runs several in one exchange, up to the first that fails, whose place `onFault` is told before it rejects. */
  executeAll?(statements: string[], onFault: (index: number) => void): Promise<number>;
  begin(): Promise<void>;
  commit(): Promise<void>;
}

export interface SqlAccess {
  dialect: SqlDialect;
  /** A transaction that `work` leaves open is rolled back, at the latest when the database is closed. */
  withSession<T>(work: (session: SqlSession) => Promise<T>): Promise<T>;
}

/** Values that no other system has, and that were read as something else. */
export interface LossyChange {
  table: string;
  column: string;
  count: number;
  /** As "zero dates became NULL". */
  change: string;
}

/** One task's use of a connection. It does one thing at a time. */
export interface Database {
  hasSchemas: boolean;
  /** Whether two table names that differ only in letter case are one table. */
  ignoresCase: boolean;
  /** Whether every load goes to the same table, whatever it is called. */
  holdsOneTable?: boolean;
  /** Whether loads of different tables would only wait for each other. */
  takesOneWriter?: boolean;
  /** Whether the table is written only once all its rows have come, so that its source may have every core. */
  awaitsAllRows?(table: TableName): Promise<boolean>;
  /** Whether the table is a JSON document, which has arrays of its own. */
  writesJson?(table: TableName): Promise<boolean>;
  listTables(): Promise<TableEntry[]>;
  /** Pairs of tables of which the first has a foreign key to the second. */
  listReferences?(): Promise<[child: TableEntry, parent: TableEntry][]>;
  /** In all that has been read so far. */
  lossyChanges?(): LossyChange[];
  /** A source may use `since` to fetch less, and may still give older rows. */
  rowsOf(table: TableEntry, since?: Since): Promise<Rows>;
  /**
   * A user's SELECT that changes nothing, read as fast and as exactly as a table. It means what it would in `sql`,
   * and runs at each read. Absent where its result is best taken from `sql`.
   */
  rowsOfQuery?(select: string, label: string): Promise<Rows>;
  /**
   * Commits when `work` resolves, and rolls back when it rejects. Files are put in place only then.
   * `only` promises that the work is that one load, which may allow a faster way.
   */
  transaction<T>(work: (transaction: Transaction) => Promise<T>, only?: Load): Promise<T>;
  /** Of a transaction whose end was not seen. Undefined if it can no longer be told. */
  hasCommitted?(mark: Mark): Promise<boolean | undefined>;
  sql?: SqlAccess;
  changes?: ChangeLog;
  drafts?: Drafts;
  /** Writes nothing. Fails, with the remedy, if the connection's user could not create or load the table. */
  checkWritable?(table: TableName): Promise<void>;
  close(): Promise<void>;
}

/** One load as a transaction of its own. */
export function loadTable(database: Database, load: Load): Promise<number> {
  return database.transaction((transaction) => transaction.load(load), load);
}

/** `schema.name` as a user writes it, for a table that need not exist. */
export function newTableName({ hasSchemas }: Database, written: string): TableName {
  const [, schema, name = written] = (hasSchemas && /^([^.]+)\.(.+)$/.exec(written)) || [];
  return { schema, name };
}

export function displayName({ schema, name }: TableName): string {
  return schema === undefined ? name : `${schema}.${name}`;
}

/** What messages call a table that is read. */
export function sourceLabel(entry: TableEntry): string {
  return entry.inDefaultSchema ? entry.name : displayName(entry);
}

/** The named columns in that order, and the key if all of it is among them. */
export function pickColumns<Picked extends { name: string }>(
  { columns, key }: { columns: Picked[]; key: string[] },
  names: string[],
): { columns: Picked[]; key: string[] } {
  return {
    columns: names.flatMap((name) => columns.filter((column) => column.name === name)),
    key: key.every((name) => names.includes(name)) ? key : [],
  };
}
