// The cluster's workers, as each last reported itself.
import type { SharedDatabase } from './database.ts';

export class Roster {
  constructor(private readonly database: SharedDatabase) {}

  async report(id: string, details: unknown): Promise<void> {
    await this.database.prepared(
      'INSERT INTO workers VALUES ($1, now(), $2) ON CONFLICT (id) DO UPDATE SET seen = now(), details = $2',
      [id, JSON.stringify(details)],
    );
  }

  /** `silence` is in milliseconds, by the store's clock. */
  async list<Details>(): Promise<(Details & { silence: number })[]> {
    const rows = await this.database.prepared<{ details: string; silence: number }>(
      'SELECT details, (extract(epoch FROM now() - seen) * 1000)::bigint AS silence FROM workers ORDER BY id',
    );
    return rows.map(({ details, silence }) => ({ ...JSON.parse(details), silence }));
  }

  /** Forgets this worker, and those that have been gone for an hour. */
  async forget(id = ''): Promise<void> {
    await this.database.rows("DELETE FROM workers WHERE id = $1 OR seen < now() - interval '1 hour'", [id]);
  }
}
