// A relation's rows, as the connectors take them.
import type { Rows } from '../../connectors/database.ts';
import { exportQuery } from '../../connectors/duckdb/export.ts';
import { SYSTEM, targetOf } from '../../connectors/duckdb/types.ts';
import { followSpool, readSpool } from '../../connectors/spool.ts';
import type { Column, RowBatch } from '../../connectors/types.ts';
import type { Live } from '../pipeline.ts';
import { type Field, type Relation, selectInOrder, storedType } from '../relation.ts';
import { SHORT_DIGITS } from '../sources/tables.ts';
import type { Step } from '../step.ts';

/** No division, in an expression or a "sql" step, gives fewer. */
const QUOTIENT_PLACES = 16;

function columnOf(name: string, stored: string): Column {
  return {
    name,
    type: targetOf(stored)?.type ?? { kind: 'text' },
    nullable: true,
    native: { system: SYSTEM, type: stored },
  };
}

/** A quotient is written without the zeros that fill its places. */
const isTrimmed = ({ isComputed, type }: Field): boolean =>
  isComputed === true && type.type === 'decimal' && (type.scale ?? 0) >= QUOTIENT_PLACES;

/** DuckDB prints a decimal of up to 18 digits three times as fast as a wider one. */
function isWide({ type: { type, precision = 38, scale = 0 }, stored }: Field): boolean {
  return type === 'decimal' && !stored && precision > SHORT_DIGITS && scale < QUOTIENT_PLACES;
}

export function textSql(field: Field): string {
  const { id, type } = field;
  if (isTrimmed(field)) return `rtrim(rtrim(${id}::VARCHAR, '0'), '.')`;
  return isWide(field)
    ? `coalesce(TRY_CAST(${id} AS DECIMAL(${SHORT_DIGITS},${type.scale ?? 0}))::VARCHAR, ${id}::VARCHAR)`
    : `${id}::VARCHAR`;
}

/** Writes the rows as wire CSV, and with `header` as a CSV file. */
export function writeWire(relation: Relation, path: string, { session }: Live, header = false): Promise<number> {
  const { fields } = relation;
  const isPrinted = (field: Field) => isTrimmed(field) || isWide(field);
  const values = fields.map(
    (field, index) => `${isPrinted(field) ? textSql(field) : `${field.id}::${storedType(field)}`} AS c${index}`,
  );
  const columns = fields.map((field, index) => columnOf(`c${index}`, isPrinted(field) ? 'VARCHAR' : storedType(field)));
  return exportQuery(
    session,
    selectInOrder(relation, values),
    columns,
    path,
    header ? fields.map(({ name }) => name) : undefined,
  );
}

function columnsOf({ fields }: Relation): Column[] {
  return fields.map((field): Column => {
    const { name, source, type } = field;
    if (source) return { ...source, name, nullable: true };
    const column = columnOf(name, storedType(field));
    return type.type === 'string' && type.precision
      ? { ...column, type: { kind: 'text', length: type.precision } }
      : column;
  });
}

/** The relation must be settled. Its rows wait in a file. */
export async function exportRows(relation: Relation, label: string, live: Live): Promise<Rows> {
  const path = live.scratch.newPath();
  const estimatedCount = await writeWire(relation, path, live);
  const read = () => readSpool(path, live.surroundings.signal);
  return { label, columns: columnsOf(relation), key: [], estimatedCount, read };
}

export interface TargetRows extends Rows {
  /** Until it resolves, the mapping's session is busy. */
  computed(): Promise<unknown>;
  /** Once they are computed. */
  count(): number;
  /** Of rows in rising order, counted from 1. See `Origins`. */
  originsOf(rows: number[]): Promise<number[]>;
}

/** As `exportRows`, but the rows are computed while they are first read. */
function streamRows(relation: Relation, label: string, live: Live): Rows & Pick<TargetRows, 'computed'> {
  const path = live.scratch.newPath();
  let written: Promise<number> | undefined;
  async function* read(): AsyncIterable<RowBatch> {
    written ??= writeWire(relation, path, live);
    yield* followSpool(path, written, live.surroundings.signal);
  }
  const computed = async () => written;
  return { label, columns: columnsOf(relation), key: [], estimatedCount: relation.rows, read, computed };
}

export async function targetRows(
  relation: Relation,
  isStreamed: boolean,
  { name, pipeline }: Step,
  live: Live,
): Promise<TargetRows> {
  const rows = isStreamed
    ? streamRows(relation, name, live)
    : { ...(await exportRows(relation, name, live)), computed: async () => {} };
  let stored: Relation | undefined;
  async function originsOf(wanted: number[]): Promise<number[]> {
    stored ??= await pipeline.store({ ...relation, fields: [] }, () => false, true);
    const place = stored.order[0]?.id;
    const found = await live.session.select<{ n: string; origin: string }>(
      `SELECT ${place} + 1 AS n, ${stored.origin} AS origin FROM ${stored.from} WHERE ${place} IN (${wanted.map((row) => row - 1)})`,
    );
    const origins = new Map(found.map(({ n, origin }) => [Number(n), Number(origin)]));
    return wanted.map((row) => origins.get(row) ?? -1);
  }
  return { ...rows, count: () => relation.rows, originsOf };
}
