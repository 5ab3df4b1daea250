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

/** The rows have the same LOBs empty. Those are spelt in the statement, since a bound one would be NULL. */
function insertAlike(connection: OracleConnection, head: string, columns: OracleColumn[], rows: TextRow[]) {
  const { oracledb } = connection;
  const bound = [...columns.entries()].filter(([index, column]) => !isEmpty(rows[0]?.[index] ?? null, column));
  const places = new Map(bound.map(([index], place) => [index, `:${place + 1}`]));
  const values = columns.map(({ fromText, empty }, index) => {
    const bind = places.get(index);
    return bind === undefined ? empty : (fromText?.(bind) ?? bind);
  });
  const binds = rows.map((row) =>
    bound.map(([index, { type }]) => {
      const text = row[index] ?? null;
      return text !== null && type.kind === 'binary' ? Buffer.from(text.slice(2), 'hex') : text;
    }),
  );
  const bindDefs = bound.map(
    ([, { type, isNational }], place): Oracledb.BindDefinition => ({
      type:
        type.kind === 'binary'
          ? oracledb.DB_TYPE_RAW
          : isNational
            ? oracledb.DB_TYPE_NVARCHAR
            : oracledb.DB_TYPE_VARCHAR,
      maxSize: binds.reduce(
        (most, row) => Math.max(most, Buffer.byteLength(row[place] ?? '') * (isNational ? 2 : 1)),
        1,
      ),
    }),
  );
  const statement = `${head} VALUES (${values.join(', ')})`;
  return connection.interruptibly((driver) =>
    bound.length > 0 ? driver.executeMany(statement, binds, { bindDefs }) : driver.executeMany(statement, rows.length),
  );
}

export async function feedOracle(
  connection: OracleConnection,
  { table, fields, batches, numbered }: Feed<OracleColumn>,
) {
  const kept = fields.filter(({ skipped }) => !skipped).map(({ column }) => column);
  const head = `INSERT INTO ${table} (${nameList(kept.map(({ name }) => name))}${numbered ? `, ${ORDINAL}` : ''})`;
  const ordinal: OracleColumn = {
    name: ORDINAL,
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
    for (const alike of groups.values()) await insertAlike(connection, head, columns, alike);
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
