// From a source's rows to a typed DuckDB query.
import { quoteName } from '../../language/sql/token.ts';
import type { Rows } from '../database.ts';
import { type ColumnRule, fittedBatches, hasChecks, misfitFailure } from '../loading/fit.ts';
import type { Scratch } from '../scratch.ts';
import type { Column } from '../types.ts';
import { hasJsonForm, nestedValue } from './nested-json.ts';
import { DuckdbError, type DuckdbSession } from './session.ts';
import { spoolBinary } from './spools/binary.ts';
import { spoolCsv } from './spools/csv.ts';
import type { Spool } from './spools/spool.ts';
import { duckdbType, MOST_DIGITS, nativeType, targetOf } from './types.ts';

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

const SCALE_WITHOUT_VALUES = 9;

/** Reads the rows to their end. No database is held meanwhile. */
export async function importRows(
  rows: Rows,
  scratch: Scratch,
  checks?: { table: string; rules: ColumnRule[] },
): Promise<Import> {
  const checked = checks && hasChecks(checks.rules);
  if (rows.shortcuts?.duckdbQuery && !checked) return { rows };
  const path = scratch.newPath();
  const typed = checked ? undefined : await spoolBinary(rows, path);
  if (typed) return { rows, spool: typed };
  const batches = checked ? fittedBatches(checks.table, rows, checks.rules) : rows.read();
  return { rows, spool: await spoolCsv(batches, rows.columns.length, path) };
}

const asText = (spool: Spool, types: string[]): string => spool.read(types.map(() => 'VARCHAR'));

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
async function measureDecimals(session: DuckdbSession, from: string, indexes: number[]): Promise<string[]> {
  if (indexes.length === 0) return [];
  const measures = indexes.map(
    (index) => `{
      plain: bool_and(regexp_full_match(c${index}, '-?\\d+(\\.\\d+)?')),
      whole: max(length(ltrim(split_part(c${index}, '.', 1), '-0')))::INTEGER,
      scale: max(length(split_part(c${index}, '.', 2)))::INTEGER}`,
  );
  type Measure = { plain: boolean | null; whole: number; scale: number };
  const [row] = await session.select<{ all: Measure[] }>(`SELECT [${measures.join(', ')}] AS "all" FROM ${from}`);
  return (row?.all ?? []).map(({ plain, whole, scale }) => {
    if (plain === null) return `DECIMAL(${MOST_DIGITS},${SCALE_WITHOUT_VALUES})`;
    return plain && whole + scale <= MOST_DIGITS ? `DECIMAL(${MOST_DIGITS},${scale})` : 'VARCHAR';
  });
}

type Doubt = 'refuses' | 'changes' | 'changes nested';

/** For each column that is doubted, its first value that DuckDB's type would refuse or change. */
async function firstMisfits(session: DuckdbSession, spool: Spool, types: string[], doubted: Map<number, Doubt>) {
  if (doubted.size === 0) return [];
  const probes = [...doubted].map(([index, doubt]) => {
    const [field, typeName] = [`c${index}`, types[index] as string];
    const cast = `TRY_CAST(${respelt(field, typeName, spool) ?? field} AS ${typeName})`;
    const fails = {
      refuses: `${field} IS NOT NULL AND ${cast} IS NULL`,
      changes: `${cast}::VARCHAR IS DISTINCT FROM ${field}`,
      'changes nested': `${field} IS NOT NULL AND ${nestedValue(field, typeName)} IS NULL`,
    }[doubt];
    return `min({"row": n::DOUBLE, index: ${index}, value: ${field}}) FILTER (${fails})`;
  });
  const numbered = `SELECT *, row_number() OVER () AS n FROM ${asText(spool, types)}`;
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
  const measured = await measureDecimals(session, asText(spool, types), undecided);
  for (const [place, index] of undecided.entries()) types[index] = measured[place] as string;

  const doubted = new Map<number, Doubt>();
  for (const [index, { source, typeName }] of wanted.entries()) {
    if (spool.isTyped(index)) continue;
    if (typeName && !targetOf(typeName) && typeName !== nativeType(source))
      doubted.set(index, hasJsonForm(typeName) ? 'changes nested' : 'changes');
    else if (careful && types[index] !== 'VARCHAR') doubted.set(index, 'refuses');
  }
  for (const { index, row, value } of await firstMisfits(session, spool, types, doubted)) {
    const { name: column, typeName } = wanted[index] as WantedColumn;
    if (typeName)
      throw await misfitFailure(table, rows, { column, row, value, reason: `does not fit ${typeName} exactly` });
    types[index] = 'VARCHAR';
  }

  const spellings = types.map((type, index) => {
    if (doubted.get(index) === 'changes nested') return nestedValue(`c${index}`, type);
    return spool.isTyped(index) ? undefined : respelt(`c${index}`, type, spool);
  });
  const fields = wanted.map(
    ({ name }, index) => `(${spellings[index] ?? `c${index}`})::${types[index]} AS ${quoteName(name)}`,
  );
  const readAs = types.map((type, index) => (spellings[index] ? 'VARCHAR' : type));
  return { query: `SELECT ${fields.join(', ')} FROM ${spool.read(readAs)}`, types };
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
