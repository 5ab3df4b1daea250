// MODIFY replaces a column's whole definition, so it is made from the one that the server shows.
import { quoteName } from '../../language/sql/token.ts';
import { ServerError } from '../servers/errors.ts';
import type { Alteration } from '../servers/widen.ts';
import type { MysqlConnection } from './connection.ts';
import { type MysqlColumn, unescaped } from './types.ts';

export async function modifyColumn(
  connection: MysqlConnection,
  table: string,
  { column, typeName, allowsNull }: Alteration<MysqlColumn>,
) {
  const [[, created] = []] = await connection.select(`SHOW CREATE TABLE ${table}`);
  const start = `  ${quoteName(column.name)} ${column.typeName}`;
  const line = created?.split('\n').find((one) => one.startsWith(start));
  if (line === undefined) throw new ServerError(`the definition of its column "${column.name}" cannot be found`);
  const rest = line.slice(start.length).replace(/,$/, '');
  const nullability = allowsNull ? rest.replace(/^([^']*?) NOT NULL/, '$1 NULL') : rest;
  // The column keeps its own character set. The server shows escapes, which a session in transit does not read.
  const definition = (typeName?.split(' ')[0] ?? column.typeName) + nullability;
  return `ALTER TABLE ${table} MODIFY ${quoteName(column.name)} ${unescaped(definition)}`;
}
