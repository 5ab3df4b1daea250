import type { Naming } from '../loading/layout.ts';
import type { Column, LogicalType } from '../types.ts';

/** How SQLite converts a value on its way into a column. `none` leaves it alone. */
export type Affinity = 'text' | 'numeric' | 'real' | 'none';

/** A float keeps this many decimal digits. */
export const EXACT_DIGITS = 15;

/** A REAL column drops the sign of -0, and one whose type says BLOB converts nothing. */
export const SIGNED_ZERO_FLOAT = 'FLOAT_BLOB';

export function affinityOf(declared: string): Affinity {
  if (/INT/i.test(declared)) return 'numeric';
  if (/CHAR|CLOB|TEXT/i.test(declared)) return 'text';
  if (/BLOB|^$/i.test(declared)) return 'none';
  return /REAL|FLOA|DOUB/i.test(declared) ? 'real' : 'numeric';
}

const BY_NAME: [RegExp, LogicalType][] = [
  [/^BOOL/i, { kind: 'boolean' }],
  [/^(TIMESTAMPTZ|TIMESTAMP WITH TIME ZONE|DATETIMEOFFSET)/i, { kind: 'timestamptz' }],
  [/^(TIMESTAMP|DATETIME)/i, { kind: 'timestamp' }],
  [/^DATE$/i, { kind: 'date' }],
  [/^TIME\b/i, { kind: 'time' }],
  [/^UUID$/i, { kind: 'uuid' }],
  [/^JSON/i, { kind: 'json' }],
  [/INT/i, { kind: 'integer', bits: 64 }],
  [/REAL|FLOA|DOUB/i, { kind: 'float', bits: 64 }],
  [/BLOB|BINARY/i, { kind: 'binary' }],
];

/** What a declared type promises. SQLite enforces none of it, so every value is checked as it is read. */
export function promisedType(declared: string): LogicalType {
  const decimal = /^(?:DEC|NUM)\w*\s*(?:\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?/i.exec(declared);
  if (!decimal) return BY_NAME.find(([name]) => name.test(declared))?.[1] ?? { kind: 'text' };
  const [precision, scale] = [Number(decimal[1] ?? 0), Number(decimal[2] ?? 0)];
  return precision > 0 && scale <= precision ? { kind: 'decimal', precision, scale } : { kind: 'decimal' };
}

/** The type of a new column. A name that holds TEXT stops SQLite from turning the value into a float. */
export function sqliteType({ type, digitsSeen = Infinity }: Column): string {
  switch (type.kind) {
    case 'decimal': {
      const size = type.precision === undefined ? '' : `(${type.precision},${type.scale ?? 0})`;
      return Math.min(type.precision ?? Infinity, digitsSeen) <= EXACT_DIGITS
        ? `DECIMAL${size}`
        : `DECIMAL_TEXT${size}`;
    }
    case 'text':
      return type.length === undefined ? 'TEXT' : `VARCHAR(${type.length})`;
    case 'float':
      return 'REAL';
    case 'binary':
      return 'BLOB';
    case 'json':
      return 'JSON_TEXT';
    default:
      return type.kind.toUpperCase();
  }
}

export const NAMING: Naming = { ignoresCase: true };
