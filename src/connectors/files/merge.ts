// A file cannot be changed in place, so a merge writes it anew from its old rows and the new ones.

import type { WorkContext } from '../connector.ts';
import type { Operation, Rows } from '../database.ts';
import { describeQuery, exportQuery } from '../duckdb/export.ts';
import { importRows, lastOfEachKey, typedQuery } from '../duckdb/import.ts';
import { type DuckdbSession, inMemory } from '../duckdb/session.ts';
import { duckdbType } from '../duckdb/types.ts';
import { converterFor } from '../loading/conversion.ts';
import { type ColumnRule, firstMisfit, fittedBatches, RowFailure } from '../loading/fit.ts';
import type { Scratch } from '../scratch.ts';
import { readSpool } from '../spool.ts';
import type { Column, LogicalType } from '../types.ts';

const TEXT: LogicalType = { kind: 'text' };

function conversions(rows: Rows, columns: Column[]): ColumnRule[] {
  return rows.columns.map(({ name, type }) => {
    const target = columns.find((column) => column.name === name);
    return { name, typeName: '', required: false, convert: target && converterFor(type, target) };
  });
}

function loosen(type: LogicalType): LogicalType {
  const isBounded = type.kind === 'integer' || (type.kind === 'decimal' && type.precision !== undefined);
  return isBounded ? { kind: 'decimal' } : TEXT;
}

/** The old columns and then the added ones, each with the new rows' type, loosened until the old values fit. */
async function mergedColumns(old: Rows, fresh: Rows): Promise<Column[]> {
  const freshly = (name: string) => fresh.columns.find((column) => column.name === name);
  const added = fresh.columns.filter(({ name }) => !old.columns.some((column) => column.name === name));
  const columns = [...old.columns, ...added].map((column): Column => {
    const { type, native } = freshly(column.name) ?? column;
    const keepsNative = native?.type === column.native?.type;
    const nullable = added.includes(column) || column.nullable || (freshly(column.name)?.nullable ?? true);
    return { name: column.name, type, nullable, native: keepsNative ? native : undefined };
  });
  for (;;) {
    const misfit = await firstMisfit(old, conversions(old, columns));
    const column = columns.find(({ name }) => name === misfit?.column);
    if (!column) return columns;
    column.type = loosen(column.type);
    column.native = undefined;
  }
}

/** A key's value in one spelling, whichever its source used. */
function comparable(field: string, column: Column): string {
  if (column.type.kind === 'decimal') return `regexp_replace(${field}, '(\\.\\d*[1-9])0+$|\\.0+$', '\\1')`;
  const typed = `TRY_CAST(${field} AS ${duckdbType({ ...column, native: undefined })})::VARCHAR`;
  return `CASE WHEN ${field} LIKE '% BC' THEN ${field} ELSE coalesce(${typed}, ${field}) END`;
}

/** Values stay text throughout, so that none is respelt. Each field is named for its place among `columns`. */
async function asText(session: DuckdbSession, rows: Rows, columns: Column[], scratch: Scratch): Promise<string> {
  const read = () => fittedBatches(rows.label, rows, conversions(rows, columns));
  const imported = await importRows({ ...rows, read, shortcuts: undefined }, scratch);
  const wanted = rows.columns.map(({ name }) => ({
    name: `f${columns.findIndex((column) => column.name === name)}`,
    source: { name, type: TEXT, nullable: true },
  }));
  return (await typedQuery(session, imported, wanted, { table: rows.label, careful: false })).query;
}

const JOINS = {
  upsert: 'FULL JOIN fresh n USING (identity)',
  update: 'LEFT JOIN fresh n USING (identity)',
  delete: 'LEFT JOIN fresh n USING (identity) WHERE n.place IS NULL',
};

/** The old rows in their order, with the new values where the key matches, and then the rows that are new. */
function mergeQuery(old: Rows, fresh: Rows, columns: Column[], operation: Operation): string {
  const has = (rows: Rows, name: string) => rows.columns.some((column) => column.name === name);
  const fields = columns.map(({ name }, index) => {
    const [was, now] = [has(old, name) ? `o.f${index}` : 'NULL', `n.f${index}`];
    return `${has(fresh, name) ? `CASE WHEN n.place IS NULL THEN ${was} ELSE ${now} END` : was} AS f${index}`;
  });
  if (operation !== 'insert')
    return `SELECT ${fields.join(', ')} FROM stored o ${JOINS[operation]} ORDER BY o.place, n.place`;
  const all = columns.map((_, index) => `f${index}`).join(', ');
  return `SELECT ${all} FROM (SELECT *, 0 AS part FROM stored UNION ALL BY NAME SELECT *, 1 AS part FROM fresh) ORDER BY part, place`;
}

async function refuseRepeatedKeys(session: DuckdbSession, { label, key }: Rows, hasOld: boolean): Promise<void> {
  const [found] = await session.select<{ places: number[] | null }>(`
    SELECT list(place::DOUBLE ORDER BY place) AS places FROM (
      SELECT place FROM fresh
      QUALIFY place > min(place) OVER (PARTITION BY identity) ${hasOld ? 'OR identity IN (SELECT identity FROM stored)' : ''})`);
  if (!found?.places) return;
  const reason = `another row has the same key (${key.join(', ')})`;
  const problem = `Row ${found.places[0]} of "${label}" cannot be added: ${reason}.`;
  throw new RowFailure(problem, 'Remove the duplicate from the source.', { reason }, found.places);
}

/** Applies `fresh` to `old`. Of fresh rows that share a key, the last counts. The result lasts as long as `scratch`. */
export async function mergeRows(
  old: Rows | undefined,
  fresh: Rows,
  operation: Operation,
  scratch: Scratch,
  context: WorkContext,
): Promise<{ rows: Rows; written: number }> {
  const columns = old ? await mergedColumns(old, fresh) : fresh.columns;
  const key = columns.flatMap((column, index) =>
    fresh.key.includes(column.name) ? comparable(`f${index}`, column) : [],
  );
  const numbered = (query: string) =>
    `SELECT *, [${key.join(', ')}] AS identity, row_number() OVER () AS place FROM (${query})`;
  const path = scratch.newPath();
  const written = await inMemory(context, async (session) => {
    const brought = await asText(session, fresh, columns, scratch);
    const count = await session.createTable(
      'fresh',
      numbered(operation === 'insert' ? brought : lastOfEachKey(brought, key)),
    );
    if (old) await session.run(`CREATE VIEW stored AS ${numbered(await asText(session, old, columns, scratch))}`);
    if (operation === 'insert' && key.length > 0) await refuseRepeatedKeys(session, fresh, old !== undefined);
    const query = old ? mergeQuery(old, fresh, columns, operation) : 'SELECT * EXCLUDE (identity, place) FROM fresh';
    await exportQuery(session, query, await describeQuery(session, query), path);
    if (operation === 'insert' || operation === 'upsert') return count;
    const [matched] = await session.select<{ n: string }>(
      'SELECT count(*) AS n FROM stored SEMI JOIN fresh USING (identity)',
    );
    return Number(matched?.n);
  });
  return {
    rows: { label: fresh.label, columns, key: fresh.key, read: () => readSpool(path, context.signal) },
    written,
  };
}
