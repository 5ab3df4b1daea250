// Hive, Impala and Spark store timestamps as INT96. DuckDB drops their nanoseconds, or else cannot reach the year 9999.
import { quoteName } from '../../../language/sql/token.ts';
import { usesNanoseconds } from '../../duckdb/export.ts';
import type { DuckdbSession } from '../../duckdb/session.ts';

const DATE_AND_TIME = 'STRUCT(date DATE, "time" TIME_NS)';

/**
 * What follows FROM to read every digit, or undefined if none would be lost. A column that has nanoseconds is text.
 * @param inParts Reads the file with each such timestamp as its date and its time.
 */
export async function exactInt96(session: DuckdbSession, inParts: string): Promise<string | undefined> {
  const query = `SELECT * FROM ${inParts}`;
  const columns = await session.select<{ column_name: string; column_type: string }>(`DESCRIBE ${query}`);
  const values: string[] = [];
  let wouldLose = false;
  for (const { column_name: name, column_type: type } of columns) {
    const value = quoteName(name);
    const hasNanoseconds = type.includes(DATE_AND_TIME) && (await usesNanoseconds(session, query, name));
    const joined = hasNanoseconds ? `${value}.date || ' ' || ${value}.time` : `${value}.date + ${value}.time::TIME`;
    values.push(type === DATE_AND_TIME ? `${joined} AS ${value}` : value);
    wouldLose ||= hasNanoseconds;
  }
  return wouldLose ? `(SELECT ${values.join(', ')} FROM ${inParts})` : undefined;
}
