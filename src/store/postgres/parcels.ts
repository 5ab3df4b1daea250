// What became of each piece of a hold's work, and whatever else is kept out of Temporal's history.
import type { SharedDatabase } from './database.ts';
import { columnsOf } from './writes.ts';

export interface ParcelKey {
  hold: string;
  key: string;
}

/** All that a parcel holds is JSON text. Once it has a `result`, it is closed. */
export interface StoredParcel {
  /** The worker that began it. */
  worker: string | null;
  note: string | null;
  result: string | null;
}

/** With no such hold, nothing is inserted. */
const NEW =
  'INSERT INTO parcels (hold, key, worker, note, result) SELECT hold, $2, $3, $4, $5 FROM holds WHERE hold = $1';
const COLUMNS = 'worker, note, result';

export class Parcels {
  constructor(private readonly database: SharedDatabase) {}

  /** Gives the work to this worker, unless it has been begun or closed. */
  begin(at: ParcelKey, worker: string): Promise<StoredParcel | undefined> {
    const set = 'worker = CASE WHEN parcels.result IS NULL THEN coalesce(parcels.worker, $3) ELSE parcels.worker END';
    return this.put(at, { worker }, set);
  }

  /** What the work was given, or has kept for a later attempt. */
  keep(at: ParcelKey, note: string): Promise<StoredParcel | undefined> {
    return this.put(at, { note }, 'note = CASE WHEN parcels.result IS NULL THEN $4 ELSE parcels.note END');
  }

  /** The first result stands. */
  close(at: ParcelKey, result: string): Promise<StoredParcel | undefined> {
    return this.put(at, { result }, 'result = coalesce(parcels.result, $5)');
  }

  /** Their holds are locked first, as by the commit that deletes them. */
  async closeMany(results: (ParcelKey & { result: string })[]): Promise<void> {
    await this.database.prepared(
      `INSERT INTO parcels (hold, key, result) SELECT hold, key, result FROM unnest($1::text[], $2::text[], $3::text[]) each (hold, key, result)
       JOIN holds USING (hold) FOR KEY SHARE OF holds ON CONFLICT (hold, key) DO UPDATE SET result = coalesce(parcels.result, excluded.result)`,
      columnsOf(results, 'hold', 'key', 'result'),
    );
  }

  /** Closes it, unless a worker has it and was seen within this time. A restart of the store gives each that time anew. */
  async closeIfSilent(at: ParcelKey, result: string, milliseconds: number): Promise<StoredParcel | undefined> {
    await this.database.prepared(
      `INSERT INTO parcels (hold, key, result) SELECT hold, $2, $3 FROM holds WHERE hold = $1
       ON CONFLICT (hold, key) DO UPDATE SET result = $3 WHERE parcels.result IS NULL AND NOT EXISTS (SELECT FROM workers
         WHERE id = parcels.worker AND greatest(seen, pg_postmaster_start_time()) > now() - $4 * interval '1 millisecond')`,
      [at.hold, at.key, result, milliseconds],
    );
    return this.read(at);
  }

  /** Closes all of a hold's work, drops its places in pools and the requests it has taken in, and gives how many parcels it has. */
  async closeAll(hold: string, result: string): Promise<number> {
    const [row] = await this.database.prepared<{ count: number }>(
      `WITH closed AS (UPDATE parcels SET result = $2 WHERE hold = $1 AND result IS NULL),
       returned AS (DELETE FROM tickets USING holds WHERE hold = $1 AND tickets.run = holds.run AND task <> ''),
       answered AS (DELETE FROM requests USING holds JOIN runs ON id = run WHERE hold = $1 AND requests.run = runs.number AND taken)
       SELECT count(*) FROM parcels WHERE hold = $1`,
      [hold, result],
    );
    return row?.count ?? 0;
  }

  /** Of the parcels that are not records of work, keeps only this one. */
  async dropOlder({ hold, key }: ParcelKey): Promise<void> {
    await this.database.rows("DELETE FROM parcels WHERE hold = $1 AND key LIKE '% %' AND key <> $2", [hold, key]);
  }

  async read({ hold, key }: ParcelKey): Promise<StoredParcel | undefined> {
    const select = `SELECT ${COLUMNS} FROM parcels WHERE hold = $1 AND key = $2`;
    return (await this.database.prepared<StoredParcel>(select, [hold, key]))[0];
  }

  async cancel(hold: string, cancelled: { key: string; kill: boolean }[]): Promise<void> {
    await this.database.prepared(
      `INSERT INTO parcels (hold, key, kill) SELECT hold, key, bool_or(kill) FROM holds, unnest($2::text[], $3::bool[]) each (key, kill)
       WHERE hold = $1 GROUP BY hold, key ON CONFLICT (hold, key) DO UPDATE SET kill = parcels.kill IS TRUE OR excluded.kill`,
      [hold, ...columnsOf(cancelled, 'key', 'kill')],
    );
  }

  /** Those whose keys end in a slash and one of these. */
  about(hold: string, subjects: string[]): Promise<(StoredParcel & { subject: string })[]> {
    return this.database.rows(
      `SELECT subject, ${COLUMNS} FROM parcels JOIN unnest($2::text[]) subject ON subject = split_part(key, '/', 2) WHERE hold = $1`,
      [hold, subjects],
    );
  }

  async begun(hold: string, keys: string[]): Promise<string[]> {
    const select = 'SELECT key FROM parcels WHERE hold = $1 AND key = ANY ($2) AND worker IS NOT NULL';
    return (await this.database.rows<{ key: string }>(select, [hold, keys])).map(({ key }) => key);
  }

  /** Those that are still open. `kill` is null unless one has been cancelled. */
  stillOpen(keys: ParcelKey[]): Promise<(ParcelKey & { kill: boolean | null })[]> {
    return this.database.prepared(
      'SELECT hold, key, kill FROM parcels JOIN unnest($1::text[], $2::text[]) asked (hold, key) USING (hold, key) WHERE result IS NULL',
      columnsOf(keys, 'hold', 'key'),
    );
  }

  private async put(at: ParcelKey, fields: Partial<StoredParcel>, set: string): Promise<StoredParcel | undefined> {
    const [row] = await this.database.prepared<StoredParcel>(
      `${NEW} ON CONFLICT (hold, key) DO UPDATE SET ${set} RETURNING ${COLUMNS}`,
      [at.hold, at.key, fields.worker, fields.note, fields.result],
    );
    return row;
  }
}
