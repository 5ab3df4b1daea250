// The types of the columns that a load creates.
import type { Column } from '../types.ts';
import { BINARY_COLLATION, SYSTEM } from './types.ts';

const MOST_UNITS = 4000;
const MOST_KEY_BYTES = 900;
const MOST_FIXED_BYTES = 17;

const PLAIN = {
  boolean: 'bit',
  date: 'date',
  time: 'time(6)',
  timestamp: 'datetime2(6)',
  timestamptz: 'datetimeoffset(6)',
  uuid: 'uniqueidentifier',
};

export function mssqlTypes(columns: Column[], key: string[]): string[] {
  const unbounded = columns.filter(({ name, type }) => key.includes(name) && /text|binary|json/.test(type.kind)).length;
  const keyBytes = Math.floor((MOST_KEY_BYTES - (key.length - unbounded) * MOST_FIXED_BYTES) / unbounded);
  return columns.map(({ name, type, native }) => {
    if (native?.system === SYSTEM) return native.type;
    const isKey = key.includes(name);
    switch (type.kind) {
      case 'integer':
        return { 16: 'smallint', 32: 'int', 64: 'bigint' }[type.bits];
      case 'float':
        return type.bits === 32 ? 'real' : 'float';
      case 'decimal':
        return `decimal(${type.precision},${type.scale ?? 0})`;
      case 'binary':
        return `varbinary(${isKey ? keyBytes : 'max'})`;
      case 'text':
      case 'json': {
        // A character may take two units. A key's collation must tell letter cases apart.
        const units = 2 * ((type.kind === 'text' && type.length) || Infinity);
        if (isKey) return `nvarchar(${Math.min(units, keyBytes >> 1)}) COLLATE ${BINARY_COLLATION}`;
        return `nvarchar(${units > MOST_UNITS ? 'max' : units})`;
      }
      default:
        return PLAIN[type.kind];
    }
  });
}
