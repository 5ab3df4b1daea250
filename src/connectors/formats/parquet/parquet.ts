// Parquet, read and written by DuckDB. What Parquet cannot say of a table is kept in the file's metadata.
import * as z from 'zod';
import { Failure } from '../../../common/failure.ts';
import { quoteText } from '../../../language/sql/literal.ts';
import type { WorkContext } from '../../connector.ts';
import type { Rows } from '../../database.ts';
import { orderFor } from '../../duckdb/bulk.ts';
import { describeQuery, relationRows } from '../../duckdb/export.ts';
import { importRows, optimistically, typedQuery } from '../../duckdb/import.ts';
import { DuckdbError, type DuckdbSession, type DuckdbWork, inSharedMemory } from '../../duckdb/session.ts';
import { literalPath } from '../../duckdb/spools/spool.ts';
import { MOST_DIGITS, nativeType } from '../../duckdb/types.ts';
import { storedNames } from '../../loading/layout.ts';
import { withScratch } from '../../scratch.ts';
import type { Column } from '../../types.ts';
import { exactInt96 } from './int96.ts';

const METADATA_KEY = 'millrace';

const size = z.number().int().min(0).optional();
const notes = z.object({
  key: z.array(z.string()),
  columns: z.array(
    z.object({
      name: z.string(),
      nullable: z.boolean(),
      /** The type of a column that is stored as text. */
      type: z
        .union([
          z.object({ kind: z.literal('decimal'), precision: size, scale: size }),
          z.object({ kind: z.literal('text'), length: size }),
          z.object({ kind: z.enum(['date', 'timestamp', 'timestamptz', 'json']) }),
        ])
        .optional()
        .catch(undefined),
    }),
  ),
});
type Notes = z.output<typeof notes>;

/** DuckDB would round these on their way into Parquet, or give them back as another type. */
const LOSSY_TYPES = /HUGEINT|INTERVAL|BIGNUM|BIT|UNION|VARIANT|ENUM|TIME WITH/;

async function readNotes(session: DuckdbSession, path: string): Promise<Notes | undefined> {
  const [row] = await session.select<{ json: string }>(`
    SELECT decode(value) AS json FROM parquet_kv_metadata(${literalPath(path)})
    WHERE key = '${METADATA_KEY}' AND json_valid(decode(value))`);
  return row && notes.safeParse(JSON.parse(row.json)).data;
}

/** What follows FROM to read the file with every value as it was written. */
async function exactSource(session: DuckdbSession, path: string): Promise<string> {
  const reading = (options = '') => `read_parquet(${literalPath(path)}, hive_partitioning = false${options})`;
  const unusual = await session.select<{ name: string; type: string; precision: string }>(`
    SELECT name, type, precision FROM parquet_schema(${literalPath(path)})
    WHERE precision > ${MOST_DIGITS} OR type = 'INT96'`);
  const wide = unusual.find(({ type }) => type !== 'INT96');
  if (wide) {
    throw new Failure(
      `${path}: the column "${wide.name}" has ${wide.precision} digits, and only ${MOST_DIGITS} can be read exactly.`,
      'Write the file with that column as text.',
    );
  }
  return (unusual.length > 0 && (await exactInt96(session, reading(", int96_as = 'struct'")))) || reading();
}

export function parquetRows(path: string, label: string, context: WorkContext): Promise<Rows> {
  const withSession = <T>(work: DuckdbWork<T>) =>
    inSharedMemory(context, work).catch((error: unknown) => {
      if (!(error instanceof DuckdbError)) throw error;
      throw new Failure(`Cannot read ${path}: ${error.message}`, 'Check that it is a whole Parquet file.');
    });

  return withSession(async (session) => {
    const from = await exactSource(session, path);
    const stored = await describeQuery(session, `SELECT * FROM ${from}`);
    const found = await readNotes(session, path);
    // Another program may have rewritten the columns and kept the metadata.
    const known =
      found?.columns.length === stored.length && found.columns.every(({ name }, at) => name === stored[at]?.name);
    const columns = stored.map((column, index): Column => {
      const { nullable = true, type } = (known && found.columns[index]) || {};
      return { ...column, nullable, type: (nativeType(column) === 'VARCHAR' && type) || column.type };
    });
    const [counted] = await session.select<{ count: string }>(`SELECT count(*) AS count FROM ${from}`);
    const table = { label, columns, key: known ? found.key : [], estimatedCount: Number(counted?.count) };
    return relationRows({ ...table, from, standsAlone: true, withSession }, context);
  });
}

/** Gives the number of rows. */
export function writeParquet(path: string, rows: Rows, context: WorkContext): Promise<number> {
  const isLossy = (column: Column) => LOSSY_TYPES.test(nativeType(column) ?? '');
  const names = storedNames(rows.columns, { ignoresCase: true });
  const wanted = rows.columns.map((column, index) => ({
    name: names[index] as string,
    source: isLossy(column) ? { ...column, native: undefined } : column,
  }));
  const key = rows.key.map((name) => wanted.find(({ source }) => source.name === name)?.name);

  return withScratch(async (scratch) => {
    const imported = await importRows(rows.columns.some(isLossy) ? { ...rows, shortcuts: undefined } : rows, scratch);
    return inSharedMemory(context, (session) =>
      optimistically(async (careful) => {
        const { query, types } = await typedQuery(session, imported, wanted, { table: rows.label, careful });
        const columns = wanted.map(({ name, source: { nullable, type } }, index) => ({
          name,
          nullable,
          type: types[index] === 'VARCHAR' ? type : undefined,
        }));
        const metadata = `{${METADATA_KEY}: ${quoteText(JSON.stringify({ key, columns }))}}`;
        const copy = `COPY (${query}) TO ${quoteText(path)} (FORMAT parquet, KV_METADATA ${metadata})`;
        return session.alone(orderFor(rows), () => session.run(copy));
      }),
    );
  });
}
