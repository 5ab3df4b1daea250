// Tells whether the process that holds a run is alive. Each holds an advisory lock, which ends with its session.
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { Client } from 'pg';
import { CLUSTER } from '../store.ts';
import type { SharedDatabase } from './database.ts';

/** A restart of PostgreSQL drops every lock. Those who held one have this long to take it again. */
const TIME_TO_RETURN = "interval '10 seconds'";

/** A condition on the SQL expression `owner`. */
export function isAlive(owner: string): string {
  return `CASE WHEN ${owner} IS NULL THEN false WHEN ${owner} = '${CLUSTER}' THEN true
    WHEN NOT pg_try_advisory_xact_lock_shared(hashtextextended(${owner}, 0)) THEN true
    ELSE now() < pg_postmaster_start_time() + ${TIME_TO_RETURN}
      AND EXISTS (SELECT FROM owners WHERE owners.name = ${owner} AND seen < pg_postmaster_start_time()) END`;
}

export class Presence {
  readonly name = `${hostname()}-${process.pid}-${randomBytes(6).toString('hex')}`;
  private held: Promise<void> | undefined;
  private client: Client | undefined;
  private isClosed = false;

  constructor(private readonly database: SharedDatabase) {}

  /** Gives its name, once it has taken its lock. */
  async holder(): Promise<string> {
    this.held ??= this.database.patiently(() => this.lock()).catch(this.forget);
    await this.held;
    return this.name;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const leave = 'WITH gone AS (DELETE FROM owners WHERE name = $1) SELECT pg_advisory_unlock_all()';
    await this.client?.query(leave, [this.name]).catch(() => undefined);
    await this.client?.end();
  }

  private async lock(): Promise<void> {
    if (this.isClosed) return;
    const client = await this.database.session();
    try {
      await client.query(
        `INSERT INTO owners SELECT $1, now() FROM pg_advisory_lock(hashtextextended($1, 0))
         ON CONFLICT (name) DO UPDATE SET seen = excluded.seen`,
        [this.name],
      );
      if (!this.isClosed) this.client = client.once('end', () => void this.regain());
    } finally {
      if (this.client !== client) await client.end();
    }
  }

  private async regain(): Promise<void> {
    this.held = undefined;
    this.client = undefined;
    while (!this.isClosed && !this.client) {
      await this.holder().catch(() => new Promise((again) => setTimeout(again, 1000).unref()));
    }
  }

  private readonly forget = (error: unknown): never => {
    this.held = undefined;
    throw error;
  };
}
