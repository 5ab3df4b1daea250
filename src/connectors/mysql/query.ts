// A user's SELECT, read with the types and the exact values that a table's columns would have.
import type { FieldPacket } from 'mysql2';
import type { MysqlConnection } from './connection.ts';
import { fromDriver } from './errors.ts';
import { type MysqlColumn, mysqlColumn } from './types.ts';

const [UNSIGNED, ZEROFILL] = [32, 64];
const BINARY_CHARSET = 63;
const NO_LIMIT = '18446744073709551615';
const LIMITED = /\b(LIMIT\s+\d+(\s*(,|OFFSET)\s*\d+)?|ROWS?\s+(ONLY|WITH\s+TIES))\s*$/i;

/** By the protocol's numbers for types. A computed integer may be wider than the server says. */
const FAMILIES: Record<number, string> = {
  ...{ 1: 'tinyint', 2: 'smallint', 3: 'bigint', 8: 'bigint', 9: 'bigint', 13: 'year' },
  ...{ 4: 'float', 5: 'double', 10: 'date', 14: 'date', 245: 'json', 6: 'text' },
};
const MOMENTS: Record<number, string> = { 7: 'timestamp', 11: 'time', 12: 'datetime' };
const [DECIMAL, BIT] = [246, 16];

function typeNameOf({ columnType = -1, columnLength = 0, decimals, flags, characterSet }: FieldPacket): string {
  const has = (flag: number) => (Number(flags) & flag) !== 0;
  const marks = `${has(UNSIGNED) ? ' unsigned' : ''}${has(ZEROFILL) ? ' zerofill' : ''}`;
  if (columnType === BIT) return `bit(${columnLength})`;
  if (columnType === DECIMAL) {
    const precision = columnLength - Number(decimals > 0) - Number(!has(UNSIGNED));
    return `decimal(${Math.max(precision, decimals, 1)},${decimals})${marks}`;
  }
  if (columnType in MOMENTS) return `${MOMENTS[columnType]}(6)`;
  if (columnType in FAMILIES) return FAMILIES[columnType] + marks;
  return characterSet === BINARY_CHARSET ? 'blob' : 'text';
}

/** Preparing a statement tells its columns, and does not run it. */
function fieldsOf(connection: MysqlConnection, select: string): Promise<FieldPacket[]> {
  return connection.interruptibly(
    () =>
      new Promise((resolve, reject) => {
        connection.driver.prepare(select, (error, statement) => {
          if (error) return reject(fromDriver(error));
          connection.driver.unprepare(select);
          resolve(Reflect.get(statement, 'columns'));
        });
      }),
  );
}

/** The query runs in the server's time zone, where an hour may come twice. */
const inUtc = (value: string): string =>
  `IF(UNIX_TIMESTAMP(${value}) > 0, TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP(${value}) SECOND, ${value})`;

export async function describeQuery(
  connection: MysqlConnection,
  query: string,
): Promise<{ select: string; columns: MysqlColumn[] }> {
  const fields = await fieldsOf(connection, query);
  const placed = fields.map((field, index) =>
    mysqlColumn({
      name: `c${index}`,
      typeName: typeNameOf(field),
      ...{ nullable: true, generated: false, hasDefault: false, isVirtual: false, comment: '', holdsJson: false },
    }),
  );
  const columns = placed.map((column, index) => ({ ...column, name: fields[index]?.name as string }));
  const values = placed.map(({ name, family, expression }) =>
    family === 'timestamp' ? inUtc(name) : (expression?.replaceAll('"', '') ?? name),
  );
  if (values.every((value, index) => value === placed[index]?.name)) return { select: query, columns };
  // The server ignores the order of a subquery that has no limit.
  const limit = /\bORDER\s+BY\b/i.test(query) && !LIMITED.test(query) ? `LIMIT ${NO_LIMIT}` : '';
  const names = placed.map(({ name }) => name);
  return {
    select: `WITH millrace_query (${names}) AS (${query}\n${limit}) SELECT ${values} FROM millrace_query`,
    columns,
  };
}
