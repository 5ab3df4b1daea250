// Compares values as wire text, whichever way each system spells them.

import { isTrue } from '../../connectors/loading/conversion.ts';
import { digitsOf, spell } from '../../connectors/loading/numbers.ts';
import type { Column, LogicalType } from '../../connectors/types.ts';
import { microsecondsOf } from './microseconds.ts';

export type Row = (string | null)[];

export const isMoment = ({ kind }: LogicalType): boolean => kind === 'date' || kind.startsWith('timestamp');
export const isNumber = ({ kind }: LogicalType): boolean =>
  kind === 'integer' || kind === 'decimal' || kind === 'float';

/** One spelling for each value of the type. */
export function canonical(text: string, type: LogicalType): string {
  switch (type.kind) {
    case 'boolean':
      return isTrue(text) ? 't' : 'f';
    case 'integer':
    case 'decimal': {
      const digits = /^[1-9]\d*$/.test(text) ? undefined : digitsOf(text);
      return digits ? spell(digits) : text;
    }
    case 'float':
      return String(type.bits === 32 ? Math.fround(Number(text)) : Number(text));
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return String(microsecondsOf(text) ?? text);
    case 'time':
      return text.length === 5 ? `${text}:00` : text.replace(/(\.\d*[1-9])0+$|\.0+$/, '$1');
    case 'uuid':
    case 'binary':
      return text.toLowerCase();
    case 'json':
      return text.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, '$1');
    default:
      return text;
  }
}

/** A column by its place in a row. */
export interface Field {
  index: number;
  type: LogicalType;
}

export function fieldsOf(columns: Column[], names: readonly string[]): Field[] {
  return names.flatMap((name) =>
    columns.flatMap(({ name: own, type }, index) => (own === name ? { index, type } : [])),
  );
}

export const valuesOf = (row: Row, fields: Field[]): Row => fields.map(({ index }) => row[index] ?? null);

export const columnsOf = (columns: Column[], fields: Field[]): Column[] =>
  fields.flatMap(({ index }) => columns[index] ?? []);

export function identityOf(row: Row, fields: Field[]): string {
  let identity = '';
  for (const { index, type } of fields) {
    const text = row[index] ?? null;
    const value = text === null ? '' : canonical(text, type);
    identity += `${text === null ? '' : value.length}:${value}`;
  }
  return identity;
}

export function sameValues(first: Row, second: Row, fields: Field[]): boolean {
  return fields.every(({ index, type }) => {
    const [a = null, b = null] = [first[index], second[index]];
    return a === b || (a !== null && b !== null && canonical(a, type) === canonical(b, type));
  });
}
