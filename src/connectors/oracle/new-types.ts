// The types of the columns that a load creates.
import type { Column } from '../types.ts';
import { MOST_TEXT_BYTES, SYSTEM } from './types.ts';

const MOST_RAW_BYTES = 2000;
const PLAIN = {
  boolean: 'NUMBER(1)',
  date: 'DATE',
  time: 'VARCHAR2(15)',
  timestamp: 'TIMESTAMP(6)',
  timestamptz: 'TIMESTAMP(6) WITH TIME ZONE',
  uuid: 'VARCHAR2(36)',
};
const MOST_KEY_BYTES = 6000;

/** Where the database's own character set is not Unicode, text goes to the national one. */
export function oracleTypes(columns: Column[], key: string[], isUnicode: boolean): string[] {
  return columns.map(({ name, type, native }) => {
    // No key can hold a TIMESTAMP WITH TIME ZONE. Its LOCAL kind keeps the instant as well.
    if (type.kind === 'timestamptz' && key.includes(name))
      return (native?.system === SYSTEM ? native.type : PLAIN.timestamptz).replace('WITH TIME', 'WITH LOCAL TIME');
    if (native?.system === SYSTEM) return native.type;
    const bytes = Math.min(MOST_TEXT_BYTES, key.includes(name) ? Math.floor(MOST_KEY_BYTES / key.length) : Infinity);
    switch (type.kind) {
      case 'integer':
        return `NUMBER(${{ 16: 5, 32: 10, 64: 19 }[type.bits]})`;
      case 'float':
        return type.bits === 32 ? 'BINARY_FLOAT' : 'BINARY_DOUBLE';
      case 'decimal':
        return `NUMBER(${type.precision},${type.scale ?? 0})`;
      case 'binary':
        return key.includes(name) ? `RAW(${Math.min(bytes, MOST_RAW_BYTES)})` : 'BLOB';
      case 'json':
      case 'text': {
        if (type.kind === 'json' && !key.includes(name)) return isUnicode ? 'CLOB' : 'NCLOB';
        const length = (type.kind === 'text' && type.length) || Infinity;
        if (!isUnicode) return `NVARCHAR2(${Math.min(length * 2, bytes >> 1)})`;
        return length * 4 <= bytes ? `VARCHAR2(${length} CHAR)` : `VARCHAR2(${bytes} BYTE)`;
      }
      default:
        return PLAIN[type.kind];
    }
  });
}
