// Runs a user's statement.
import type Oracledb from 'oracledb';
import { quoteName } from '../../language/sql/token.ts';
import type { Cell, ResultReceiver } from '../database.ts';
import { nameList } from '../loading/sql-text.ts';
import { type DriverValue, textOf } from '../servers/text-rows.ts';
import type { OracleConnection } from './connection.ts';
import { type OracleColumn, oracleColumn } from './types.ts';

const QUERY = /^[\s(]*(SELECT|WITH)\b/i;
const NAMES_QUERIES = /^[\s(]*WITH\b/i;
const UNKNOWN_SCALE = -127;

function resultColumn({
  name,
  dbTypeName = '',
  precision,
  scale,
}: Pick<Oracledb.Metadata<object>, 'name' | 'dbTypeName' | 'precision' | 'scale'>): OracleColumn {
  const isSized = dbTypeName === 'NUMBER' && !!precision && scale !== UNKNOWN_SCALE;
  return oracleColumn({ name, dataType: dbTypeName, nullable: true, ...(isSized && { precision, scale }) });
}

function cellOf(value: DriverValue, { type, decode }: OracleColumn): Cell {
  const text = textOf(value, type.kind === 'float' ? type.bits : undefined);
  if (text === null) return null;
  const decoded = decode ? decode(text) : text;
  if (decoded == null) return { kind: 'text', text };
  // COUNT(*) and most other computed numbers have no declared scale.
  const isWhole = type.kind === 'decimal' && type.precision === undefined && /^-?\d+$/.test(decoded);
  return { kind: isWhole ? 'integer' : type.kind, text: decoded };
}

export async function executeOracle(connection: OracleConnection, statement: string, receive?: ResultReceiver) {
  if (!QUERY.test(statement)) return connection.run(statement);
  const { metaData = [] } = await connection.interruptibly((driver) => driver.getStatementInfo(statement));
  const names = metaData.map(({ name }) => name);
  // A name that repeats, or holds a quote as MAX("at") does, cannot be referred to. A WITH cannot hold another.
  const isRenamed =
    (new Set(names).size < names.length || names.some((name) => name.includes('"'))) && !NAMES_QUERIES.test(statement);
  const columns = metaData.map((column, at) => resultColumn(isRenamed ? { ...column, name: `c${at}` } : column));
  const list = columns.map(({ name, expression }) => expression ?? quoteName(name)).join(', ');
  const converts = receive && columns.some(({ expression }) => expression);
  await receive?.({ names, rows: [] });
  const converting = isRenamed
    ? `WITH "millrace result" (${nameList(columns.map(({ name }) => name))}) AS (${statement}\n) SELECT ${list} FROM "millrace result"`
    : `SELECT ${list} FROM (${statement}\n)`;
  const select = converts ? converting : statement;
  for await (const rows of connection.fetch(
    select,
    columns.some(({ empty }) => empty),
  )) {
    await receive?.({
      names,
      rows: rows.map((row) => columns.map((column, index) => cellOf(row[index] ?? null, column))),
    });
  }
  return 0;
}
