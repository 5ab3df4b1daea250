// Pairs the columns that a load brings with those of its destination, and settles its key.
import { createHash } from 'node:crypto';
import type { Load, Rows } from '../database.ts';
import type { Column } from '../types.ts';
import { converterFor, type Target } from './conversion.ts';
import type { ColumnRule } from './fit.ts';

export interface ExistingColumn extends Target {
  name: string;
  nullable: boolean;
  /** The type as the database spells it. */
  typeName: string;
  /** The database computes it, so no load writes it. */
  generated?: boolean;
}

export interface ExistingTable<Existing extends ExistingColumn = ExistingColumn> {
  columns: Existing[];
  key: string[];
}

/** What decides a load's layout. It is plain data. */
export interface LoadShape extends Pick<Load, 'mode' | 'declaredKey'> {
  rows: Pick<Rows, 'columns' | 'key'>;
}

export interface Naming {
  ignoresCase: boolean;
  mostBytes?: number;
}

export interface Placement<Existing extends ExistingColumn = ExistingColumn> {
  source: Column;
  /** Its name in the destination. */
  name: string;
  /** Absent if the load must create the column. */
  existing?: Existing;
  nullable: boolean;
}

export interface Layout<Existing extends ExistingColumn = ExistingColumn> {
  /** One for each column of the rows, in their order. */
  placements: Placement<Existing>[];
  /** By the destination's names. */
  key: string[];
  merges: boolean;
  /** Whether rows may share a key, in which case the last one read wins. */
  lastWins: boolean;
}

const HASH_LENGTH = 8;

function withHash(name: string, mostBytes: number): string {
  const characters = [...name];
  while (Buffer.byteLength(characters.join('')) > mostBytes - HASH_LENGTH - 1) characters.pop();
  return `${characters.join('')}_${createHash('sha256').update(name).digest('hex').slice(0, HASH_LENGTH)}`;
}

/** A name that is too long is cut and given a hash, so that it stays distinct and is the same on every run. */
export function storedName(name: string, { mostBytes = Infinity }: Naming): string {
  return Buffer.byteLength(name) > mostBytes ? withHash(name, mostBytes) : name;
}

// SQLite and DuckDB fold only ASCII letters.
export const foldCase = (name: string): string => name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

/** Distinct names for the columns. Of names that clash, the first in code order keeps its spelling. */
export function storedNames(columns: Column[], naming: Naming): string[] {
  const keepers = new Map<string, string>();
  const descending = columns.map(({ name }) => name).sort((a, b) => (a < b ? 1 : -1));
  for (const name of descending) keepers.set(foldCase(name), name);
  return columns.map(({ name }) =>
    naming.ignoresCase && keepers.get(foldCase(name)) !== name ? withHash(name, Infinity) : storedName(name, naming),
  );
}

export function planLayout<Existing extends ExistingColumn>(
  { rows, mode, declaredKey }: LoadShape,
  table: ExistingTable<Existing> | undefined,
  naming: Naming,
): Layout<Existing> {
  const names = storedNames(rows.columns, naming);
  const byName = new Map(table?.columns.map((column) => [column.name, column]));
  const unclaimed = table?.columns.filter((column) => !names.includes(column.name)) ?? [];
  const placements = rows.columns.map((source, index): Placement<Existing> => {
    const name = names[index] as string;
    const alike = byName.has(name) ? -1 : unclaimed.findIndex((column) => foldCase(column.name) === foldCase(name));
    const existing = alike < 0 ? byName.get(name) : unclaimed.splice(alike, 1)[0];
    // A column added to a table is empty in the rows that are there already.
    return {
      source,
      name: existing?.name ?? name,
      existing,
      nullable: existing?.nullable ?? (!!table || source.nullable),
    };
  });

  const placed = (sourceNames: string[]) =>
    sourceNames.flatMap((name) => placements.find(({ source }) => source.name === name)?.name ?? []);
  const sourceKey = placed(rows.key);
  const tableKey = table?.key.every((name) => placements.some((one) => one.name === name)) ? table.key : [];
  const key = declaredKey ? placed(declaredKey) : sourceKey.length > 0 ? sourceKey : tableKey;
  for (const placement of placements) placement.nullable &&= !key.includes(placement.name);

  const merges = mode === 'merge' && key.length > 0;
  const knownUnique = sourceKey.length > 0 && sourceKey.every((name) => key.includes(name));
  return { placements, key, merges, lastWins: !knownUnique && (merges || declaredKey !== undefined) };
}

export function rulesFor({ placements }: Layout): ColumnRule[] {
  return placements.map(({ source, name, existing, nullable }) => ({
    name,
    typeName: existing?.typeName ?? '',
    required: !nullable && source.nullable && !existing?.generated,
    convert: existing && !existing.generated ? converterFor(source.type, existing) : undefined,
  }));
}

export function writtenColumns<Existing extends ExistingColumn>(layout: Layout<Existing>): Placement<Existing>[] {
  return layout.placements.filter(({ existing }) => !existing?.generated);
}

export function sameNames(first: string[], second: string[]): boolean {
  return first.length === second.length && first.every((name) => second.includes(name));
}
