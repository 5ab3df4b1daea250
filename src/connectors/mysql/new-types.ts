// The types of the columns that a load creates.
import type { Column, LogicalType } from '../types.ts';
import { MARKS, SYSTEM } from './types.ts';

const MOST_KEY_BYTES = 3072;
const MOST_FIXED_BYTES = 32;
/** A row's VARCHAR columns share 65,535 bytes, at four a character. */
const MOST_ROW_CHARACTERS = 12_000;
const MOST_VARCHAR = 4000;
const UUID_LENGTH = 36;

const isLong = ({ kind }: LogicalType): boolean => kind === 'text' || kind === 'binary' || kind === 'json';

/** `collation` tells every two texts apart, so that no two keys become one. */
export function mysqlTypes(columns: Column[], key: string[], collation: string): string[] {
  const unbounded = columns.filter(({ name, type }) => key.includes(name) && isLong(type)).length;
  const keyBytes =
    Math.floor((MOST_KEY_BYTES - (key.length - unbounded) * UUID_LENGTH * 4) / unbounded) - MOST_FIXED_BYTES;
  let room = MOST_ROW_CHARACTERS;
  const text = (type: string) => `${type} CHARACTER SET utf8mb4 COLLATE ${collation}`;
  return columns.map(({ name, type, native }) => {
    if (native?.system === SYSTEM) return native.type;
    const isKey = key.includes(name);
    switch (type.kind) {
      case 'integer':
        return { 16: 'SMALLINT', 32: 'INT', 64: 'BIGINT' }[type.bits];
      case 'float':
        return type.bits === 32 ? 'FLOAT' : 'DOUBLE';
      case 'decimal':
        return `DECIMAL(${type.precision},${type.scale ?? 0})`;
      case 'binary':
        return isKey ? `VARBINARY(${keyBytes})` : 'LONGBLOB';
      case 'time':
        return 'TIME(6)';
      case 'timestamp':
        return 'DATETIME(6)';
      case 'timestamptz':
        // TIMESTAMP holds only the years 1970 to 2038.
        return `DATETIME(6) COMMENT '${MARKS.timestamptz}'`;
      case 'uuid':
        return text(`CHAR(${UUID_LENGTH})`);
      case 'json':
      case 'text': {
        const length = (type.kind === 'text' && type.length) || Infinity;
        if (isKey) return text(`VARCHAR(${Math.min(length, keyBytes >> 2)})`);
        // MySQL's own JSON would reorder keys and round numbers.
        if (type.kind === 'json') return `${text('LONGTEXT')} COMMENT '${MARKS.json}'`;
        if (length > Math.min(MOST_VARCHAR, room)) return text('LONGTEXT');
        room -= length;
        return text(`VARCHAR(${length})`);
      }
      default:
        return type.kind.toUpperCase();
    }
  });
}
