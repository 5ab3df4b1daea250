// Pairs the columns that a load brings with those of its destination, and settles its key.
import { createHash } from 'node:crypto';
import { Failure } from '../../common/failure.ts';
import { displayName, type Operation, type Rows } from '../database.ts';
import type { Column } from '../types.ts';
import { converterFor, type Target } from './conversion.ts';
import type { ColumnRule } from './fit.ts';
import type { Write } from './writer.ts';

export interface ExistingColumn extends Target {
  name: string;
  nullable: boolean;
  /** The type as the database spells it. */
  typeName: string;
  /** The database computes it, so no load writes it. */
  generated?: boolean;
  hasDefault?: boolean;
}

export interface ExistingTable<Existing extends ExistingColumn = ExistingColumn> {
  columns: Existing[];
  key: string[];
  /** Whether a load created it, so that its types are the source's and not a user's choice. */
  isOwn?: boolean;
}

/** What decides a load's layout. It is plain data. */
export interface LoadShape extends Omit<Write, 'rows'> {
  rows: Pick<Rows, 'columns' | 'key'>;
}

export interface Naming {
  ignoresCase: boolean;
  mostBytes?: number;
  mostCharacters?: number;
  /** Where more than ASCII letters count as the same in either case. */
  fold?(name: string): string;
  /** Matches the names that it refuses, and there the characters, if any, that a name cannot hold. */
  refused?: RegExp;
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
  mode: Operation | 'replace';
  /** Whether rows may share a key, in which case the last one read wins. */
  lastWins: boolean;
}

const HASH_LENGTH = 8;

export const nameHash = (name: string): string => createHash('sha256').update(name).digest('hex').slice(0, HASH_LENGTH);

function isTooLong(name: string, { mostBytes = Infinity, mostCharacters = Infinity }: Naming): boolean {
  return Buffer.byteLength(name) > mostBytes || name.length > mostCharacters;
}

function withHash(name: string, naming: Naming): string {
  const characters = [...(naming.refused ? name.replace(naming.refused, '') : name)];
  while (isTooLong(characters.join('') + '_'.repeat(HASH_LENGTH + 1), naming)) characters.pop();
  return `${characters.join('')}_${nameHash(name)}`;
}

/** A name that is too long or is refused is cut and given a hash, so that it stays distinct and is the same on every run. */
export function storedName(name: string, naming: Naming): string {
  const isRefused = naming.refused !== undefined && name.search(naming.refused) >= 0;
  return isRefused || isTooLong(name, naming) ? withHash(name, naming) : name;
}

// SQLite and DuckDB fold only ASCII letters.
export const foldCase = (name: string): string => name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

/** Distinct names for the columns. Of names that clash, the first in code order keeps its spelling. */
export function storedNames(columns: Column[], naming: Naming): string[] {
  const { fold = foldCase } = naming;
  const keepers = new Map<string, string>();
  const descending = columns.map(({ name }) => name).sort((a, b) => (a < b ? 1 : -1));
  for (const name of descending) keepers.set(fold(name), name);
  return columns.map(({ name }) =>
    naming.ignoresCase && keepers.get(fold(name)) !== name ? withHash(name, naming) : storedName(name, naming),
  );
}

export function planLayout<Existing extends ExistingColumn>(
  shape: LoadShape,
  table: ExistingTable<Existing> | undefined,
  naming: Naming,
): Layout<Existing> {
  const { rows, declaredKey } = shape;
  const { fold = foldCase } = naming;
  const names = storedNames(rows.columns, naming);
  const byName = new Map(table?.columns.map((column) => [column.name, column]));
  const unclaimed = table?.columns.filter((column) => !names.includes(column.name)) ?? [];
  const placements = rows.columns.map((source, index): Placement<Existing> => {
    const name = names[index] as string;
    const alike = byName.has(name) ? -1 : unclaimed.findIndex((column) => fold(column.name) === fold(name));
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
  const ownKey = placed(rows.key);
  const tableKey = table?.key.every((name) => placements.some((one) => one.name === name)) ? table.key : [];
  const key = declaredKey ? placed(declaredKey) : ownKey.length > 0 ? ownKey : tableKey;
  for (const placement of placements) placement.nullable &&= !key.includes(placement.name);

  const mode = shape.mode !== 'merge' ? shape.mode : key.length > 0 ? 'upsert' : 'replace';
  const knownUnique = ownKey.length > 0 && ownKey.every((name) => key.includes(name));
  const mayRepeat = mode === 'upsert' || mode === 'update' || (mode === 'replace' && declaredKey !== undefined);
  const layout = { placements, key, mode, lastWins: mayRepeat && !knownUnique };
  if (mode !== 'replace' && mode !== 'insert') checkKey(layout, displayName(shape.table), table !== undefined);
  return layout;
}

function checkKey({ placements, key, mode }: Layout, label: string, exists: boolean): void {
  const cannot = `Cannot ${mode} rows of "${label}"`;
  if (!exists && mode !== 'upsert') throw new Failure(`${cannot}: the table does not exist.`, 'Check its name.');
  if (key.length === 0) {
    throw new Failure(`${cannot} without a key.`, "Name one, or include the columns of the table's primary key.");
  }
  const lacking = placements.find(({ name, existing }) => key.includes(name) && !existing);
  if (lacking && mode !== 'upsert')
    throw new Failure(`${cannot}: it has no column "${lacking.name}".`, 'Check the key.');
}

/** The key by the names that the rows give its columns. */
export function sourceKey({ placements, key }: Layout): string[] {
  return key.flatMap((name) => placements.find((placement) => placement.name === name)?.source.name ?? []);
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
