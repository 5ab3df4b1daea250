// Takes Chinook from SQLite through PostgreSQL, DuckDB and Parquet back to PostgreSQL, and Sakila from one PostgreSQL
// to another. Each stop is compared with the start by its own driver, not by Millrace.
// Usage: npm run build && node scripts/check-corpus.mjs <the folder that holds chinook/ and sakila/>
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import Sqlite from 'better-sqlite3';
import { tsImport } from 'tsx/esm/api';

const { createDatabase, postgresPrograms, queryPostgres, startPostgres } = await tsImport(
  '../tests/support/postgres-server.ts',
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
}

async function checkSakila(serverUrl) {
  const [source, target] = [await createDatabase(serverUrl), await createDatabase(serverUrl)];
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
  copy(source, target);
  await compare('Sakila, PostgreSQL → PostgreSQL', tables, inPostgres(target));
}

const server = await startPostgres({ fsync: 'off' });
try {
  await checkChinook(server.url);
  if (existsSync(join(corpus, 'sakila'))) await checkSakila(server.url);
} finally {
  server.stop();
  rmSync(folder, { recursive: true, force: true });
}
