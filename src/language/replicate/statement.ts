export interface TableName {
  readonly schema?: string;
  readonly name: string;
}

export interface ColumnDefinition {
  readonly name: string;
  /** `DECIMAL(18,2)` is the name `DECIMAL` with the sizes 18 and 2. `VARCHAR(MAX)` has no size. */
  readonly type: { readonly name: string; readonly sizes: readonly number[] };
}

export interface ReplicateOption {
  /** As written. CData ignores its letter case. */
  readonly name: string;
  /** `true` when none is written. */
  readonly value: string;
}

type ReplicateSource =
  | { readonly kind: 'table'; readonly table: TableName }
  /** `sql` is as written: see `selectAsDuckDb` and `plainSelect`. */
  | { readonly kind: 'select'; readonly sql: string };

/** `REPLICATE [T] …`. A side that is not named has the name of the other. */
export interface ReplicateTable {
  readonly kind: 'table';
  readonly line: number;
  readonly destination: TableName;
  readonly source: ReplicateSource;
  readonly excludeColumns: readonly string[];
  readonly columns: readonly ColumnDefinition[];
  /** Empty when none is declared. */
  readonly key: readonly string[];
  readonly options: readonly ReplicateOption[];
}

interface ReplicateTables {
  readonly kind: 'tables';
  readonly line: number;
  readonly tables: readonly { readonly table: TableName; readonly excludeColumns: readonly string[] }[];
  readonly options: readonly ReplicateOption[];
}

interface ReplicateAll {
  readonly kind: 'all';
  readonly line: number;
  readonly excludeTables: readonly TableName[];
  readonly excludeColumns: readonly { readonly table: TableName; readonly column: string }[];
  readonly options: readonly ReplicateOption[];
}

interface CheckCache extends Pick<ReplicateTable, 'line' | 'destination' | 'source'> {
  readonly kind: 'check';
  readonly repairs: boolean;
  readonly skipsModified: boolean;
  readonly skipsDeleted: boolean;
  /** Expressions, as written. */
  readonly start?: string;
  readonly end?: string;
}

export type ReplicateStatement = ReplicateTable | ReplicateTables | ReplicateAll | CheckCache;
