// Pieces of SQL that every database spells alike.
import { quoteName } from '../../language/sql/token.ts';
import type { TableName } from '../database.ts';
import type { Layout, Placement } from './layout.ts';

export function qualified({ schema, name }: TableName): string {
  return schema === undefined ? quoteName(name) : `${quoteName(schema)}.${quoteName(name)}`;
}

export function nameList(names: string[], prefix = ''): string {
  return names.map((name) => prefix + quoteName(name)).join(', ');
}

export function sameKey(key: string[], left: string, right: string): string {
  return key.map((name) => `${left}.${quoteName(name)} = ${right}.${quoteName(name)}`).join(' AND ');
}

export function assignments(names: string[], from: string): string {
  return names.map((name) => `${quoteName(name)} = ${from}.${quoteName(name)}`).join(', ');
}

type TypeNamer = (placement: Placement, index: number) => string;

function definition(placement: Placement, type: string): string {
  return `${quoteName(placement.name)} ${type}${placement.nullable ? '' : ' NOT NULL'}`;
}

export function createTable(table: string, { placements, key }: Layout, typeOf: TypeNamer): string {
  const columns = placements.map((placement, index) => definition(placement, typeOf(placement, index)));
  const constraints = key.length > 0 ? [`PRIMARY KEY (${nameList(key)})`] : [];
  return `CREATE TABLE ${table} (${[...columns, ...constraints].join(', ')})`;
}

export function addColumns(table: string, { placements }: Layout, typeOf: TypeNamer): string[] {
  return placements.flatMap((placement, index) =>
    placement.existing
      ? []
      : `ALTER TABLE ${table} ADD COLUMN ${quoteName(placement.name)} ${typeOf(placement, index)}`,
  );
}
