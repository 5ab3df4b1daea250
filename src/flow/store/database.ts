import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type Database from 'better-sqlite3';
import { codeOf, Failure } from '../../common/failure.ts';
import { openSqlite } from '../../store/open-sqlite.ts';
import { ID_DIGITS } from '../item.ts';

export const DATABASE_FILE = 'flow.db';
/** Covers the tables and the encoding of segments. */
const FORMAT = 1;

const TABLES = `
  CREATE TABLE flow (prefix TEXT NOT NULL, next_id INTEGER NOT NULL, clocks TEXT);
  CREATE TABLE segments (
    id INTEGER PRIMARY KEY, queue TEXT NOT NULL, marks BLOB NOT NULL, bytes INTEGER NOT NULL,
    not_before INTEGER NOT NULL, counts TEXT
  );
  -- Apart from segments, as SQLite writes a whole row when any part of it changes.
  CREATE TABLE bodies (id INTEGER PRIMARY KEY, files TEXT, body BLOB NOT NULL);
  CREATE TABLE state (
    scope TEXT, key TEXT, concealed_key TEXT, value TEXT NOT NULL, PRIMARY KEY (scope, key)
  ) WITHOUT ROWID;
  CREATE TABLE trails (
    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, processor TEXT NOT NULL, low INTEGER NOT NULL, high INTEGER NOT NULL,
    size INTEGER NOT NULL, names TEXT NOT NULL, events TEXT NOT NULL
  );
  CREATE TABLE requests (id INTEGER PRIMARY KEY AUTOINCREMENT, request TEXT NOT NULL, answer INTEGER);`;

export function openDatabase(folder: string): Database.Database {
  const database = openSqlite(join(folder, DATABASE_FILE));
  const format = (): unknown => database.pragma('user_version', { simple: true });
  const create = database.transaction(() => {
    if (format() !== 0) return;
    database.exec(`${TABLES} PRAGMA user_version = ${FORMAT}`);
    database.prepare('INSERT INTO flow VALUES (?, 1, NULL)').run(randomUUID().slice(0, -ID_DIGITS));
  });
  database.exec(`PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA cache_size = -4000; PRAGMA journal_size_limit = 67108864`);
  if (format() === 0) create.immediate();
  if (format() === FORMAT) return database;
  database.close();
  throw new Failure(`The queues in ${folder} were written by a newer Millrace.`, 'Upgrade Millrace.');
}

/** A lock that the system drops when its process dies, or undefined if another has it. */
export function lockFlow(folder: string): { close(): void } | undefined {
  const lock = openSqlite(join(folder, 'lock'), { timeout: 100 });
  try {
    return lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    lock.close();
    if (codeOf(error) === 'SQLITE_BUSY') return undefined;
    throw error;
  }
}

export function isDiskFull(error: unknown): boolean {
  return /^(ENOSPC|EDQUOT|SQLITE_FULL|SQLITE_IOERR_(WRITE|SHMSIZE))$/.test(codeOf(error) ?? '');
}
