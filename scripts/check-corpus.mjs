// Takes Chinook and Sakila between every pair of PostgreSQL, MariaDB, SQLite and DuckDB, and Chinook through Parquet.
// What arrives is compared with the start by a database's own driver, not by Millrace.
// Usage: npm run build && node scripts/check-corpus.mjs <the folder that holds chinook/ and sakila/>
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import Sqlite from 'better-sqlite3';
import { tsImport } from 'tsx/esm/api';

const { createDatabase, postgresPrograms, queryPostgres, startPostgres } = await tsImport(
  '../tests/support/postgres-server.ts',
  import.meta.url,
);

const { createMariadbDatabase, queryMariadb, startMariadb } = await tsImport(
  '../tests/support/mariadb-server.ts',
  import.meta.url,
);

const CHINOOK = 'chinook/Chinook_Sqlite.sqlite';
const given = process.argv[2] ?? '';
const corpus = [resolve(given), resolve(given, 'sync')].find((folder) => existsSync(join(folder, CHINOOK)));
if (!corpus) {
  console.error(`Usage: node scripts/check-corpus.mjs <the folder that holds ${CHINOOK}>`);
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), 'millrace-corpus-'));
const program = join(import.meta.dirname, '../bin/millrace.cjs');
const copy = (...args) => execFileSync(process.execPath, [program, 'copy', ...args], { cwd: folder, stdio: 'pipe' });
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

async function compare(stop, tables, rowsOf) {
  let count = 0;
  for (const [table, expected] of tables) {
    assert.deepEqual(sorted(await rowsOf(table)), sorted(expected), `${stop}: ${table} differs`);
    count += expected.length;
  }
  console.log(`${stop}: ${tables.size} tables and ${count} rows are unchanged.`);
}

/** Every value as text. SQLite holds Chinook's prices as floats, which their type gives two decimals. */
function readChinook(path) {
  const sqlite = new Sqlite(path, { readonly: true });
  const names = sqlite.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all();
  const asText = ({ name, type }) =>
    type === 'NUMERIC(10,2)'
      ? `iif(round("${name}", 2) = "${name}", format('%.2f', "${name}"), "${name}")`
      : `CAST("${name}" AS TEXT)`;
  const rowsOf = (table) =>
    sqlite
      .prepare(`SELECT ${sqlite.pragma(`table_info("${table}")`).map(asText)} FROM "${table}"`)
      .raw()
      .all();
  return new Map(names.map((table) => [table, rowsOf(table)]));
}

const inPostgres = (url) => async (table) => (await queryPostgres(url, `SELECT * FROM "${table}"`)).map(Object.values);

async function inDuckdb(path, stop, tables, relationOf) {
  const instance = await DuckDBInstance.create(path);
  const connection = await instance.connect();
  await compare(stop, tables, async (table) =>
    (await connection.runAndReadAll(`SELECT COLUMNS(*)::VARCHAR FROM ${relationOf(table)}`)).getRows(),
  );
  connection.closeSync();
  instance.closeSync();
}

/**
 * Copies `source`, a PostgreSQL database, to each kind of database and from there to each kind again. From each of
 * those the rows return to empty tables of their first types, so that PostgreSQL spells them as it did at the start.
 */
async function checkPairs(name, source, serverUrl, tables) {
  let files = 0;
  const fresh = {
    PostgreSQL: () => createDatabase(serverUrl),
    MariaDB: () => createMariadbDatabase(mariadb.url),
    SQLite: () => `sqlite:${name}${++files}.db`,
    DuckDB: () => `duckdb:${name}${++files}.duckdb`,
  };
  const home = await createDatabase(serverUrl);
  copy(source, home);
  for (const [first, newFirst] of Object.entries(fresh)) {
    const from = await newFirst();
    copy(source, from);
    for (const [second, newSecond] of Object.entries(fresh)) {
      const to = await newSecond();
      copy(from, to);
      // Without its comment, a table is not widened to suit what comes.
      await queryPostgres(
        home,
        [...tables.keys()].map((table) => `TRUNCATE "${table}"; COMMENT ON TABLE "${table}" IS NULL`).join(';'),
      );
      copy(to, home);
      await compare(`${name}, ${first} → ${second}`, tables, inPostgres(home));
    }
  }
}

/** Its own script runs as a `sql` task, and the tables are then reloaded under their foreign keys. */
async function checkMysqlChinook(serverUrl) {
  copyFileSync(join(corpus, 'chinook/Chinook_MySql.sql'), join(folder, 'chinook.sql'));
  const task = { task: 'load', connections: { db: mariadb.url }, sql: { connection: 'db', file: 'chinook.sql' } };
  writeFileSync(join(folder, 'load.yaml'), JSON.stringify(task));
  execFileSync(process.execPath, [program, 'run', 'load.yaml'], { cwd: folder, stdio: 'pipe' });
  const source = `${mariadb.url}Chinook`;
  const inMariadb = (table) => queryMariadb(source, `SELECT * FROM "${table}"`);
  const tables = new Map();
  for (const [table] of await queryMariadb(source, 'SHOW TABLES')) tables.set(table, await inMariadb(table));
  const target = await createDatabase(serverUrl);
  copy(source, target);
  await compare('Chinook from its MySQL script, MariaDB → PostgreSQL', tables, inPostgres(target));
  copy(target, source);
  await compare('→ its own tables in MariaDB', tables, inMariadb);
}

async function checkChinook(serverUrl) {
  const tables = readChinook(join(corpus, CHINOOK));
  const [first, last] = [await createDatabase(serverUrl), await createDatabase(serverUrl)];
  copy(`sqlite:${join(corpus, CHINOOK)}`, first);
  await compare('Chinook, SQLite → PostgreSQL', tables, inPostgres(first));
  copy(first, 'duckdb:chinook.duckdb');
  await inDuckdb(join(folder, 'chinook.duckdb'), '→ DuckDB', tables, (table) => `"${table}"`);
  copy('duckdb:chinook.duckdb', 'file:parquet/', '--format', 'parquet');
  await inDuckdb(':memory:', '→ Parquet', tables, (table) => `'${join(folder, 'parquet', table)}.parquet'`);
  copy('file:parquet/', last);
  await compare('→ PostgreSQL', tables, inPostgres(last));

  const keys =
    "SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace AND contype = 'p' ORDER BY 1";
  const kept = await queryPostgres(last, keys);
  assert.deepEqual(kept, await queryPostgres(first, keys));
  assert.equal(kept.length, tables.size);
  console.log('Every primary key arrived.');
  await checkPairs('Chinook', first, serverUrl, tables);
}

async function checkSakila(serverUrl) {
  const source = await createDatabase(serverUrl);
  await queryPostgres(source, 'CREATE ROLE postgres');
  for (const script of ['postgres-sakila-schema.sql', 'postgres-sakila-insert-data-using-copy.sql']) {
    execFileSync(join(postgresPrograms(), 'psql'), ['-Xq', '-f', join(corpus, 'sakila', script), source], {
      stdio: 'pipe',
    });
  }
  const tables = new Map();
  for (const { tablename } of await queryPostgres(
    source,
    "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
  )) {
    tables.set(tablename, await inPostgres(source)(tablename));
  }
  assert.ok(tables.get('film')?.length > 0, 'Sakila did not load');
  await checkPairs('Sakila', source, serverUrl, tables);
}

const server = await startPostgres({ fsync: 'off' });
const mariadb = await startMariadb();
try {
  await checkChinook(server.url);
  await checkMysqlChinook(server.url);
  if (existsSync(join(corpus, 'sakila'))) await checkSakila(server.url);
} finally {
  server.stop();
  await mariadb.stop();
  rmSync(folder, { recursive: true, force: true });
}
