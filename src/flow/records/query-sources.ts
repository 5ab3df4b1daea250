// The SQL that makes the table FLOWFILE of a large item's own file, or of a small item's rows.
import { duckdbType } from '../../connectors/duckdb/types.ts';
import { storedNames } from '../../connectors/loading/layout.ts';
import type { Column } from '../../connectors/types.ts';
import { quoteName } from '../../language/sql/token.ts';
import { widened } from '../../replicate/select/workspace.ts';
import { csvOf, MISFIT, stillUnseen } from './csv-sql.ts';
import type { Glance } from './records.ts';

export const namesOf = (columns: Column[]): string[] => storedNames(columns, { ignoresCase: true });

/** Undefined if a column's type depends on its values, or its text needs more than a cast. */
function selectOf(
  columns: Column[],
  from: string,
  value: (column: Column, index: number) => string,
): string | undefined {
  const types = columns.map((column) => duckdbType(widened(column)));
  if (types.includes(undefined) || types.includes('BLOB')) return undefined;
  const names = namesOf(columns).map(quoteName);
  return `SELECT ${columns.map((column, index) => `(${value(column, index)})::${types[index]} AS ${names[index]}`)} FROM ${from}`;
}

/** @param json SQL for a JSON array of rows, each an array of texts. */
export function fromRows(columns: Column[], json: string): string | undefined {
  const from = `(SELECT unnest(from_json(${json}, '[["VARCHAR"]]')) AS cells)`;
  return selectOf(columns, from, (_, index) => `cells[${index + 1}]`);
}

/**
 * DuckDB's casts round and trim, so a text counts only if its value is spelt the same, or but for trailing zeros.
 * A cast that must fail refuses the others, as `error()` would keep a filter from coming before the checks.
 */
function checked(column: Column, text: string, [value, spelt]: string[], mayBeCaught: boolean): string {
  const isSame =
    column.type.kind === 'decimal'
      ? `${text} IS NULL OR starts_with(${spelt}, ${text}) AND NOT ends_with(${text}, '.')`
      : `${spelt} IS NOT DISTINCT FROM ${text}`;
  return `CASE WHEN ${isSame} THEN ${value} ELSE ${mayBeCaught ? MISFIT : `('misfit ' || ${text})::${duckdbType(column)}`} END`;
}

/** A query of it fails at the first value that it uses and that is not as the glance had it. */
export function fromFile(glance: Glance, sql: string): string | undefined {
  const mayBeCaught = /\btry\b/i.test(sql);
  const casts = glance.columns.map((column, index) => `TRY_CAST(c${index} AS ${duckdbType(column)})`);
  // Within a CASE, DuckDB casts again at each mention. Naming the casts saves that, but slows a query with a filter.
  const namesCasts = !/\bwhere\b/i.test(sql);
  const named = namesCasts ? casts.flatMap((cast, at) => [`${cast} AS v${at}`, `v${at}::VARCHAR AS s${at}`]) : [];
  return selectOf(glance.columns, `(SELECT ${['*', ...named]} FROM ${csvOf(glance, sql)})`, (column, at) => {
    const [text, cast] = [`c${at}`, casts[at] as string];
    if (glance.unseen.has(column.name)) return stillUnseen(text);
    if (column.type.kind === 'text') return text;
    return checked(column, text, namesCasts ? [`v${at}`, `s${at}`] : [cast, `${cast}::VARCHAR`], mayBeCaught);
  });
}

export function withFlowFile(source: string, query: string): string {
  return `WITH flowfile AS NOT MATERIALIZED (${source}) ${query}`;
}
