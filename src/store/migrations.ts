import type Database from 'better-sqlite3';
import { Failure } from '../common/failure.ts';

/** The format's version is the number of these that have run. A released one is never edited. */
export const HISTORY_MIGRATIONS: string[] = [
  `CREATE TABLE definitions (hash TEXT PRIMARY KEY, files TEXT NOT NULL);
   CREATE TABLE runs (
     number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, workflow TEXT NOT NULL, status TEXT NOT NULL,
     trigger TEXT, key TEXT, created_at INTEGER NOT NULL, started_at INTEGER, ended_at INTEGER, error TEXT,
     changed INTEGER NOT NULL, owner TEXT, definition TEXT NOT NULL, facts TEXT NOT NULL);
   CREATE INDEX runs_by_workflow ON runs (workflow);
   CREATE INDEX runs_by_status ON runs (status);
   CREATE INDEX runs_by_workflow_status ON runs (workflow, status);
   CREATE INDEX runs_by_creation ON runs (created_at);
   CREATE INDEX runs_by_change ON runs (changed);
   CREATE INDEX runs_by_definition ON runs (definition);
   CREATE UNIQUE INDEX runs_by_key ON runs (key) WHERE key IS NOT NULL;
   CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
   CREATE TABLE states (run INTEGER NOT NULL, path TEXT NOT NULL, state TEXT NOT NULL, UNIQUE (run, path));
   CREATE TABLE logs (
     number INTEGER PRIMARY KEY, run INTEGER NOT NULL, task TEXT NOT NULL, attempt INTEGER NOT NULL,
     at INTEGER NOT NULL, text TEXT NOT NULL);
   CREATE INDEX logs_by_run ON logs (run);
   CREATE TABLE processes (
     run INTEGER NOT NULL, tag TEXT NOT NULL, pid INTEGER NOT NULL, at INTEGER NOT NULL,
     PRIMARY KEY (run, tag)) WITHOUT ROWID;
   CREATE TABLE requests (
     number INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER NOT NULL, request TEXT NOT NULL, lasting INTEGER NOT NULL);
   CREATE TABLE tickets (
     number INTEGER PRIMARY KEY AUTOINCREMENT, resource TEXT NOT NULL, run TEXT NOT NULL, owner TEXT NOT NULL);
   CREATE TABLE saved (
     workflow TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (workflow, name)) WITHOUT ROWID;`,
];

export function newerFormat(what: string, version: number): Failure {
  return new Failure(`${what} was written by a newer Millrace (format ${version}).`, 'Upgrade Millrace.');
}

export function migrate(database: Database.Database, migrations: string[]): void {
  const version = (): number => Number(database.pragma('user_version', { simple: true }));
  if (version() === migrations.length) return;
  database
    .transaction(() => {
      if (version() > migrations.length) throw newerFormat(database.name, version());
      for (const migration of migrations.slice(version())) database.exec(migration);
      database.pragma(`user_version = ${migrations.length}`);
    })
    .immediate();
}
