// The SQL that makes the table FLOWFILE of a large item's own file, or of a small item's rows.

import { DuckdbError } from '../../connectors/duckdb/session.ts';
import { literalPath } from '../../connectors/duckdb/spools/spool.ts';
import { duckdbType } from '../../connectors/duckdb/types.ts';
import { storedNames } from '../../connectors/loading/layout.ts';
import type { Column } from '../../connectors/types.ts';
import { quoteText } from '../../language/sql/literal.ts';
import { quoteName } from '../../language/sql/token.ts';
import { widened } from '../../replicate/select/workspace.ts';
import type { Glance } from './records.ts';

export const MISFIT = "error('A value does not have the type that the first rows showed')";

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
function checked(column: Column, text: string, mayBeCaught: boolean): string {
  if (column.type.kind === 'text') return text;
  const type = duckdbType(column);
  const value = `TRY_CAST(${text} AS ${type})`;
  const isSame =
    column.type.kind === 'decimal'
      ? `${text} IS NULL OR starts_with(${value}::VARCHAR, ${text}) AND NOT ends_with(${text}, '.')`
      : `${value}::VARCHAR IS NOT DISTINCT FROM ${text}`;
  return `CASE WHEN ${isSame} THEN ${value} ELSE ${mayBeCaught ? MISFIT : `('misfit ' || ${text})::${type}`} END`;
}

/** The item's fields as the texts c0, c1 and so on. */
export function csvOf({ path, delimiter, newLine, hasLineBreaks, columns, telling }: Glance, sql = ''): string {
  // One that the query reads anyway costs less.
  const words = new Set(sql.toLowerCase().split(/\W+/));
  const [tested = []] = [
    ...telling.filter(([index = 0]) => words.has(columns[index]?.name.toLowerCase() ?? '')),
    ...telling,
  ];
  const isFilled = tested.map((index) => `c${index} >= '!'`).join(' OR ');
  return `read_csv(${literalPath(path)}, columns = {${columns.map((_, index) => `c${index}: 'VARCHAR'`)}},
    auto_detect = false, header = true, delim = ${quoteText(delimiter)}, quote = '"', escape = '"', new_line = '${newLine}',
    allow_quoted_nulls = false, strict_mode = true, hive_partitioning = false, compression = 'none',
    parallel = ${!hasLineBreaks})
    ${isFilled && `WHERE CASE WHEN ${isFilled} THEN true ELSE ${MISFIT} END`}`;
}

/** A column that had no value in the glance has no type yet. */
export function stillUnseen(text: string): string {
  return `CASE WHEN ${text} IS NULL THEN NULL ELSE ${MISFIT} END`;
}

/** A query of it fails at the first value that it uses and that is not as the glance had it. */
export function fromFile(glance: Glance, sql: string): string | undefined {
  const mayBeCaught = /\btry\b/i.test(sql);
  return selectOf(glance.columns, csvOf(glance, sql), (column, index) =>
    glance.unseen.has(column.name) ? stillUnseen(`c${index}`) : checked(column, `c${index}`, mayBeCaught),
  );
}

/** The quick ways give up at anything that DuckDB refuses. The sure way then finds another type, or the message. */
export function giveUp(error: unknown): undefined {
  if (error instanceof DuckdbError) return undefined;
  throw error;
}

export function withFlowFile(source: string, query: string): string {
  return `WITH flowfile AS NOT MATERIALIZED (${source}) ${query}`;
}
