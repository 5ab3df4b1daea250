// From wire CSV to a typed DuckDB query. DuckDB reads files, not streams, so the rows go to one first.
import { open } from 'node:fs/promises';
import { quoteText } from '../../language/sql/literal.ts';
import { quoteName } from '../../language/sql/token.ts';
import type { Rows } from '../database.ts';
import { LF, QUOTE } from '../formats/bytes.ts';
import { type ColumnRule, fittedBatches, hasChecks, misfitFailure } from '../loading/fit.ts';
import type { Scratch } from '../scratch.ts';
import type { Column, RowBatch } from '../types.ts';
import { DuckdbError, type DuckdbSession } from './session.ts';
import { duckdbType, MOST_DIGITS, nativeType, targetOf } from './types.ts';

interface Spool {
  path: string;
  count: number;
  longestBatch: number;
  hasLineBreaks: boolean;
  /** DuckDB would read `0044-03-15 12:00:00 BC` as the year 44, without a word. */
  mayHoldBC: boolean;
}

/** Rows that DuckDB can reach: in a spool, or through a query of their own. */
export interface Import {
  rows: Rows;
  spool?: Spool;
}

export interface WantedColumn {
  name: string;
  source: Column;
  /** The type of a column that exists. Without it, one is chosen that holds every value. */
  typeName?: string;
}

export interface TypedQuery {
  query: string;
  types: string[];
}

const USUAL_LINE_LIMIT = 2_000_000;
const SCALE_WITHOUT_VALUES = 9;

function hasLineBreaks({ bytes, rows }: RowBatch): boolean {
  if (!bytes.includes(QUOTE)) return false;
  let lines = 0;
  for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, at + 1)) lines++;
  return lines > rows;
}

/** Reads the rows to their end. No database is held meanwhile. */
export async function importRows(
  rows: Rows,
  scratch: Scratch,
  checks?: { table: string; rules: ColumnRule[] },
): Promise<Import> {
  const checked = checks && hasChecks(checks.rules);
  if (rows.shortcuts?.duckdbQuery && !checked) return { rows };
  const spool = { path: scratch.newPath(), count: 0, longestBatch: 0, hasLineBreaks: false, mayHoldBC: false };
  const file = await open(spool.path, 'w');
  try {
    // Without a header, a first value that starts with U+FEFF would lose it.
    await file.appendFile(`${rows.columns.map((_, index) => `c${index}`).join(',')}\n`);
    for await (const batch of checked ? fittedBatches(checks.table, rows, checks.rules) : rows.read()) {
      spool.count += batch.rows;
      spool.longestBatch = Math.max(spool.longestBatch, batch.bytes.length);
      spool.hasLineBreaks ||= hasLineBreaks(batch);
      spool.mayHoldBC ||= batch.bytes.includes('BC');
      await file.appendFile(batch.bytes);
    }
  } finally {
    await file.close();
  }
  return { rows, spool };
}

/** DuckDB takes every path as a pattern. */
export function literalPath(path: string): string {
  return quoteText(path.replace(/[*?[]/g, '[$&]'));
}

export function readCsv(path: string, types: string[], options: string): string {
  return `read_csv(${literalPath(path)}, columns = {${types.map((type, index) => `c${index}: ${quoteText(type)}`).join(', ')}},
    auto_detect = false, delim = ',', quote = '"', escape = '"', new_line = '\\n', allow_quoted_nulls = false,
    strict_mode = true, hive_partitioning = false, compression = 'none', ${options})`;
}

function readSpool({ path, longestBatch, hasLineBreaks }: Spool, types: string[]): string {
  const longest = Math.max(USUAL_LINE_LIMIT, longestBatch);
  // Small buffers spread the work more evenly than the usual ones, which are eight times the size.
  const sizes = `max_line_size = ${longest}, buffer_size = ${longest * 2}`;
  // A parallel read guesses where rows start, which a line break in a value can mislead.
  return readCsv(path, types, `header = true, parallel = ${!hasLineBreaks}, ${sizes}`);
}

/** Wire text in DuckDB's spelling. Undefined if the CSV reader can take the field as it is. */
function respelt(field: string, typeName: string, spool: Spool): string | undefined {
  const kind = targetOf(typeName)?.type.kind;
  if (kind === 'binary') return `unhex(${field}[3:])`;
  if (kind === 'date' || kind === 'timestamp' || kind === 'timestamptz') {
    return spool.mayHoldBC
      ? `regexp_replace(${field}, '^(\\d+-\\d+-\\d+)[ T]?(.*) BC$', '\\1 (BC) \\2').rtrim()`
      : undefined;
  }
  return kind === undefined || kind === 'json' || (typeName.endsWith('INT') && kind === 'decimal') ? field : undefined;
}

/** The widest decimal that holds every value, or text if there is none. */
async function measureDecimals(session: DuckdbSession, asText: string, indexes: number[]): Promise<string[]> {
  if (indexes.length === 0) return [];
  const measures = indexes.map(
    (index) => `{
      plain: bool_and(regexp_full_match(c${index}, '-?\\d+(\\.\\d+)?')),
      whole: max(length(ltrim(split_part(c${index}, '.', 1), '-0')))::INTEGER,
      scale: max(length(split_part(c${index}, '.', 2)))::INTEGER}`,
  );
  type Measure = { plain: boolean | null; whole: number; scale: number };
  const [row] = await session.select<{ all: Measure[] }>(`SELECT [${measures.join(', ')}] AS "all" FROM ${asText}`);
  return (row?.all ?? []).map(({ plain, whole, scale }) => {
    if (plain === null) return `DECIMAL(${MOST_DIGITS},${SCALE_WITHOUT_VALUES})`;
    return plain && whole + scale <= MOST_DIGITS ? `DECIMAL(${MOST_DIGITS},${scale})` : 'VARCHAR';
  });
}

/** For each column that is doubted, its first value that DuckDB's type would refuse or change. */
async function firstMisfits(
  session: DuckdbSession,
  spool: Spool,
  types: string[],
  doubted: Map<number, 'refuses' | 'changes'>,
) {
  if (doubted.size === 0) return [];
  const probes = [...doubted].map(([index, doubt]) => {
    const [field, typeName] = [`c${index}`, types[index] as string];
    const cast = `TRY_CAST(${respelt(field, typeName, spool) ?? field} AS ${typeName})`;
    const fails =
      doubt === 'changes' ? `${cast}::VARCHAR IS DISTINCT FROM ${field}` : `${field} IS NOT NULL AND ${cast} IS NULL`;
    return `min({"row": n::DOUBLE, index: ${index}, value: ${field}}) FILTER (${fails})`;
  });
  const numbered = `SELECT *, row_number() OVER () AS n FROM ${readSpool(
    spool,
    types.map(() => 'VARCHAR'),
  )}`;
  type Found = { row: number; index: number; value: string };
  const [found] = await session.select<{ all: (Found | null)[] }>(
    `SELECT [${probes.join(', ')}] AS "all" FROM (${numbered})`,
  );
  return (found?.all ?? []).filter((misfit) => misfit !== null);
}

/**
 * The rows as a query with these columns. When `careful`, every value is tried first, and a new column
 * that DuckDB's type cannot hold, such as a decimal with a NaN, becomes text.
 */
export async function typedQuery(
  session: DuckdbSession,
  { rows, spool }: Import,
  wanted: WantedColumn[],
  { table, careful }: { table: string; careful: boolean },
): Promise<TypedQuery> {
  const types = wanted.map(({ source, typeName }) => typeName ?? duckdbType(source) ?? '');
  if (!spool) {
    const fields = wanted.map(({ name }, index) => `#${index + 1}::${types[index]} AS ${quoteName(name)}`);
    return { query: `SELECT ${fields.join(', ')} FROM (${rows.shortcuts?.duckdbQuery})`, types };
  }

  const undecided = types.flatMap((type, index) => (type === '' ? index : []));
  const measured = await measureDecimals(
    session,
    readSpool(
      spool,
      types.map(() => 'VARCHAR'),
    ),
    undecided,
  );
  for (const [place, index] of undecided.entries()) types[index] = measured[place] as string;

  const doubted = new Map<number, 'refuses' | 'changes'>();
  for (const [index, { source, typeName }] of wanted.entries()) {
    if (typeName && !targetOf(typeName) && typeName !== nativeType(source)) doubted.set(index, 'changes');
    else if (careful && types[index] !== 'VARCHAR') doubted.set(index, 'refuses');
  }
  for (const { index, row, value } of await firstMisfits(session, spool, types, doubted)) {
    const { name: column, typeName } = wanted[index] as WantedColumn;
    if (typeName)
      throw await misfitFailure(table, rows, { column, row, value, reason: `does not fit ${typeName} exactly` });
    types[index] = 'VARCHAR';
  }

  const spellings = types.map((type, index) => respelt(`c${index}`, type, spool));
  const fields = wanted.map(
    ({ name }, index) => `(${spellings[index] ?? `c${index}`})::${types[index]} AS ${quoteName(name)}`,
  );
  const readAs = types.map((type, index) => (spellings[index] ? 'VARCHAR' : type));
  return { query: `SELECT ${fields.join(', ')} FROM ${readSpool(spool, readAs)}`, types };
}

/** Trying every value costs a pass over the rows, so it is done only after DuckDB has refused one. */
export async function optimistically<T>(work: (careful: boolean) => Promise<T>): Promise<T> {
  try {
    return await work(false);
  } catch (error) {
    if (
      error instanceof DuckdbError &&
      /^(Conversion|Invalid Input|Out of Range|Out of Memory) Error/.test(error.message)
    )
      return work(true);
    throw error;
  }
}

/** Keeps the last row read for each key, in the order that they were read. `key` holds expressions. */
export function lastOfEachKey(query: string, key: string[]): string {
  const ordinal = '"millrace row"';
  return `
    SELECT * EXCLUDE (${ordinal}) FROM (SELECT *, row_number() OVER () AS ${ordinal} FROM (${query}))
    QUALIFY ${ordinal} = max(${ordinal}) OVER (PARTITION BY ${key.join(', ')}) ORDER BY ${ordinal}`;
}
