// Each kind of place that holds tables, with a way to look into it that does not go through Millrace.
import { randomBytes } from 'node:crypto';
import { DuckDBInstance } from '@duckdb/node-api';
import Sqlite from 'better-sqlite3';
import { onTestFinished } from 'vitest';
import { withDatabase } from '../../src/connectors/connect.ts';
import { decodeRows } from '../../src/connectors/formats/wire.ts';
import { describeType } from '../../src/connectors/types.ts';
import { runQuery } from '../../src/replicate/query.ts';
import { replicateTask } from '../../src/tasks/replicate.ts';
import { sqlTask } from '../../src/tasks/sql.ts';
import { hasMariadb, mariadbDatabase } from './mariadb.ts';
import { hasPostgres, postgresDatabase } from './postgres.ts';
import { project } from './project.ts';

export const DATABASES = [...(hasPostgres ? ['postgres'] : []), ...(hasMariadb ? ['mariadb'] : []), 'sqlite', 'duckdb'];
const SERVERS = {
  postgres: postgresDatabase,
  mariadb: mariadbDatabase,
  mssql: borrowed('mssql'),
  oracle: borrowed('oracle'),
};
/** Servers that the tests cannot start, and use if the environment names an administrator's URL. */
export const BORROWED = ['mssql', 'oracle'].filter((kind) => process.env[`MILLRACE_TEST_${kind.toUpperCase()}`]);
export const FORMATS = ['csv', 'tsv', 'json', 'jsonl', 'parquet', 'xlsx'];

/** Makes a database of SQL Server's, or a user of Oracle's, for one test. */
function borrowed(kind) {
  return async () => {
    const server = { url: process.env[`MILLRACE_TEST_${kind.toUpperCase()}`] };
    const [name, password] = [`T${randomBytes(6).toString('hex').toUpperCase()}`, `P${randomBytes(9).toString('hex')}`];
    const isOracle = kind === 'oracle';
    const grant = `GRANT CREATE SESSION, CREATE TABLE, UNLIMITED TABLESPACE TO ${name}`;
    await runSql(
      server,
      isOracle ? `CREATE USER ${name} IDENTIFIED BY ${password}; ${grant}` : `CREATE DATABASE ${name}`,
    );
    onTestFinished(() => runSql(server, isOracle ? `DROP USER ${name} CASCADE` : `DROP DATABASE ${name}`));
    return {
      url: Object.assign(new URL(server.url), isOracle ? { username: name, password } : { pathname: name }).href,
    };
  };
}

async function queryDuckdb(path, sql) {
  const instance = await DuckDBInstance.create(path);
  const connection = await instance.connect();
  try {
    await connection.run("SET TimeZone = 'UTC'");
    return (await connection.runAndReadAll(sql)).getRowsJson();
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

function querySqlite(path, sql) {
  const sqlite = new Sqlite(path);
  try {
    if (/^\s*SELECT/i.test(sql)) return sqlite.prepare(sql).raw().safeIntegers().all();
    sqlite.exec(sql);
    return [];
  } finally {
    sqlite.close();
  }
}

const asText = (rows) => rows.map((row) => Object.values(row).map((value) => (value === null ? null : String(value))));

/** A new, empty store. `rows` runs SQL in a database and gives arrays of text. */
export async function store(kind, setupSql = '') {
  const folder = project();
  if (FORMATS.includes(kind)) return { ...folder, url: `file:${folder.root}`, options: { format: kind } };
  const file = folder.path(`store.${kind}`);
  const { url, query } =
    kind in SERVERS
      ? await SERVERS[kind]()
      : { url: `${kind}:${file}`, query: (sql) => (kind === 'sqlite' ? querySqlite : queryDuckdb)(file, sql) };
  if (setupSql) await query(setupSql);
  return { ...folder, url, file, options: {}, rows: async (sql) => asText(await query(sql)) };
}

/** A folder with these files, as a store. */
export function files(contents) {
  const folder = project(contents);
  return { ...folder, url: `file:${folder.root}`, options: {} };
}

export function contextFor(connections, overrides = {}) {
  const never = new AbortController().signal;
  return {
    root: '/',
    signal: never,
    kill: never,
    tag: 'test',
    followsCrash: false,
    log() {},
    progress() {},
    connection: (name) => ({ name, url: connections[name].url, options: connections[name].options ?? {} }),
    ...overrides,
  };
}

/** Runs a replicate task. `body` is its YAML body without `from` and `to`, or just its query. */
export function replicate(from, to, body, overrides = {}) {
  const options = replicateTask.options.parse({
    from: 'from',
    to: 'to',
    ...(typeof body === 'string' ? { query: body } : body),
  });
  return replicateTask.run(options, contextFor({ from, to }, overrides));
}

export function runSql(database, query, overrides = {}) {
  return sqlTask.run(sqlTask.options.parse({ connection: 'database', query }), contextFor({ database }, overrides));
}

/** The message that the work fails with. */
export function failureOf(work) {
  return work.then(
    () => 'It did not fail.',
    (error) => error.message,
  );
}

/** What a SELECT gives on any store, as its column names and then its rows, all as text. */
export async function select(source, sql, overrides = {}) {
  const context = contextFor({ source }, overrides);
  const result = [];
  const receive = ({ names, rows }) => {
    if (result.length === 0) result.push(names);
    result.push(...rows.map((row) => row.map((cell) => cell?.text ?? null)));
  };
  await runQuery(context.connection('source'), sql, receive, context);
  return result;
}

/** A table as it is read, with no database in between. */
export function tableOf(source, name = undefined, since = undefined, overrides = {}) {
  const context = contextFor({ source }, overrides);
  return withDatabase(context.connection('source'), 'read', context, async (database) => {
    const table = (await database.listTables()).find((entry) => name === undefined || entry.name === name);
    const { columns, read } = await database.rowsOf(table, since);
    const rows = [];
    for await (const batch of read()) rows.push(...decodeRows(batch));
    return {
      names: columns.map((column) => column.name),
      types: columns.map(({ type }) => describeType(type).replace('64-bit ', '')),
      rows,
    };
  });
}
