// Tells whether the process that holds a run is alive. Each holds a file lock, which the system drops when it dies.
// A process id could not tell: ids are reused, and mean nothing across containers. Node has no flock; SQLite does.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type Database from 'better-sqlite3';
import { codeOf } from '../common/failure.ts';
import { openSqlite } from './open-sqlite.ts';

export class Owners {
  private own: { name: string; lock: Database.Database } | undefined;

  constructor(private readonly folder: string) {}

  /** This process's name as an owner. */
  get self(): string {
    if (!this.own) {
      const name = `${process.pid}-${Math.random().toString(36).slice(2)}`;
      mkdirSync(this.folder, { recursive: true });
      const lock = openSqlite(join(this.folder, name));
      lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
      this.own = { name, lock };
    }
    return this.own.name;
  }

  isAlive(name: string): boolean {
    if (name === this.own?.name) return true;
    let probe: Database.Database | undefined;
    try {
      probe = openSqlite(join(this.folder, name), { readonly: true, timeout: 0 });
      probe.pragma('schema_version');
    } catch (error) {
      if (codeOf(error) === 'SQLITE_BUSY') return true;
      if (codeOf(error) !== 'SQLITE_CANTOPEN') throw error;
    } finally {
      probe?.close();
    }
    return false;
  }

  forget(name: string): void {
    rmSync(join(this.folder, name), { force: true });
  }

  close(): void {
    this.own?.lock.close();
    if (this.own) this.forget(this.own.name);
  }
}
