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
/** A row holds 8,060 bytes, of which each `nvarchar(max)` may take 26, so wider rows are spread over several tables. */
const MOST_TEXT_COLUMNS = 300;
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

/** The table of texts that holds a field. */
const partOf = (index: number): string => TEXTS + (Math.floor(index / MOST_TEXT_COLUMNS) || '');

async function checkCodePages(connection: MssqlConnection, fields: Field<MssqlColumn>[]): Promise<void> {
  for (const [index, { name, typeName, column }] of fields.entries()) {
    if (!column.narrow) continue;
    const stored = `CONVERT(nvarchar(max), ${column.fromText(`f${index}`)}) COLLATE ${BINARY_COLLATION}`;
    const [[row, value = null] = []] = await connection.select(
      `SELECT TOP 1 n, f${index} FROM ${partOf(index)} WHERE ${stored} <> f${index} ORDER BY CONVERT(bigint, n)`,
    );
    const reason = `has a character that the code page of ${typeName} lacks`;
    if (row) throw new MisfitError({ column: name, row: Number(row), value, reason, fix: 'Make the column nvarchar.' });
  }
}

export async function feedMssql(connection: MssqlConnection, { table, fields, batches, numbered }: Feed<MssqlColumn>) {
  const kept = fields.filter(({ skipped }) => !skipped);
  const columns = kept.map(({ column }) => column);
  const parts: { name: string; start: number; names: string[] }[] = [];
  for (let start = 0; start === 0 || start < kept.length; start += MOST_TEXT_COLUMNS) {
    const names = [...kept.slice(start, start + MOST_TEXT_COLUMNS).map((_, at) => `f${start + at}`), 'n'];
    const [name, definitions] = [
      partOf(start),
      names.map((one) => `${one} nvarchar(max) COLLATE DATABASE_DEFAULT NULL`),
    ];
    // A batch is compiled whole, against the temporary tables that exist when it starts.
    await connection.run(`DROP TABLE IF EXISTS ${name}`);
    await connection.run(`CREATE TABLE ${name} (${definitions.join(', ')})`);
    parts.push({ name, start, names });
  }
  const ordinal = (part: string) => `CONVERT(bigint, ${part}.n)`;
  const values = columns.map((column, index) => column.fromText(`f${index}`)).concat(numbered ? ordinal(TEXTS) : []);
  const joins = parts.slice(1).map(({ name }) => ` JOIN ${name} ON ${ordinal(name)} = ${ordinal(TEXTS)}`);
  const select = `SELECT ${values.join(', ')} FROM ${TEXTS}${joins.join('')}`;

  let [sent, written, size] = [0, 0, 0];
  const chunk: TextRow[] = [];
  async function send(): Promise<void> {
    const rows = chunk.splice(0);
    for (const { name, start, names } of parts) {
      const texts = rows.map((row, at) => [...row.slice(start, start + MOST_TEXT_COLUMNS), String(sent + at + 1)]);
      await connection.bulkLoad(name, names, texts);
    }
    await checkCodePages(connection, kept);
    // An index with IGNORE_DUP_KEY drops rows with only a warning.
    written += await insert(connection, table, columns, select, numbered ? `, ${ORDINAL}` : '');
    for (const { name } of parts) await connection.run(`TRUNCATE TABLE ${name}`);
    [sent, size] = [sent + rows.length, 0];
  }
  for await (const rows of storedRows(batches, fields)) {
    for (const row of rows) {
      for (const value of row) size += value?.length ?? 0;
      chunk.push(row);
    }
    if (chunk.length * kept.length >= CHUNK_VALUES || size >= CHUNK_CHARACTERS) await send();
  }
  if (chunk.length > 0) await send();
  return written;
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
    async update(table, stage, columns, key) {
      // A key that matches may still differ in letter case.
      const names = columns
        .filter(({ name, type, isIdentity }) => (!key.includes(name) || type.kind === 'text') && !isIdentity)
        .map(({ name }) => name);
      const matched = `${table} t JOIN ${stage} s ON ${sameKey(key, 's', 't')}`;
      if (names.length > 0) return connection.run(`UPDATE t SET ${assignments(names, 's')} FROM ${matched}`);
      return Number((await connection.select(`SELECT COUNT_BIG(*) FROM ${matched}`))[0]?.[0]);
    },
  };
}
