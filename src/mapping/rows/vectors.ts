// Between DuckDB's vectors and the values that expressions compute with.
import {
  blobValue,
  type DuckDBBlobValue,
  type DuckDBDataChunk,
  DuckDBDecimalValue,
  DuckDBTimestampValue,
  type DuckDBValue,
} from '@duckdb/node-api';
import { Failure } from '../../common/failure.ts';
import type { DuckdbSession } from '../../connectors/duckdb/session.ts';
import { Decimal } from '../../language/expression/decimal.ts';
import { type ColumnType, sqlType } from '../../language/expression/sql/index.ts';
import type { Native } from '../../language/expression/types.ts';
import { type Field, type Relation, valueSql } from '../relation.ts';

/** One of DuckDB's row groups. */
const SLICE_ROWS = 122_880;
const DECIMAL_LIMIT = 10n ** 38n;

function nativesOf(chunk: DuckDBDataChunk, index: number, { type, scale = 0 }: ColumnType): Native[] {
  const values = chunk.getColumnValues(index);
  if (type === 'decimal')
    return values.map((value) => (value === null ? null : new Decimal((value as DuckDBDecimalValue).value, scale)));
  return (type === 'binary' ? values.map((value) => value && (value as DuckDBBlobValue).bytes) : values) as Native[];
}

/** A table's rows in order, as a batch of values for each field. No result stays open, so the caller may write. */
export async function* batchesOf(
  session: DuckdbSession,
  { from, order, rows }: Relation,
  fields: Field[],
): AsyncGenerator<{ size: number; columns: Native[][] }> {
  const columns = fields.map((field) =>
    field.type.type === 'datetime' ? `epoch_us(${valueSql(field)})` : `(${valueSql(field)})::${sqlType(field.type)}`,
  );
  for (let start = 0; start < rows; start += SLICE_ROWS) {
    const sql = `SELECT ${[...columns, 'true']} FROM ${from} WHERE ${order[0]?.id} >= ${start} AND ${order[0]?.id} < ${start + SLICE_ROWS}`;
    const result = await session.interruptibly(() => session.connection.run(sql));
    for (let index = 0; index < result.chunkCount; index++) {
      const chunk = result.getChunk(index);
      yield { size: chunk.rowCount, columns: fields.map(({ type }, column) => nativesOf(chunk, column, type)) };
    }
  }
}

/** It throws a Failure for a value that the column cannot hold. */
export function encoderFor({
  type,
  scale = 0,
  precision = 38,
}: ColumnType): (value: NonNullable<Native>) => DuckDBValue {
  if (type === 'datetime') return (value) => new DuckDBTimestampValue(value as bigint);
  if (type === 'binary') return (value) => blobValue(value as Uint8Array);
  if (type !== 'decimal') return (value) => value as DuckDBValue;
  return (value) => {
    const units = (value as Decimal).unitsAt(scale);
    if (units < DECIMAL_LIMIT && units > -DECIMAL_LIMIT) return new DuckDBDecimalValue(units, precision, scale);
    throw new Failure(`${value} has too many digits for a decimal with ${scale} places.`, 'Declare its type.');
  };
}
