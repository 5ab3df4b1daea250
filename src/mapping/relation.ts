// Rows on their way through a mapping, as SQL that has not run yet.
import { Failure } from '../common/failure.ts';
import type { Column } from '../connectors/types.ts';
import { type ColumnType, sqlType } from '../language/expression/sql/index.ts';

export interface Field {
  name: string;
  /** Its column in the SQL. No step overwrites one, so names never clash and most steps list none. */
  id: string;
  type: ColumnType;
  /** For a value kept in a type that expressions lack, such as DATE: that type, and how they read it. */
  stored?: { type: string; read(id: string): string };
  /** The database's column, for as long as the value is passed on unchanged. */
  source?: Column;
  /** Text that may be only a column of numbers with a bad one among them, or with none at all. */
  isLoose?: boolean;
  /** Loose text that does hold numbers, and is ordered as they are. */
  isNumbers?: boolean;
  /** An expression made it, so a decimal's trailing zeros mean nothing, and a date is in the workflow's zone. */
  isComputed?: boolean;
}

/** The id of a column that no later step reads. */
export const UNREAD = 'NULL';

export interface OrderTerm {
  id: string;
  descending?: boolean;
  nullsFirst?: boolean;
  /** Its values fit 32 bits. A sort is faster the shorter its key. */
  isShort?: boolean;
}

/** The order of a table's rows, by the column that holds their rowid. */
export const placeOrder = (id: string, rows: number): OrderTerm[] => [{ id, isShort: rows < 2 ** 31 }];

export interface PendingError {
  step: string;
  /** A column that holds the reason, or NULL for a good row. */
  id: string;
  kind: 'source' | 'step' | 'target' | 'intended';
  /** What the reject file shows of the row. */
  fields: Field[];
}

export interface Relation {
  /** What follows FROM. */
  from: string;
  fields: Field[];
  /** Whether it may have more columns, which only reading its source would tell. */
  isOpen?: boolean;
  order: OrderTerm[];
  /** Whether a plain SELECT gives the rows in that order. */
  isInOrder: boolean;
  /** The column that says where each row came from. See `Origins`. */
  origin: string;
  /** The column that an update strategy set: 0 insert, 1 update, 2 delete. */
  rowType?: string;
  /** How many rows there were at the last count. */
  rows: number;
  /** The steps that may have dropped rows since. */
  dropping: string[];
  /** Bad rows travel on until the next count takes them out. */
  errors: PendingError[];
  /** How many layers of expressions lie over the tables. */
  depth: number;
  /** Whether running it twice may give different values. */
  isVolatile?: boolean;
  /** Set when it is exactly this table, whose rowid counts the rows in order from 0. */
  table?: string;
}

export const unknownField = (name: string): Field => ({ name, id: UNREAD, type: { type: 'null' } });

export function unknownRelation(): Relation {
  const counts = { rows: 0, dropping: [], errors: [], depth: 0 };
  return { from: '', fields: [], isOpen: true, order: [], isInOrder: true, origin: UNREAD, ...counts };
}

/** The value as expressions see it. */
export function valueSql({ id, stored, type }: Field): string {
  if (id === UNREAD) return `NULL::${sqlType(type)}`;
  return stored ? stored.read(id) : id;
}

export const storedType = (field: Field): string => field.stored?.type ?? sqlType(field.type);

export const ZONED = 'TIMESTAMP WITH TIME ZONE';

export const isWallClock = ({ type, stored, isComputed }: Field): boolean =>
  type.type === 'datetime' && !stored && isComputed === true;

/** What to order by. Intervals and some numbers are stored as text, but do not rise as it does. */
export function sortValues({ id, source, type, isNumbers }: Field): string[] {
  if (id === UNREAD || type.type !== 'string') return [id];
  if (source?.native?.type === 'interval') return [`TRY_CAST(${id} AS INTERVAL)`, id];
  if (!isNumbers) return [id];
  const digits = `CASE WHEN ${id} LIKE '-%' THEN translate(${id}, '0123456789', '9876543210') || '~' ELSE ${id} END`;
  return [`TRY_CAST(${id} AS DOUBLE)`, digits];
}

/** With more columns, each given as `sql AS id`. */
export function extended(relation: Relation, columns: string[]): Relation {
  if (columns.length === 0) return relation;
  const from = `(SELECT *, ${columns.join(', ')} FROM ${relation.from})`;
  return { ...relation, from, depth: relation.depth + 1, table: undefined };
}

export function direction({ descending, nullsFirst }: OrderTerm): string {
  return `${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`;
}

export const orderSql = (order: OrderTerm[]): string =>
  order.map((term) => `${term.id}${term.isShort ? '::INTEGER' : ''} ${direction(term)}`).join(', ');

export function selectInOrder(relation: Relation, columns: string[]): string {
  const sorting = relation.isInOrder ? '' : ` ORDER BY ${orderSql(relation.order)}`;
  return `SELECT ${columns.join(', ')} FROM ${relation.from}${sorting}`;
}

export const isSameName = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

/** Each of `added` takes the place of the field with its name, or else goes last. */
export function withFields(fields: Field[], added: Field[]): Field[] {
  const result = [...fields];
  const places = new Map<string, number[]>();
  const note = (name: string, at: number) => places.set(name, [...(places.get(name) ?? []), at]);
  for (const [at, { name }] of fields.entries()) note(name.toLowerCase(), at);
  for (const field of added) {
    const alike = places.get(field.name.toLowerCase());
    if (!alike) note(field.name.toLowerCase(), result.length);
    result[alike?.find((at) => result[at]?.name === field.name) ?? alike?.[0] ?? result.length] = field;
  }
  return result;
}

/** The columns of both sides. One whose name the first side has is called `prefix.name`. */
export function sideBySide(first: Field[], second: Field[], prefix: string): Field[] {
  const taken = new Set(first.map(({ name }) => name.toLowerCase()));
  const renamed = (field: Field): Field => {
    if (!taken.has(field.name.toLowerCase())) return field;
    const name = `${prefix}.${field.name}`;
    if (taken.has(name.toLowerCase())) {
      throw new Failure(`Two columns would be called "${name}".`, 'Rename one in a "select" step first.');
    }
    return { ...field, name };
  };
  return [...first, ...second.map(renamed)];
}

/** A field of dates, as a column with no time of day. */
export function asDate(relation: Relation, field: Field, id: string): { relation: Relation; field: Field } {
  if (field.id === UNREAD || field.stored?.type === 'DATE') return { relation, field };
  const stored = { type: 'DATE', read: (id: string) => `CAST(${id} AS TIMESTAMP)` };
  return {
    relation: extended(relation, [`${valueSql(field)}::DATE AS ${id}`]),
    field: { name: field.name, id, type: field.type, stored },
  };
}
