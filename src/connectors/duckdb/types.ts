import type { Target } from '../loading/conversion.ts';
import type { Column, LogicalType } from '../types.ts';

export const SYSTEM = 'duckdb';
export const MOST_DIGITS = 38;

const integer = (bits: 16 | 32 | 64): LogicalType => ({ kind: 'integer', bits });

const TARGETS: Record<string, Target> = {
  BOOLEAN: { type: { kind: 'boolean' } },
  TINYINT: { type: { kind: 'integer', bits: 16 }, integer: { bits: 8, signed: true } },
  UTINYINT: { type: { kind: 'integer', bits: 16 }, integer: { bits: 8, signed: false } },
  SMALLINT: { type: integer(16) },
  USMALLINT: { type: integer(32), integer: { bits: 16, signed: false } },
  INTEGER: { type: integer(32) },
  UINTEGER: { type: integer(64), integer: { bits: 32, signed: false } },
  BIGINT: { type: integer(64) },
  UBIGINT: { type: { kind: 'decimal', precision: 20, scale: 0 } },
  HUGEINT: { type: { kind: 'decimal', precision: 39, scale: 0 } },
  UHUGEINT: { type: { kind: 'decimal', precision: 39, scale: 0 } },
  FLOAT: { type: { kind: 'float', bits: 32 } },
  DOUBLE: { type: { kind: 'float', bits: 64 } },
  VARCHAR: { type: { kind: 'text' } },
  BLOB: { type: { kind: 'binary' } },
  DATE: { type: { kind: 'date' } },
  TIME: { type: { kind: 'time' } },
  TIMESTAMP: { type: { kind: 'timestamp' } },
  TIMESTAMP_S: { type: { kind: 'timestamp' }, secondDigits: 0 },
  TIMESTAMP_MS: { type: { kind: 'timestamp' }, secondDigits: 3 },
  TIMESTAMP_NS: { type: { kind: 'timestamp' }, secondDigits: 9 },
  'TIMESTAMP WITH TIME ZONE': { type: { kind: 'timestamptz' } },
  TIMESTAMPTZ_NS: { type: { kind: 'timestamptz' }, secondDigits: 9 },
  UUID: { type: { kind: 'uuid' } },
  JSON: { type: { kind: 'json' } },
};

/** Undefined for a type that other systems lack, such as a list, an interval or an enum. */
export function targetOf(typeName: string): Target | undefined {
  const [, precision, scale] = /^DECIMAL\((\d+),(\d+)\)$/.exec(typeName) ?? [];
  if (precision === undefined) return TARGETS[typeName];
  return { type: { kind: 'decimal', precision: Number(precision), scale: Number(scale) } };
}

export function nativeType({ native }: Column): string | undefined {
  return native?.system === SYSTEM ? native.type : undefined;
}

/** The type of a new column. Undefined for a decimal so wide that its values must decide. */
export function duckdbType(column: Column): string | undefined {
  const { type } = column;
  const native = nativeType(column);
  if (native) return native;
  switch (type.kind) {
    case 'integer':
      return { 16: 'SMALLINT', 32: 'INTEGER', 64: 'BIGINT' }[type.bits];
    case 'float':
      return type.bits === 32 ? 'FLOAT' : 'DOUBLE';
    case 'decimal':
      return (type.precision ?? Infinity) > MOST_DIGITS ? undefined : `DECIMAL(${type.precision},${type.scale ?? 0})`;
    case 'text':
      return 'VARCHAR';
    case 'binary':
      return 'BLOB';
    case 'timestamptz':
      return 'TIMESTAMP WITH TIME ZONE';
    default:
      return type.kind.toUpperCase();
  }
}
