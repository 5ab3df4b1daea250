// Rows go in by array binds, and wait in a global temporary table where they must be merged.

import type Oracledb from 'oracledb';
import type { TableName } from '../database.ts';
import { OWN_TABLES } from '../drafts.ts';
import type { Layout } from '../loading/layout.ts';
import { assignments, nameList, qualified, sameKey } from '../loading/sql-text.ts';
import { ServerError } from '../servers/errors.ts';
import { stagedNames, storedRows } from '../servers/fields.ts';
import { type Definer, type Feed, ORDINAL, type ServerSession, type TextRow } from '../servers/session.ts';
import { standardStatements } from '../servers/staged.ts';
import { shortHash } from '../servers/transaction.ts';
import type { OracleConnection } from './connection.ts';
import type { OracleColumn } from './types.ts';

const NAME_IN_USE = 955;

const isEmpty = (text: string | null, { type, empty }: OracleColumn): boolean =>
  empty !== undefined && text === (type.kind === 'binary' ? '\\x' : '');

/** A bind past the server's limit for a string, which is one of these, is a LONG. */
const STRING_LIMITS = [4000, 32_767];
/** The driver declares a national bind as this many times its size, and yet orders it by its size. */
const NATIONAL_FACTOR = 4;

/** The server wants LONG binds after all others (ORA-24816), and the driver sends them in that order. */
function longness(maxSize: number, { isNational, empty }: OracleColumn): number {
  const sizes = [maxSize, maxSize * (isNational ? NATIONAL_FACTOR : 1)];
  const passed = sizes.flatMap((size) => STRING_LIMITS.filter((limit) => size > limit)).length;
  return passed > 0 && empty ? passed + 0.5 : passed;
}

/** The rows have the same LOBs empty. Those are spelt in the statement, since a bound one would be NULL. */
function insertAlike(connection: OracleConnection, table: string, columns: OracleColumn[], rows: TextRow[]) {
  const { oracledb } = connection;
  const fields = columns.map((column, index) => {
    const isBinary = column.type.kind === 'binary';
    const values = rows.map(({ [index]: text = null }) =>
      text !== null && isBinary ? Buffer.from(text.slice(2), 'hex') : text,
    );
    const bytes = values.reduce((most, value) => Math.max(most, Buffer.byteLength(value ?? '')), 1);
    const maxSize = bytes * (column.isNational ? 2 : 1);
    const textType = column.isNational ? oracledb.DB_TYPE_NVARCHAR : oracledb.DB_TYPE_VARCHAR;
    const bind: Oracledb.BindDefinition = { type: isBinary ? oracledb.DB_TYPE_RAW : textType, maxSize };
    return {
      column,
      values,
      bind,
      rank: longness(maxSize, column),
      isBound: !isEmpty(rows[0]?.[index] ?? null, column),
    };
  });
  fields.sort((a, b) => a.rank - b.rank);
  const bound = fields.filter(({ isBound }) => isBound);
  let place = 0;
  const spelt = fields.map(({ column: { fromText = String, empty }, isBound }) =>
    isBound ? fromText(`:${++place}`) : empty,
  );
  const statement = `INSERT INTO ${table} (${nameList(fields.map(({ column }) => column.name))}) VALUES (${spelt.join(', ')})`;
  const binds = rows.map((_, at) => bound.map(({ values }) => values[at] ?? null));
  const bindDefs = bound.map(({ bind }) => bind);
  return connection.interruptibly((driver) =>
    bound.length > 0 ? driver.executeMany(statement, binds, { bindDefs }) : driver.executeMany(statement, rows.length),
  );
}

export async function feedOracle(
  connection: OracleConnection,
  { table, fields, batches, numbered }: Feed<OracleColumn>,
) {
  const kept = fields.filter(({ skipped }) => !skipped).map(({ column }) => column);
  const ordinal: OracleColumn = {
    name: ORDINAL.slice(1, -1),
    typeName: 'NUMBER',
    type: { kind: 'integer', bits: 64 },
    nullable: false,
  };
  const columns = numbered ? [...kept, ordinal] : kept;
  let count = 0;
  for await (const rows of storedRows(batches, fields)) {
    const groups = new Map<string, TextRow[]>();
    for (const row of rows) {
      const shape = kept.flatMap((column, index) => (isEmpty(row[index] ?? null, column) ? index : [])).join();
      if (!groups.has(shape)) groups.set(shape, []);
      groups.get(shape)?.push([...row, String(++count)]);
    }
    for (const alike of groups.values()) await insertAlike(connection, table, columns, alike);
  }
  return count;
}

/** It is named for its task and its shape, so that a later attempt uses and removes what a killed one left. */
export async function createStage(
  connection: OracleConnection,
  table: TableName,
  layout: Layout<OracleColumn>,
  define: Definer,
) {
  const list = nameList(stagedNames(layout)) + (layout.lastWins ? `, CAST(0 AS NUMBER(19)) AS ${ORDINAL}` : '');
  const select = `SELECT ${list} FROM ${qualified(table)} WHERE 1 = 0`;
  const types = layout.placements.map(({ existing }) => existing?.typeName);
  const stage = qualified({ name: OWN_TABLES + shortHash([connection.context.tag, select, ...types].join()) });
  const create = `CREATE GLOBAL TEMPORARY TABLE ${stage} ON COMMIT DELETE ROWS AS ${select}`;
  await define(create, `DROP TABLE ${stage}`).catch((error) => {
    if (!(error instanceof ServerError && error.code === NAME_IN_USE)) throw error;
  });
  await connection.run(`DELETE FROM ${stage}`);
  return stage;
}

export function stagedStatements(connection: OracleConnection): ServerSession<OracleColumn>['staged'] {
  const run = (sql: string) => connection.run(sql);
  return {
    ...standardStatements(run, (table, alias) => `DELETE FROM ${table} ${alias}`),
    insert: (table, columns, select) =>
      run(`INSERT INTO ${table} (${nameList(columns.map(({ name }) => name))}) ${select}`),
    update(table, stage, columns, key) {
      const names = columns.map(({ name }) => name).filter((name) => !key.includes(name));
      return run(
        `MERGE INTO ${table} t USING ${stage} s ON (${sameKey(key, 's', 't')}) WHEN MATCHED THEN UPDATE SET ${assignments(names, 's')}`,
      );
    },
  };
}
