// Who may use a server, and what they did. Tokens are kept only as hashes.
import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type Database from 'better-sqlite3';
import { Conflict, NotFound } from '../common/failure.ts';
import { migrate } from './migrations.ts';
import { openSqlite } from './open-sqlite.ts';
import { type Sql, statementsOf } from './statements.ts';

/** Each may do all that those before it may. */
export const ROLES = ['viewer', 'operator', 'editor', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export interface Caller {
  name: string;
  role: Role;
}

export interface User extends Caller {
  signsInWith: 'link' | 'password' | 'oidc';
}

export interface Token extends Caller {
  createdAt: number;
  expiresAt: number | null;
}

export interface AuditEntry {
  at: number;
  who: string;
  action: string;
  target: string;
  /** The HTTP status of the answer. */
  status: number;
  address: string;
}

/** A token has a role of its own. A session, and a link that opens one, belong to a user. */
type Kind = 'token' | 'session' | 'link';

const MIGRATIONS = [
  `CREATE TABLE users (name TEXT PRIMARY KEY COLLATE NOCASE, role TEXT NOT NULL, password TEXT, subject TEXT UNIQUE);
   CREATE TABLE credentials (
     hash TEXT PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL COLLATE NOCASE, role TEXT,
     created_at INTEGER NOT NULL, expires_at INTEGER);
   CREATE TABLE audit (
     number INTEGER PRIMARY KEY, at INTEGER NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL, target TEXT NOT NULL,
     status INTEGER NOT NULL, address TEXT NOT NULL);`,
];
const MOST_AUDIT_ENTRIES = 1_000_000;

const hashOf = (secret: string): string => createHash('sha256').update(secret).digest('hex');

export class AccessStore {
  private readonly database: Database.Database;
  private readonly sql: Sql;

  constructor(stateFolder: string) {
    const path = join(stateFolder, 'access.db');
    mkdirSync(stateFolder, { recursive: true, mode: 0o770 });
    writeFileSync(path, '', { flag: 'a', mode: 0o600 });
    this.database = openSqlite(path, { timeout: 10_000 });
    this.database.pragma('journal_mode = WAL');
    migrate(this.database, MIGRATIONS);
    this.sql = statementsOf(this.database);
  }

  users(): User[] {
    return this.sql<User>(
      `SELECT name, role, CASE WHEN subject NOTNULL THEN 'oidc' WHEN password NOTNULL THEN 'password' ELSE 'link' END AS signsInWith
       FROM users ORDER BY name`,
    ).all();
  }

  passwordOf(name: string): string | undefined {
    return (
      this.sql<{ password: string | null }>('SELECT password FROM users WHERE name = ?').get(name)?.password ??
      undefined
    );
  }

  putUser(name: string, role: Role): void {
    const put = this.sql('INSERT INTO users VALUES (?, ?, NULL, NULL) ON CONFLICT DO UPDATE SET role = excluded.role');
    this.keepingAnAdmin(() => put.run(name, role));
  }

  /** It ends the user's sessions. */
  setPassword(name: string, hash: string): void {
    this.sql('UPDATE users SET password = ? WHERE name = ?').run(hash, name);
    this.signOutEverywhere(name);
  }

  /** Gives the user's name. A provider's account never becomes a user that it did not create. */
  putOidcUser(subject: string, name: string, role: Role): string {
    const known = this.sql<Caller>('UPDATE users SET role = ? WHERE subject = ? RETURNING name').get(role, subject);
    if (known) return known.name;
    if (this.sql('INSERT OR IGNORE INTO users VALUES (?, ?, NULL, ?)').run(name, role, subject).changes > 0)
      return name;
    throw new Conflict(`Another user is called "${name}".`, 'Ask an admin to remove that user.');
  }

  deleteUser(name: string): void {
    this.keepingAnAdmin(() => {
      if (this.sql('DELETE FROM users WHERE name = ?').run(name).changes === 0)
        throw new NotFound(`There is no user "${name}".`);
      this.signOutEverywhere(name);
    });
  }

  tokens(): Token[] {
    return this.sql<Token>(
      "SELECT name, role, created_at AS createdAt, expires_at AS expiresAt FROM credentials WHERE kind = 'token' ORDER BY name",
    ).all();
  }

  /** Gives the secret, which cannot be read again. */
  issue(kind: Kind, name: string, { role, life }: { role?: Role; life?: number }): string {
    const taken = this.sql("SELECT 1 FROM credentials WHERE kind = 'token' AND name = ?");
    if (kind === 'token' && taken.get(name))
      throw new Conflict(`A token is called "${name}" already.`, 'Revoke it, or choose another name.');
    if (kind !== 'token' && !this.sql('SELECT 1 FROM users WHERE name = ?').get(name))
      throw new NotFound(`There is no user "${name}".`);
    const secret = `mr_${randomBytes(32).toString('base64url')}`;
    const now = Date.now();
    this.sql('INSERT INTO credentials VALUES (?, ?, ?, ?, ?, ?)').run(
      hashOf(secret),
      kind,
      name,
      role,
      now,
      life && now + life,
    );
    return secret;
  }

  identify(kind: Kind, secret: string): Caller | undefined {
    const caller = this.sql<Caller>(
      `SELECT name, coalesce(role, (SELECT role FROM users WHERE users.name = credentials.name)) AS role
       FROM credentials WHERE hash = ? AND kind = ? AND (expires_at ISNULL OR expires_at > ?)`,
    ).get(hashOf(secret), kind, Date.now());
    return caller?.role ? caller : undefined;
  }

  revoke(secret: string): void {
    this.sql('DELETE FROM credentials WHERE hash = ?').run(hashOf(secret));
  }

  revokeToken(name: string): void {
    const { changes } = this.sql("DELETE FROM credentials WHERE kind = 'token' AND name = ?").run(name);
    if (changes === 0) throw new NotFound(`There is no token "${name}".`);
  }

  audit(entry: AuditEntry): void {
    this.sql('INSERT INTO audit VALUES (NULL, @at, @who, @action, @target, @status, @address)').run(entry);
  }

  /** Newest first. */
  readAudit(limit: number, before = Number.MAX_SAFE_INTEGER): (AuditEntry & { number: number })[] {
    return this.sql<AuditEntry & { number: number }>(
      'SELECT * FROM audit WHERE number < ? ORDER BY number DESC LIMIT ?',
    ).all(before, limit);
  }

  prune(keptSince: number): void {
    this.sql("DELETE FROM credentials WHERE kind <> 'token' AND expires_at < ?").run(Date.now());
    this.sql(
      `DELETE FROM audit WHERE number IN (SELECT number FROM audit ORDER BY number LIMIT 100000)
         AND (at < ? OR number <= (SELECT max(number) FROM audit) - ${MOST_AUDIT_ENTRIES})`,
    ).run(keptSince);
  }

  close(): void {
    this.database.close();
  }

  private signOutEverywhere(name: string): void {
    this.sql("DELETE FROM credentials WHERE kind <> 'token' AND name = ?").run(name);
  }

  private keepingAnAdmin(change: () => void): void {
    const hasAdmin = (): boolean => this.sql("SELECT 1 FROM users WHERE role = 'admin'").get() !== undefined;
    this.database
      .transaction(() => {
        const had = hasAdmin();
        change();
        if (had && !hasAdmin()) throw new Conflict('That would leave no admin.', 'Make another user an admin first.');
      })
      .immediate();
  }
}
