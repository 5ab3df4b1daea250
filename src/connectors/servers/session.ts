// What MySQL, SQL Server and Oracle each supply. Reading, loading and transactions are built on it once.
import type { SqlDialect } from '../../language/sql/dialect.ts';
import type { ResultReceiver, TableEntry, TableName } from '../database.ts';
import type { Drafts } from '../drafts.ts';
import type { Converter } from '../loading/conversion.ts';
import type { ColumnRule } from '../loading/fit.ts';
import type { ExistingColumn, ExistingTable, Layout, Naming } from '../loading/layout.ts';
import type { SelectionSpelling } from '../selection.ts';
import type { Column, LogicalType, RowBatch } from '../types.ts';
import type { Alteration } from './widen.ts';

export type TextRow = (string | null)[];

/** From a server's text to wire text. Null: no other system has the value. Undefined: only text can hold it. */
export type Decoder = (text: string) => string | null | undefined;

export interface ServerColumn extends ExistingColumn {
  /** Refuses what the column cannot hold although its logical type can, and spells the rest for the server. */
  store?: Converter;
  /** The SQL that reads it, if its name alone does not give exact text. */
  expression?: string;
  decode?: Decoder;
  /** Set if `decode` can give null: what such a value is, as a plural. */
  losses?: string;
  /** The type by which the same system can keep it. */
  nativeType?: string;
}

export interface ServerTable<Described extends ServerColumn = ServerColumn> extends ExistingTable<Described> {
  estimatedCount?: number;
  /** Why it cannot be loaded. */
  refusal?: { problem: string; fix: string };
}

/** A column of rows on their way in. */
export interface Field<Described extends ServerColumn = ServerColumn> extends ColumnRule {
  column: Described;
  /** Its values are passed over, as the server computes the column. */
  skipped: boolean;
}

export interface Feed<Described extends ServerColumn = ServerColumn> {
  /** Quoted. */
  table: string;
  fields: Field<Described>[];
  batches: AsyncIterable<RowBatch>;
  /** Whether the table has the column `ORDINAL`, which must rise from row to row. */
  numbered?: boolean;
  /** Whether a row takes the place of an earlier one with its primary key. Only with `Traits.canOverwrite`. */
  overwrites?: boolean;
  /** Whether the table has another column that is NOT NULL and has no default. */
  omitsRequired?: boolean;
}

/** How a selection is spelt. A literal is given as the column stores it. */
export interface Comparing<Described extends ServerColumn = ServerColumn> extends SelectionSpelling<Described> {
  ordersTextByBytes: boolean;
  limit(count: number, isOrdered: boolean): string;
}

export const ORDINAL = '"millrace row"';

export interface Traits {
  /** As `Column.native` names it. */
  system: string;
  /** As messages name it. */
  product: string;
  dialect: SqlDialect;
  tableNaming: Naming;
  columnNaming: Naming;
  /** Whether CREATE, ALTER and DROP commit the transaction that they stand in. */
  definitionsCommit: boolean;
  canOverwrite?: boolean;
  /** Whether a float column that holds values can become a double. */
  widensFloats: boolean;
  decimals: { precision: number; scale: number };
  /** The type that holds any text, if a new text column's usual one does not. */
  anyText?: string;
  /** What a new column of this type refuses, or undefined if it holds every value. */
  storable(type: LogicalType): Converter | undefined;
  /** The types of new columns. */
  typesOf(columns: Column[], key: string[]): string[];
}

/** Runs a CREATE, ALTER or DROP without ending the transaction. `undo` is run after it has ended, either way. */
export type Definer = (statement: string, undo?: string) => Promise<void>;

/** One connection. Its statements end when the work is cancelled, and it throws `ServerError`s. */
export interface ServerSession<Described extends ServerColumn = ServerColumn> {
  readonly traits: Traits;
  readonly isLost: boolean;
  /** Users' statements run under the server's settings. In transit, names take double quotes, and times are UTC. */
  prepareFor(purpose: 'statements' | 'transit'): Promise<void>;
  select(sql: string): Promise<TextRow[]>;
  /** Gives the number of rows that it matched. */
  run(sql: string): Promise<number>;
  execute(statement: string, receive?: ResultReceiver): Promise<number>;
  begin(): Promise<void>;
  commit(): Promise<void>;
  /** Works after a cancellation too, and never fails. */
  rollBack(): Promise<void>;
  savepoint(action: 'set' | 'undo'): Promise<void>;
  /** Fails for a constraint that waits for the commit. */
  checkConstraints?(): Promise<void>;
  /** A second session, where definitions commit. A cancellation does not interrupt it, so it waits only briefly for a lock. */
  another?(): Promise<ServerSession<Described>>;
  close(): Promise<void>;

  listTables(): Promise<TableEntry[]>;
  listReferences(): Promise<[child: TableEntry, parent: TableEntry][]>;
  /** The table that a load by this name means, where that is not simply the name. */
  storedAs?(table: TableName): Promise<TableName>;
  describe(table: TableName): Promise<ServerTable<Described> | undefined>;
  /**
   * Gives a question that can be asked again: whether some transaction has yet to commit a row of the table, or these
   * of its columns, among the rows `from` here.
   */
  watchWriters(table: TableName, from: string, columns: string[]): () => Promise<boolean>;
  /** Whether it is a read-only copy, which knows nothing of the transactions that are open on its original. */
  isReplica(): Promise<boolean>;
  /**
   * Has the readers see the table as of one moment. Gives what must follow its name when they read it, or undefined
   * if the server's settings, the user's privileges or the table's writers do not allow that now.
   */
  shareSnapshot(table: string, readers: this[]): Promise<string | undefined>;
  /** The columns of a user's SELECT, and a statement that gives them as `read` takes them. */
  describeQuery?(query: string): Promise<{ select: string; columns: Described[] }>;
  comparing: Comparing<Described>;
  read(select: string, columns: Described[]): AsyncIterable<RowBatch>;

  /** Waits for other loads of the table, which need not exist. Gives what ends the turn, and never fails. */
  takeTurn?(table: TableName): Promise<() => Promise<void>>;
  /** Where there are no turns: keeps other writers from the table until the transaction ends. */
  excludeWriters?(table: string): Promise<void>;
  createSchema?(schema: string, define: Definer): Promise<void>;
  /** Gives an empty temporary table with the layout's columns, and `ORDINAL` if the last row wins. */
  createStage(table: TableName, layout: Layout<Described>, define: Definer): Promise<string>;
  /** Gives the number of rows that the table took. */
  feed(feed: Feed<Described>): Promise<number>;
  /** Each of these calls the table `t` and the stage `s`, and gives the number of rows. */
  staged: {
    /** Deletes each staged row whose key a later one has. */
    deleteSuperseded(stage: string, key: string[]): Promise<number>;
    insert(table: string, columns: Described[], select: string): Promise<number>;
    update(table: string, stage: string, columns: Described[], key: string[]): Promise<number>;
    delete(table: string, stage: string, key: string[], which: 'staged' | 'others'): Promise<number>;
  };
  /** Fails if the user may not create the table. */
  checkCreatable(table: TableName): Promise<void>;
  /** These give statements. A new table gets the comment `OWN_TABLE`. */
  createTable(create: string, table: TableName): string[];
  alterColumn(table: string, alteration: Alteration<Described>): Promise<string>;
  addColumn(table: string, definition: string): string;
  /** Where a new table can be filled under another name. It needs `takeTurn`. */
  drafting?: {
    rename(from: TableName, to: TableName): string;
    list: Drafts['list'];
  };
}
