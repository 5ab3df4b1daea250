// Rows of any connector, as a table of the mapping's DuckDB. So a source is read once, whatever reads from it.
import type { Rows } from '../../connectors/database.ts';
import { importRows, optimistically, typedQuery } from '../../connectors/duckdb/import.ts';
import { duckdbType, MOST_DIGITS, targetOf } from '../../connectors/duckdb/types.ts';
import { withScratch } from '../../connectors/scratch.ts';
import type { Column } from '../../connectors/types.ts';
import { type ColumnType, sqlType } from '../../language/expression/sql/index.ts';
import { quoteText } from '../../language/sql/literal.ts';
import { byValues, keyPhrase, type Locator } from '../origins.ts';
import type { Keeps, Live, Pipeline } from '../pipeline.ts';
import { type Field, placeOrder, type Relation, UNREAD } from '../relation.ts';

/** The digits that DuckDB holds in 64 bits, where it computes fastest. */
export const SHORT_DIGITS = 18;

function languageType(stored: string): ColumnType {
  const type = targetOf(stored)?.type;
  switch (type?.kind) {
    case 'boolean':
      return { type: 'integer' };
    case 'integer':
      return { type: 'bigint' };
    case 'decimal':
      return { type: 'decimal', precision: Math.min(type.precision ?? 0, MOST_DIGITS), scale: type.scale };
    case 'float':
      return { type: 'double' };
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return { type: 'datetime' };
    default:
      return { type: type?.kind === 'binary' ? 'binary' : 'string' };
  }
}

/** A column that DuckDB holds as `stored`. It stays so until an expression reads it. */
export function storedField(name: string, id: string, stored: string, { context }: Pipeline): Field {
  const type = languageType(stored);
  if (sqlType(type) === stored) return { name, id, type };
  const read = (id: string): string => {
    if (targetOf(stored)?.type.kind === 'timestamptz') return `timezone(${quoteText(context.timeZone)}, ${id})`;
    // By way of its text, a 32-bit 0.1 stays 0.1.
    return `CAST(${id}${stored === 'FLOAT' ? '::VARCHAR' : ''} AS ${sqlType(type)})`;
  };
  return { name, id, type, stored: { type: stored, read } };
}

export function tableRelation(
  { table, rows }: { table: string; rows: number },
  fields: Field[],
  locator: Locator,
  pipeline: Pipeline,
): Relation {
  const [origin, place] = [pipeline.name(), pipeline.name()];
  const from = `(SELECT *, ${pipeline.origins.add(locator)} AS ${origin}, rowid AS ${place} FROM ${table})`;
  return {
    from,
    fields,
    order: placeOrder(place, rows),
    isInOrder: true,
    origin,
    rows,
    dropping: [],
    errors: [],
    depth: 0,
    table,
  };
}

export const byNumber =
  (label: string, rowsBefore = 0): Locator =>
  async (rows) =>
    rows.map((row) => `row ${rowsBefore + row + 1} of ${label}`);

/** A type that was inferred from one file's values should not depend on how large they happen to be. */
export function widened(column: Column): Column {
  const { type } = column;
  if (type.kind === 'integer') return { ...column, type: { kind: 'integer', bits: 64 } };
  if (type.kind !== 'decimal' || (type.precision ?? Infinity) > MOST_DIGITS) return column;
  return {
    ...column,
    type: { ...type, precision: (type.precision ?? 0) <= SHORT_DIGITS ? SHORT_DIGITS : MOST_DIGITS },
  };
}

export interface Loading {
  keeps: Keeps;
  /** Whether its types come from its values, as a text file's do. */
  isInferred?: boolean;
  /** Where they are a slice of their source. */
  rowsBefore?: number;
  locator?(table: string, fields: Field[]): Locator;
}

export async function loadRows(
  all: Rows,
  { keeps, isInferred, rowsBefore, locator }: Loading,
  pipeline: Pipeline,
): Promise<Relation> {
  const { session } = pipeline.live as Live;
  const kept = all.columns
    .filter(({ name }, index) => index === 0 || keeps(name) || all.key.includes(name))
    .map(({ name }) => name);
  const rows = kept.length < all.columns.length && all.pick ? all.pick(kept) : all;
  const wanted = rows.columns.map((column) => ({
    name: pipeline.name(),
    source: isInferred ? widened(column) : column,
  }));
  const ids = wanted.filter(({ source }) => kept.includes(source.name)).map(({ name }) => name);
  const { types, ...created } = await withScratch(async (scratch) => {
    const imported = await importRows(rows, scratch);
    return optimistically(async (careful) => {
      const { query, types } = await typedQuery(session, imported, wanted, { table: rows.label, careful });
      return { types, ...(await pipeline.createTable(`SELECT ${ids} FROM (${query})`)) };
    });
  });
  const fields = all.columns.map((column, index): Field => {
    const at = rows === all ? index : kept.indexOf(column.name);
    const stored = types[at] ?? duckdbType(column) ?? 'VARCHAR';
    const field = storedField(
      column.name,
      kept.includes(column.name) ? (wanted[at]?.name as string) : UNREAD,
      stored,
      pipeline,
    );
    const isLoose = stored === 'VARCHAR' && (isInferred || column.type.kind !== 'text');
    return { ...field, isLoose, source: isInferred ? undefined : column };
  });
  const key = fields.filter(({ name }) => all.key.includes(name));
  const byKey = byValues(
    session,
    created.table,
    key.map(({ id }) => id),
    (values) => `the row of ${all.label} with ${keyPhrase(key, values)}`,
  );
  return tableRelation(
    created,
    fields,
    locator?.(created.table, fields) ?? (key.length > 0 ? byKey : byNumber(all.label, rowsBefore)),
    pipeline,
  );
}
