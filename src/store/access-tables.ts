// Where users, tokens and the audit log are kept: a SQLite file of their own, or the shared store.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { migrate } from './migrations.ts';
import { openSqlite } from './open-sqlite.ts';
import type { SharedDatabase } from './postgres/database.ts';
import { numbered } from './run-queries.ts';
import { statementsOf } from './statements.ts';

/** Runs the SQL that both databases understand, with "?" for each value. */
export interface AccessTables {
  rows<Row>(sql: string, ...values: unknown[]): Promise<Row[]>;
  /** Says whether it changed any row. */
  change(sql: string, ...values: unknown[]): Promise<boolean>;
  /** Ends a subquery whose rows must stay as they are until its statement is done. */
  locking: string;
  close(): void;
}

const MIGRATIONS = [
  `CREATE TABLE users (name TEXT PRIMARY KEY COLLATE NOCASE, role TEXT NOT NULL, password TEXT, subject TEXT UNIQUE);
   CREATE TABLE credentials (
     hash TEXT PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL COLLATE NOCASE, role TEXT,
     created_at INTEGER NOT NULL, expires_at INTEGER);
   CREATE TABLE audit (
     number INTEGER PRIMARY KEY, at INTEGER NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL, target TEXT NOT NULL,
     status INTEGER NOT NULL, address TEXT NOT NULL);`,
  'CREATE TABLE tries (address TEXT, minute INTEGER, count INTEGER NOT NULL, PRIMARY KEY (address, minute))',
];

export function localAccessTables(stateFolder: string): AccessTables {
  const path = join(stateFolder, 'access.db');
  mkdirSync(stateFolder, { recursive: true, mode: 0o770 });
  writeFileSync(path, '', { flag: 'a', mode: 0o600 });
  const database = openSqlite(path, { timeout: 10_000 });
  database.pragma('journal_mode = WAL');
  migrate(database, MIGRATIONS);
  const sql = statementsOf(database);
  return {
    rows: async <Row>(text: string, ...values: unknown[]) => sql<Row>(text).all(...values),
    change: async (text, ...values) => sql(text).run(...values).changes > 0,
    locking: '',
    close: () => void database.close(),
  };
}

export function sharedAccessTables(database: SharedDatabase): AccessTables {
  return {
    rows: (text, ...values) => database.rows(numbered(text), values),
    change: (text, ...values) => database.change(numbered(text), values),
    locking: 'FOR UPDATE',
    close: () => undefined,
  };
}
