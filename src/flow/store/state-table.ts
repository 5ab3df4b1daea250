import { createHash } from 'node:crypto';
import type Database from 'better-sqlite3';
import { fromJson, toJson, type Vault } from './codec.ts';

/** A key that holds a secret is found by this, so that it is still found when the secret has been changed. */
const digestOf = (scope: string, key: string): Buffer => createHash('sha256').update(`${scope}\n${key}`).digest();

type StoredKey = string | Buffer;

/** Processors' state. Changes are seen at once, and written with the next commit. */
export class StateTable {
  /** By scope and key. Undefined is a deletion. */
  private readonly changes = new Map<string, Map<string, string | undefined>>();
  private readonly one: Database.Statement<[string, StoredKey], string>;
  private hasDigests: boolean;

  constructor(
    private readonly database: Database.Database,
    private readonly vault: Vault | undefined,
  ) {
    this.one = database
      .prepare<[string, StoredKey], string>('SELECT value FROM state WHERE scope = ? AND key = ?')
      .pluck();
    this.hasDigests = database.prepare('SELECT 1 FROM state WHERE concealed_key IS NOT NULL').get() !== undefined;
  }

  get hasChanges(): boolean {
    return this.changes.size > 0;
  }

  get(scope: string, key: string): unknown {
    const changed = this.changes.get(scope);
    const json = changed?.has(key) ? changed.get(key) : this.stored(scope, key);
    return json === undefined ? undefined : fromJson(json, this.vault);
  }

  set(scope: string, key: string, value: unknown): void {
    const changed = this.changes.get(scope) ?? new Map();
    this.changes.set(scope, changed.set(key, value === undefined ? undefined : toJson(value, this.vault)));
  }

  entries(scope: string): Map<string, unknown> {
    const rows = this.database.prepare<[string], [string, string | null, string]>(
      'SELECT key, concealed_key, value FROM state WHERE scope = ?',
    );
    const stored = rows
      .raw()
      .all(scope)
      .map(([key, concealed, json]) => [concealed ? fromJson<string>(concealed, this.vault) : key, json] as const);
    const entries = new Map<string, unknown>();
    for (const [key, json] of [...stored, ...(this.changes.get(scope) ?? [])]) {
      if (json === undefined) entries.delete(key);
      else entries.set(key, fromJson(json, this.vault));
    }
    return entries;
  }

  write(): void {
    if (!this.hasChanges) return;
    const put = this.database.prepare('INSERT OR REPLACE INTO state VALUES (?, ?, ?, ?)');
    const remove = this.database.prepare('DELETE FROM state WHERE scope = ? AND key = ?');
    for (const [scope, changed] of this.changes) {
      for (const [key, json] of changed) {
        const isSecret = this.vault?.conceal({ type: 'string', text: key }).secrets !== undefined;
        this.hasDigests ||= isSecret;
        if (this.hasDigests) remove.run(scope, digestOf(scope, key));
        if (json === undefined || isSecret) remove.run(scope, key);
        if (json === undefined) continue;
        if (isSecret) put.run(scope, digestOf(scope, key), toJson(key, this.vault), json);
        else put.run(scope, key, null, json);
      }
    }
  }

  written(): void {
    this.changes.clear();
  }

  private stored(scope: string, key: string): string | undefined {
    return this.one.get(scope, key) ?? (this.hasDigests ? this.one.get(scope, digestOf(scope, key)) : undefined);
  }
}
