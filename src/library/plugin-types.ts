// What the author of a plug-in sees. The package's type declarations are made from it, so it imports nothing of Millrace's.
import type * as z from 'zod';

type Awaitable<Value> = Value | Promise<Value>;

/** A row by its columns' names. Decimals, dates and integers past 2^53 are text, so that they stay exact. */
export type Row = Record<string, string | number | boolean | null>;

export interface Connection {
  /** With its placeholders and secrets filled in. */
  url: string;
  options: Record<string, unknown>;
}

export interface Context {
  /** The project's folder. */
  root: string;
  /** Fires when the work should end. */
  signal: AbortSignal;
  /** Secrets are masked. */
  log(line: string): void;
}

export interface ConnectedContext extends Context {
  /** A connection of the project, by its name. */
  connection(name: string): Connection;
  /** Runs SQL on one, as one transaction, and gives the rows of its last statement. */
  query(connection: string, sql: string): Promise<Row[]>;
}

interface Declaration<Options extends z.ZodType> {
  /** One sentence, which editors and the designer show. */
  summary: string;
  /** Validation, the JSON Schema and the designer's form come from it. What it gives must be plain JSON. */
  options: Options;
}

interface Worker<Options extends z.ZodType> extends Declaration<Options> {
  /** Its key in YAML, in snake_case. */
  kind: string;
  /** A body, as it is written under that key. */
  example: z.input<Options>;
  /** It reaches the world only through `context.query`, so a pipeline test runs it without being asked. */
  isContained?: boolean;
}

export interface TaskContext extends ConnectedContext {
  run: { id: string; workflow: string; task: string; attempt: number };
  /** Every variable and output that the task can read, by name in lower case. */
  variables: Record<string, string | number | null>;
}

export interface TaskResult {
  /** Later tasks read them as variables. */
  outputs?: Record<string, unknown>;
  rowsRead?: number;
  rowsWritten?: number;
  rowsRejected?: number;
}

export interface TaskPlugin<Options extends z.ZodType = z.ZodType> extends Worker<Options> {
  /** Running it again after a crash can neither lose nor double anything, so a server does that unasked. */
  isRepeatable?: boolean;
  /** Returns or throws. The placeholders in its options are filled in. */
  run(options: z.output<Options>, context: TaskContext): Awaitable<TaskResult | undefined> | Awaitable<void>;
}

export interface Item {
  attributes: Record<string, string>;
  size: number;
  bytes(): Uint8Array;
  text(): string;
  json(): unknown;
  stream(): AsyncIterable<Uint8Array>;
}

export interface ItemResult {
  /** Text, bytes, a stream of either, or any other value as JSON. Left out, the content stays. */
  content?: unknown;
  /** Those to change. Null removes one. */
  attributes?: Record<string, string | number | boolean | bigint | null | undefined>;
  /** Default `success`. */
  route?: string;
}

type ItemResults = Iterable<ItemResult> | AsyncIterable<ItemResult>;

export interface ProcessorContext extends ConnectedContext {
  /** JSON by key, kept from run to run. It is committed with the items. */
  state: {
    get<Value>(key: string): Value | undefined;
    set(key: string, value: unknown): void;
    delete(key: string): void;
  };
}

export interface ProcessorPlugin<Options extends z.ZodType = z.ZodType> extends Worker<Options> {
  /** Those that it has beside `success` and `failure`. */
  relationships?: string[];
  /** It changes something outside, so each item is on disk before it is given, and is committed at once. */
  effects?: boolean;
  /** Gives a changed item, several new ones, null to drop it, or nothing to pass it on. If it throws, the item fails. */
  process?(
    item: Item,
    options: z.output<Options>,
    context: ProcessorContext,
  ): Awaitable<ItemResult | ItemResults | null | undefined> | Awaitable<void>;
  /** In place of `process`, for a source: gives new items, on the processor's schedule. */
  poll?(options: z.output<Options>, context: ProcessorContext): Awaitable<ItemResults>;
}

/** A decimal is its digits, and a datetime is ISO 8601 with its offset. */
export interface Values {
  string: string;
  integer: number;
  bigint: bigint;
  double: number;
  decimal: string;
  datetime: string;
}

export interface FunctionPlugin<
  Takes extends readonly (keyof Values)[] = readonly (keyof Values)[],
  Gives extends keyof Values = keyof Values,
> {
  /** In capitals. Expressions may write it in any case. */
  name: string;
  summary: string;
  takes: Takes;
  gives: Gives;
  /** The same arguments may give another result, so it is called for every row. */
  volatile?: boolean;
  /** A NULL argument makes the result NULL without a call. */
  run(...args: { -readonly [Index in keyof Takes]: Values[Takes[Index]] }): Values[Gives] | null;
}

export interface Table {
  name: string;
  key?: string[];
  /** A column that rises with each change, which makes loads of the table incremental. */
  cursor?: string;
  /** Such as `{price: 'decimal(10,2)'}`. The other columns' types come from their values. */
  types?: Record<string, string>;
}

export interface TableLoad {
  /** `replace`: afterwards the table holds just these rows. `upsert` finds them by `key`. */
  mode: 'replace' | 'insert' | 'upsert';
  key: string[];
  rows: AsyncIterable<Row>;
}

export interface OpenConnection {
  tables(): Awaitable<(string | Table)[]>;
  /** `since` is the lowest value of the cursor that is wanted. Older rows may be given too. */
  read(table: string, since?: { column: string; value: string }): Awaitable<Iterable<object> | AsyncIterable<object>>;
  /** Takes all the rows or, if it throws, none. Without it, the connection can only be read. */
  write?(table: string, load: TableLoad): Promise<void>;
  close?(): Awaitable<void>;
}

export interface ConnectorPlugin<Options extends z.ZodType = z.ZodType> extends Declaration<Options> {
  /** Its URLs start with this and a colon. `options` are the keys beside `url:`. */
  scheme: string;
  /** A URL. */
  example: string;
  open(url: string, options: z.output<Options>, context: Context): Awaitable<OpenConnection>;
}

/** What a plug-in's module exports, under any names. */
export type Component =
  | ({ is: 'task' } & TaskPlugin)
  | ({ is: 'processor' } & ProcessorPlugin)
  | ({ is: 'function' } & FunctionPlugin)
  | ({ is: 'connector' } & ConnectorPlugin);
