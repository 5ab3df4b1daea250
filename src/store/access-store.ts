// Who may use a server, and what they did. Tokens are kept only as hashes.
import { createHash, randomBytes } from 'node:crypto';
import { Conflict, NotFound } from '../common/failure.ts';
import type { AccessTables } from './access-tables.ts';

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

const NAMED = 'lower(name) = lower(?)';
const MOST_AUDIT_ENTRIES = 1_000_000;

const hashOf = (secret: string): string => createHash('sha256').update(secret).digest('hex');
const minuteNow = (): number => Math.floor(Date.now() / 60_000);
const noSuchUser = (name: string): NotFound => new NotFound(`There is no user "${name}".`);

export class AccessStore {
  constructor(private readonly tables: AccessTables) {}

  users(): Promise<User[]> {
    return this.tables.rows(
      `SELECT name, role, CASE WHEN subject NOTNULL THEN 'oidc' WHEN password NOTNULL THEN 'password' ELSE 'link' END AS "signsInWith"
       FROM users ORDER BY lower(name)`,
    );
  }

  async passwordOf(name: string): Promise<string | undefined> {
    return (await this.user(name))?.password ?? undefined;
  }

  async putUser(name: string, role: Role): Promise<void> {
    if (await this.tables.change('INSERT INTO users VALUES (?, ?, NULL, NULL) ON CONFLICT DO NOTHING', name, role))
      return;
    const put = `UPDATE users SET role = ? WHERE ${NAMED} AND (? = 'admin' OR ${this.leavesAnAdmin})`;
    if (!(await this.tables.change(put, role, name, role))) await this.refuseChange(name);
  }

  /** It ends the user's sessions. */
  async setPassword(name: string, hash: string): Promise<void> {
    await this.tables.change(`UPDATE users SET password = ? WHERE ${NAMED}`, hash, name);
    await this.signOutEverywhere(name);
  }

  /** Gives the user's name. A provider's account never becomes a user that it did not create. */
  async putOidcUser(subject: string, name: string, role: Role): Promise<string> {
    await this.tables.change('INSERT INTO users VALUES (?, ?, NULL, ?) ON CONFLICT DO NOTHING', name, role, subject);
    const [known] = await this.tables.rows<Caller>(
      'UPDATE users SET role = ? WHERE subject = ? RETURNING name',
      role,
      subject,
    );
    if (known) return known.name;
    throw new Conflict(`Another user is called "${name}".`, 'Ask an admin to remove that user.');
  }

  async deleteUser(name: string): Promise<void> {
    if (!(await this.tables.change(`DELETE FROM users WHERE ${NAMED} AND ${this.leavesAnAdmin}`, name)))
      await this.refuseChange(name);
    await this.signOutEverywhere(name);
  }

  tokens(): Promise<Token[]> {
    return this.tables.rows(
      `SELECT name, role, created_at AS "createdAt", expires_at AS "expiresAt" FROM credentials WHERE kind = 'token' ORDER BY lower(name)`,
    );
  }

  /** Gives the secret, which cannot be read again. */
  async issue(kind: Kind, name: string, { role, life }: { role?: Role; life?: number }): Promise<string> {
    const secret = `mr_${randomBytes(32).toString('base64url')}`;
    const now = Date.now();
    const needs =
      kind === 'token'
        ? `NOT EXISTS (SELECT 1 FROM credentials WHERE kind = 'token' AND ${NAMED})`
        : `EXISTS (SELECT 1 FROM users WHERE ${NAMED})`;
    const insert = `INSERT INTO credentials SELECT ?, ?, ?, ?, ?, ? WHERE ${needs} ON CONFLICT DO NOTHING`;
    if (await this.tables.change(insert, hashOf(secret), kind, name, role, now, life && now + life, name))
      return secret;
    throw kind === 'token'
      ? new Conflict(`A token is called "${name}" already.`, 'Revoke it, or choose another name.')
      : noSuchUser(name);
  }

  async identify(kind: Kind, secret: string): Promise<Caller | undefined> {
    const [caller] = await this.tables.rows<Caller>(
      `SELECT name, coalesce(role, (SELECT role FROM users WHERE lower(users.name) = lower(credentials.name))) AS role
       FROM credentials WHERE hash = ? AND kind = ? AND (expires_at ISNULL OR expires_at > ?)`,
      ...[hashOf(secret), kind, Date.now()],
    );
    return caller?.role ? caller : undefined;
  }

  /** Says whether it was this call that revoked it. */
  revoke(secret: string): Promise<boolean> {
    return this.tables.change('DELETE FROM credentials WHERE hash = ?', hashOf(secret));
  }

  async revokeToken(name: string): Promise<void> {
    if (!(await this.tables.change(`DELETE FROM credentials WHERE kind = 'token' AND ${NAMED}`, name)))
      throw new NotFound(`There is no token "${name}".`);
  }

  /** Counts a try at a password, unless the address has had `most` this minute. Gives a function that takes it back. */
  async countTry(address: string, most: number): Promise<(() => Promise<unknown>) | undefined> {
    const key = [address, minuteNow()];
    const count = `INSERT INTO tries VALUES (?, ?, 1) ON CONFLICT (address, minute) DO UPDATE SET count = tries.count + 1 WHERE tries.count < ?`;
    if (!(await this.tables.change(count, ...key, most))) return undefined;
    return () => this.tables.change('UPDATE tries SET count = count - 1 WHERE address = ? AND minute = ?', ...key);
  }

  async audit({ at, who, action, target, status, address }: AuditEntry): Promise<void> {
    const insert = 'INSERT INTO audit (at, who, action, target, status, address) VALUES (?, ?, ?, ?, ?, ?)';
    await this.tables.change(insert, at, who, action, target, status, address);
  }

  /** Newest first. */
  readAudit(limit: number, before = Number.MAX_SAFE_INTEGER): Promise<(AuditEntry & { number: number })[]> {
    return this.tables.rows('SELECT * FROM audit WHERE number < ? ORDER BY number DESC LIMIT ?', before, limit);
  }

  async prune(keptSince: number): Promise<void> {
    await this.tables.change("DELETE FROM credentials WHERE kind <> 'token' AND expires_at < ?", Date.now());
    await this.tables.change('DELETE FROM tries WHERE minute < ?', minuteNow() - 1);
    await this.tables.change(
      `DELETE FROM audit WHERE number IN (SELECT number FROM audit ORDER BY number LIMIT 100000)
         AND (at < ? OR number <= (SELECT max(number) FROM audit) - ${MOST_AUDIT_ENTRIES})`,
      keptSince,
    );
  }

  close(): void {
    this.tables.close();
  }

  private async user(name: string): Promise<{ password: string | null } | undefined> {
    return (await this.tables.rows<{ password: string | null }>(`SELECT password FROM users WHERE ${NAMED}`, name))[0];
  }

  private async signOutEverywhere(name: string): Promise<void> {
    await this.tables.change(`DELETE FROM credentials WHERE kind <> 'token' AND ${NAMED}`, name);
  }

  private get leavesAnAdmin(): string {
    const others = "SELECT 1 FROM users other WHERE other.role = 'admin' AND other.name <> users.name";
    return `(role <> 'admin' OR EXISTS (${others} ${this.tables.locking}))`;
  }

  private async refuseChange(name: string): Promise<never> {
    if (!(await this.user(name))) throw noSuchUser(name);
    throw new Conflict('That would leave no admin.', 'Make another user an admin first.');
  }
}
