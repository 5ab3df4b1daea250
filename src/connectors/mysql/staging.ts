// The temporary table that holds a load's rows, and the statements that apply them.

import { quoteName } from '../../language/sql/token.ts';
import type { TableName } from '../database.ts';
import { OWN_TABLES } from '../drafts.ts';
import type { Layout } from '../loading/layout.ts';
import { nameList, qualified, sameKey } from '../loading/sql-text.ts';
import { stagedNames } from '../servers/fields.ts';
import { ORDINAL, type ServerSession } from '../servers/session.ts';
import type { MysqlConnection } from './connection.ts';
import type { MysqlColumn } from './types.ts';

const MOST_INDEXED_CHARACTERS = 700;

export async function createStage(connection: MysqlConnection, table: TableName, layout: Layout<MysqlColumn>) {
  const { placements, key, lastWins } = layout;
  const stage = qualified({ schema: table.schema, name: `${OWN_TABLES}stage` });
  const prefix = Math.floor(MOST_INDEXED_CHARACTERS / key.length);
  const columns = new Map(placements.map(({ name, existing }) => [name, existing]));
  const indexed = key.map((name) => {
    const { family, type } = columns.get(name) as MysqlColumn;
    const isLong = /text|blob/.test(family) || (type.kind === 'text' && (type.length ?? 0) > prefix);
    return isLong ? `${quoteName(name)}(${prefix})` : quoteName(name);
  });
  const ordinal = lastWins ? `${ORDINAL} BIGINT AUTO_INCREMENT PRIMARY KEY,` : '';
  await connection.run(`DROP TEMPORARY TABLE IF EXISTS ${stage}`);
  await connection.run(`
    CREATE TEMPORARY TABLE ${stage} (${ordinal} KEY (${indexed.join(', ')})) ENGINE = InnoDB
    SELECT ${nameList(stagedNames(layout))} FROM ${qualified(table)} LIMIT 0`);
  return stage;
}

export function stagedStatements(connection: MysqlConnection): ServerSession<MysqlColumn>['staged'] {
  const run = async (sql: string) => (await connection.run(sql)).affectedRows;
  return {
    // MySQL cannot open a temporary table twice in one statement.
    async deleteSuperseded(stage, key) {
      const latest = `${stage.slice(0, -1)} latest"`;
      await run(`DROP TEMPORARY TABLE IF EXISTS ${latest}`);
      const repeated = await run(`
        CREATE TEMPORARY TABLE ${latest} SELECT ${nameList(key)}, MAX(${ORDINAL}) AS ${ORDINAL} FROM ${stage}
        GROUP BY ${nameList(key)} HAVING COUNT(*) > 1`);
      if (repeated === 0) return 0;
      return run(
        `DELETE ${stage} FROM ${latest} l JOIN ${stage} ON ${sameKey(key, stage, 'l')} AND ${stage}.${ORDINAL} < l.${ORDINAL}`,
      );
    },
    insert: (table, columns, select) =>
      run(`INSERT INTO ${table} (${nameList(columns.map(({ name }) => name))}) ${select}`),
    update(table, stage, columns, key) {
      // A key that matches may still differ in letter case.
      const assigned = columns.filter(({ name, type }) => !key.includes(name) || type.kind === 'text');
      const assignments = assigned.map(({ name }) => `t.${quoteName(name)} = s.${quoteName(name)}`);
      return run(`UPDATE ${stage} s JOIN ${table} t ON ${sameKey(key, 's', 't')} SET ${assignments.join(', ')}`);
    },
    // An alias of the table to delete from would need a default database.
    delete: (table, stage, key, which) =>
      which === 'staged'
        ? run(`DELETE ${table} FROM ${stage} s JOIN ${table} ON ${sameKey(key, 's', table)}`)
        : run(`DELETE FROM ${table} WHERE NOT EXISTS (SELECT 1 FROM ${stage} s WHERE ${sameKey(key, 's', table)})`),
  };
}
