import type Database from 'better-sqlite3';
import { fromJson, toJson, type Vault } from './codec.ts';

/** Processors' state. Changes are seen at once, and written with the next commit. */
export class StateTable {
  /** By scope and key. Undefined is a deletion. */
  private readonly changes = new Map<string, Map<string, string | undefined>>();
  private readonly one: Database.Statement<[string, string], string>;

  constructor(
    private readonly database: Database.Database,
    private readonly vault: Vault | undefined,
  ) {
    this.one = database
      .prepare<[string, string], string>('SELECT value FROM state WHERE scope = ? AND key = ?')
      .pluck();
  }

  get hasChanges(): boolean {
    return this.changes.size > 0;
  }

  get(scope: string, key: string): unknown {
    const changed = this.changes.get(scope);
    const json = changed?.has(key) ? changed.get(key) : this.one.get(scope, key);
    return json === undefined ? undefined : fromJson(json, this.vault);
  }

  set(scope: string, key: string, value: unknown): void {
    const changed = this.changes.get(scope) ?? new Map();
    this.changes.set(scope, changed.set(key, value === undefined ? undefined : toJson(value, this.vault)));
  }

  entries(scope: string): Map<string, unknown> {
    const stored = this.database.prepare<[string], [string, string]>('SELECT key, value FROM state WHERE scope = ?');
    const entries = new Map<string, unknown>();
    for (const [key, json] of [...stored.raw().all(scope), ...(this.changes.get(scope) ?? [])]) {
      if (json === undefined) entries.delete(key);
      else entries.set(key, fromJson(json, this.vault));
    }
    return entries;
  }

  write(): void {
    if (!this.hasChanges) return;
    const put = this.database.prepare('INSERT OR REPLACE INTO state VALUES (?, ?, ?)');
    const remove = this.database.prepare('DELETE FROM state WHERE scope = ? AND key = ?');
    for (const [scope, changed] of this.changes) {
      for (const [key, json] of changed) json === undefined ? remove.run(scope, key) : put.run(scope, key, json);
    }
  }

  written(): void {
    this.changes.clear();
  }
}
