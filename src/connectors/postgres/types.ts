import type { Column, LogicalType } from '../types.ts';

export const SYSTEM = 'postgres';

const PLAIN: Record<number, LogicalType> = {
  16: { kind: 'boolean' },
  17: { kind: 'binary' },
  19: { kind: 'text', length: 63 },
  20: { kind: 'integer', bits: 64 },
  21: { kind: 'integer', bits: 16 },
  23: { kind: 'integer', bits: 32 },
  25: { kind: 'text' },
  114: { kind: 'json' },
  700: { kind: 'float', bits: 32 },
  701: { kind: 'float', bits: 64 },
  790: { kind: 'decimal', precision: 19, scale: 2 },
  1082: { kind: 'date' },
  1083: { kind: 'time' },
  1114: { kind: 'timestamp' },
  1184: { kind: 'timestamptz' },
  2950: { kind: 'uuid' },
  3802: { kind: 'json' },
};
const [CHAR, VARCHAR, NUMERIC] = [1042, 1043, 1700];
const MODIFIER_OFFSET = 4;

/** Undefined for a type that other systems lack, such as an array, an interval or an enum. */
export function logicalType(oid: number, modifier: number): LogicalType | undefined {
  const size = modifier - MODIFIER_OFFSET;
  if (oid === CHAR || oid === VARCHAR) return size < 0 ? { kind: 'text' } : { kind: 'text', length: size };
  if (oid !== NUMERIC) return PLAIN[oid];
  // The scale is a signed number of eleven bits.
  return size < 0 ? { kind: 'decimal' } : { kind: 'decimal', precision: size >> 16, scale: (size << 21) >> 21 };
}

const MOST_PRECISION = 1000;
const MOST_LENGTH = 10_485_760;

export function nativeType({ native }: Column): string | undefined {
  return native?.system === SYSTEM ? native.type : undefined;
}

/** The type of a new column. */
export function postgresType(column: Column): string {
  const { type } = column;
  const native = nativeType(column);
  if (native) return native;
  switch (type.kind) {
    case 'integer':
      return `int${type.bits / 8}`;
    case 'float':
      return `float${type.bits / 8}`;
    case 'decimal':
      return (type.precision ?? Infinity) > MOST_PRECISION
        ? 'numeric'
        : `numeric(${type.precision},${type.scale ?? 0})`;
    case 'text':
      return (type.length ?? Infinity) > MOST_LENGTH ? 'text' : `varchar(${type.length})`;
    case 'binary':
      return 'bytea';
    default:
      // That includes json, which keeps its text, where jsonb would reorder keys and drop repeated ones.
      return type.kind;
  }
}
