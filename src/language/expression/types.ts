import type { ValueType } from '../value.ts';
import type { Decimal } from './decimal.ts';

/** How the values of each type are held while an expression runs. */
export interface Natives {
  /** The type of a bare `NULL`, which fits anywhere. */
  null: never;
  untyped: string;
  string: string;
  /** 32 bits. */
  integer: number;
  /** 64 bits. */
  bigint: bigint;
  decimal: Decimal;
  /** Always finite. */
  double: number;
  /** Wall-clock microseconds since 1970, as in DuckDB's TIMESTAMP. */
  datetime: bigint;
  binary: Uint8Array;
}

export type Type = keyof Natives;
export type Native = Natives[Type] | null;

/** A column's or a port's type. `precision` counts a decimal's digits, or a string's characters. */
export interface ColumnType {
  type: Type;
  precision?: number;
  scale?: number;
}

/** From the narrowest to the widest. */
export const NUMBER_TYPES: readonly Type[] = ['integer', 'bigint', 'decimal', 'double'];

export const isNumber = (type: Type): boolean => NUMBER_TYPES.includes(type);
export const isText = (type: Type): boolean => type === 'string' || type === 'untyped';

export function widestNumber(types: readonly Type[]): Type | undefined {
  return NUMBER_TYPES.findLast((type) => types.includes(type));
}

export function typeOfValue(type: ValueType): Exclude<Type, 'null'> {
  return type === 'identifier' || type === 'sql' || type === 'shell' ? 'string' : type;
}

export function valueTypeOf(type: Type): ValueType {
  return type === 'null' ? 'untyped' : type;
}

export function describeType(type: Type): string {
  if (isNumber(type)) return 'a number';
  if (isText(type)) return 'text';
  return type === 'datetime' ? 'a date' : type === 'binary' ? 'binary data' : 'NULL';
}
