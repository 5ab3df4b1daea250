// The SQL that reads a large CSV item in place. It fails at anything that the usual reading might take otherwise.

import { DuckdbError } from '../../connectors/duckdb/session.ts';
import { literalPath } from '../../connectors/duckdb/spools/spool.ts';
import { quoteText } from '../../language/sql/literal.ts';
import type { Glance } from './records.ts';

export const MISFIT = "error('A value does not have the type that the first rows showed')";

/** All that JavaScript trims. */
const SPACES =
  '\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff';

/** What every row must meet. */
function conditionsOf(glance: Glance, sql: string): string[] {
  const { columns, telling, header, escape: escaper, quotesAll } = glance;
  // One that the query reads anyway costs less.
  const words = new Set(sql.toLowerCase().split(/\W+/));
  const [tested = []] = [
    ...telling.filter(([index = 0]) => words.has(columns[index]?.name.toLowerCase() ?? '')),
    ...telling,
  ];
  const texts = columns.map((_, index) => `raw.c${index}`);
  const isData = (index: number): string =>
    `(${cleaned(index, glance)}) >= '!' AND raw.c${index} <> ${quoteText(header?.[index] ?? '')}`;
  return [
    tested.map(isData).join(' OR '),
    ...(escaper ? [escaper, '"'].map((sign) => `NOT contains(concat(${texts}), ${quoteText(sign)})`) : []),
    ...(quotesAll ? texts.map((text) => `${text} IS DISTINCT FROM ''`) : []),
  ].filter(Boolean);
}

function cleaned(index: number, { columns, nullString, trims }: Glance): string {
  const [raw, kind] = [`raw.c${index}`, columns[index]?.type.kind];
  const text = nullString === undefined ? raw : `nullif(${raw}, ${quoteText(nullString)})`;
  // The check of any other type refuses spaces.
  if (!trims || (kind !== 'text' && kind !== 'date')) return text;
  const isBare = (end: string): string => `${end} BETWEEN '!' AND '~'`;
  return `CASE WHEN ${isBare(raw)} AND ${isBare(`${raw}[-1]`)} OR ${raw} = '' THEN ${text}
    ELSE nullif(trim(${text}, ${quoteText(SPACES)}), '') END`;
}

/** The item's fields as the texts c0, c1 and so on. */
export function csvOf(glance: Glance, sql = ''): string {
  const { path, delimiter, newLine, hasLineBreaks, columns } = glance;
  const conditions = conditionsOf(glance, sql).map((condition) => `(${condition})`);
  return `(SELECT ${columns.map((_, index) => `${cleaned(index, glance)} AS c${index}`)}
    FROM read_csv(${literalPath(path)}, columns = {${columns.map((_, index) => `c${index}: 'VARCHAR'`)}},
    auto_detect = false, header = true, delim = ${quoteText(delimiter)}, quote = '"', escape = '"', new_line = '${newLine}',
    allow_quoted_nulls = false, strict_mode = true, hive_partitioning = false, compression = 'none',
    parallel = ${!hasLineBreaks}) raw
    ${conditions.length > 0 ? `WHERE CASE WHEN ${conditions.join(' AND ')} THEN true ELSE ${MISFIT} END` : ''})`;
}

/** A column that had no value in the glance has no type yet. */
export function stillUnseen(text: string): string {
  return `CASE WHEN ${text} IS NULL THEN NULL ELSE ${MISFIT} END`;
}

/** The quick ways give up at anything that DuckDB refuses. The sure way then finds another type, or the message. */
export function giveUp(error: unknown): undefined {
  if (error instanceof DuckdbError) return undefined;
  throw error;
}
