/** The one set of types that every connector maps its own to and from. */
export type LogicalType =
  | { kind: 'boolean' }
  | { kind: 'integer'; bits: 16 | 32 | 64 }
  /** With no precision, any number of digits on either side of the point. */
  | { kind: 'decimal'; precision?: number; scale?: number }
  | { kind: 'float'; bits: 32 | 64 }
  | { kind: 'text'; length?: number }
  | { kind: 'binary' }
  | { kind: 'date' }
  | { kind: 'time' }
  | { kind: 'timestamp' }
  | { kind: 'timestamptz' }
  | { kind: 'uuid' }
  | { kind: 'json' };

export interface Column {
  name: string;
  type: LogicalType;
  nullable: boolean;
  /** The column's type in the system that it comes from, so that the same system can keep it. */
  native?: { system: string; type: string };
  /** For a decimal whose type allows far more: the most digits that any of its values has. */
  digitsSeen?: number;
}

/**
 * Whole rows, as bytes. Unless two systems agree on a format of their own, the bytes are "wire CSV", which
 * PostgreSQL and DuckDB read and write natively:
 *
 * - UTF-8, no header, commas, RFC 4180 quotes, and LF after every row;
 * - NULL is an unquoted empty field, and the empty string is `""`; a row that is only `\.` is quoted;
 * - booleans are `true` and `false`, or `t` and `f`; numbers have a point and no grouping; binary is `\x` and hex;
 * - dates and times are ISO 8601, with a space or `T` between them, and an offset or `Z` on a `timestamptz`;
 * - what ISO 8601 and plain numbers lack is spelt as in PostgreSQL: `NaN`, `Infinity`, `infinity`, `0044-03-15 BC`.
 */
export interface RowBatch {
  bytes: Buffer;
  rows: number;
}

/** A type as messages spell it. */
export function describeType(type: LogicalType): string {
  switch (type.kind) {
    case 'integer':
    case 'float':
      return `${type.bits}-bit ${type.kind}`;
    case 'decimal':
      return type.precision === undefined ? 'decimal' : `decimal(${type.precision},${type.scale ?? 0})`;
    case 'text':
      return type.length === undefined ? 'text' : `text(${type.length})`;
    default:
      return type.kind;
  }
}
