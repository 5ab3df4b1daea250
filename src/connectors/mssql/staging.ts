// Rows go by bulk load into a temporary table of text, from which the server converts them.
import type { TableName } from '../database.ts';
import type { Layout } from '../loading/layout.ts';
import { assignments, nameList, qualified, sameKey } from '../loading/sql-text.ts';
import { MisfitError, stagedNames, storedRows } from '../servers/fields.ts';
import { type Feed, type Field, ORDINAL, type ServerSession, type TextRow } from '../servers/session.ts';
import { standardStatements } from '../servers/staged.ts';
import type { MssqlConnection } from './connection.ts';
import { BINARY_COLLATION, type MssqlColumn } from './types.ts';

const TEXTS = '#millrace_texts';
const STAGE = '#millrace_stage';
const CHUNK_VALUES = 200_000;
const CHUNK_CHARACTERS = 8 * 1024 * 1024;

/** The setting outlives a failed statement, and only one table can have it at a time. */
async function insert(connection: MssqlConnection, table: string, columns: MssqlColumn[], select: string, more = '') {
  const statement = `INSERT INTO ${table} (${nameList(columns.map(({ name }) => name))}${more}) ${select}`;
  if (table === STAGE || !columns.some(({ isIdentity }) => isIdentity)) return connection.run(statement);
  await connection.run(`SET IDENTITY_INSERT ${table} ON`);
  try {
    return await connection.run(statement);
  } finally {
    await connection.send(`SET IDENTITY_INSERT ${table} OFF`).catch(() => {});
  }
}

async function checkCodePages(connection: MssqlConnection, fields: Field<MssqlColumn>[]): Promise<void> {
  for (const [index, { name, typeName, column }] of fields.entries()) {
    if (!column.narrow) continue;
    const stored = `CONVERT(nvarchar(max), ${column.fromText(`f${index}`)}) COLLATE ${BINARY_COLLATION}`;
    const [[row, value = null] = []] = await connection.select(
      `SELECT TOP 1 n, f${index} FROM ${TEXTS} WHERE ${stored} <> f${index} ORDER BY CONVERT(bigint, n)`,
    );
    const reason = `has a character that the code page of ${typeName} lacks`;
    if (row) throw new MisfitError({ column: name, row: Number(row), value, reason, fix: 'Make the column nvarchar.' });
  }
}

export async function feedMssql(connection: MssqlConnection, { table, fields, batches, numbered }: Feed<MssqlColumn>) {
  const kept = fields.filter(({ skipped }) => !skipped);
  const columns = kept.map(({ column }) => column);
  const names = [...kept.map((_, index) => `f${index}`), 'n'];
  const values = columns
    .map((column, index) => column.fromText(`f${index}`))
    .concat(numbered ? 'CONVERT(bigint, n)' : []);
  const definitions = names.map((name) => `${name} nvarchar(max) COLLATE DATABASE_DEFAULT NULL`);
  // A batch is compiled whole, against the temporary tables that exist when it starts.
  await connection.run(`DROP TABLE IF EXISTS ${TEXTS}`);
  await connection.run(`CREATE TABLE ${TEXTS} (${definitions.join(', ')})`);

  let [count, size] = [0, 0];
  const chunk: TextRow[] = [];
  async function send(): Promise<void> {
    await connection.bulkLoad(TEXTS, names, chunk.splice(0));
    await checkCodePages(connection, kept);
    await insert(
      connection,
      table,
      columns,
      `SELECT ${values.join(', ')} FROM ${TEXTS}`,
      numbered ? `, ${ORDINAL}` : '',
    );
    await connection.run(`TRUNCATE TABLE ${TEXTS}`);
    size = 0;
  }
  for await (const rows of storedRows(batches, fields)) {
    for (const row of rows) {
      for (const value of row) size += value?.length ?? 0;
      chunk.push([...row, String(++count)]);
    }
    if (chunk.length * names.length >= CHUNK_VALUES || size >= CHUNK_CHARACTERS) await send();
  }
  if (chunk.length > 0) await send();
  return count;
}

export async function createStage(connection: MssqlConnection, table: TableName, layout: Layout<MssqlColumn>) {
  const list = nameList(stagedNames(layout)) + (layout.lastWins ? `, CONVERT(bigint, 0) AS ${ORDINAL}` : '');
  await connection.run(`DROP TABLE IF EXISTS ${STAGE}`);
  // The UNION keeps IDENTITY from being copied.
  await connection.run(
    `SELECT TOP 0 ${list} INTO ${STAGE} FROM ${qualified(table)} UNION ALL SELECT TOP 0 ${list} FROM ${qualified(table)}`,
  );
  return STAGE;
}

export function stagedStatements(connection: MssqlConnection): ServerSession<MssqlColumn>['staged'] {
  return {
    ...standardStatements(
      (sql) => connection.run(sql),
      (table, alias) => `DELETE ${alias} FROM ${table} ${alias}`,
    ),
    insert: (table, columns, select) => insert(connection, table, columns, select),
    update(table, stage, columns, key) {
      const names = columns
        .filter(({ name, isIdentity }) => !key.includes(name) && !isIdentity)
        .map(({ name }) => name);
      return connection.run(
        `UPDATE t SET ${assignments(names, 's')} FROM ${table} t JOIN ${stage} s ON ${sameKey(key, 's', 't')}`,
      );
    },
  };
}
