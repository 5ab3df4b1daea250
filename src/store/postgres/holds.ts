// What a run needs while it is on the cluster: its hold, its turns, and its states as they change.
import { CLUSTER } from '../store.ts';
import { commitHeld, type HeldCommit } from './commit.ts';
import type { SharedDatabase } from './database.ts';
import { RUN } from './history.ts';
import { isAlive } from './presence.ts';
import { columnsOf } from './writes.ts';

/** The run `$1`, if the process `$3` holds it. Its lock decides between handing it over and taking it back. */
const OWN_RUN = 'SELECT id FROM runs WHERE id = $1 AND owner = $3 FOR NO KEY UPDATE';
const OWN_TICKETS = 'DELETE FROM tickets USING own WHERE run = own.id AND owner = $3';

interface HoldKey {
  run: string;
  hold: string;
}

interface Line {
  resource: string;
  size: number;
}

export interface Ticket {
  run: string;
  /** Absent if a process holds the run, and not the cluster. */
  hold: string | null;
  task: string;
  granted: boolean;
}

export class Holds {
  constructor(private readonly database: SharedDatabase) {}

  /**
   * Lets a worker take a run that `from` holds, and gives that a ticket for its `turn`. Gives nothing if `from` no
   * longer holds it. A run's last commit ends its hold, and takes its parcels and tickets with it.
   */
  async offer(
    { run, hold }: HoldKey,
    start: unknown,
    from: string,
    turn?: string,
  ): Promise<{ ticket: number } | undefined> {
    const ticket = await this.database.once(
      `own AS (${OWN_RUN}), returned AS (${OWN_TICKETS}),
       earlier AS (DELETE FROM holds USING own WHERE run = id RETURNING 1),
       held AS (INSERT INTO holds SELECT id, $2, $4 FROM own, (SELECT count(*) FROM earlier) first),
       ticket AS (INSERT INTO tickets SELECT $5, id, $3 FROM own, pg_advisory_xact_lock(hashtext(current_schema), hashtext($5))
         WHERE $5 IS NOT NULL RETURNING number)`,
      'SELECT coalesce((SELECT number FROM ticket), (SELECT count(*) - 1 FROM own))',
      [run, hold, from, JSON.stringify(start), turn],
    );
    return ticket < 0 ? undefined : { ticket };
  }

  /** Undoes an offer. Says whether that was in time. */
  async withdraw({ run, hold }: HoldKey, from: string): Promise<boolean> {
    const clauses = `own AS (${OWN_RUN}), returned AS (${OWN_TICKETS}), dropped AS (DELETE FROM holds USING own WHERE hold = $2)`;
    return (await this.database.once(clauses, 'SELECT count(*) FROM own', [run, hold, from])) > 0;
  }

  commit(change: HeldCommit): Promise<boolean> {
    return commitHeld(this.database, change);
  }

  async find<Start>(run: string): Promise<{ hold: string; start: Start; sequence: number } | undefined> {
    const [row] = await this.database.rows<{ hold: string; start: string; sequence: number }>(
      'SELECT hold, start, coalesce(sequence, 0) AS sequence FROM holds JOIN runs ON id = run WHERE run = $1',
      [run],
    );
    return row && { ...row, start: JSON.parse(row.start) };
  }

  /** Gives the cluster a run that `from` holds, and its place in the line. Says whether the cluster has it now. */
  async handOver(run: string, hold: string, from: string): Promise<boolean> {
    const given = await this.database.prepared(
      `WITH own AS (SELECT id FROM runs WHERE id = $1 AND owner IN ($3, '${CLUSTER}') FOR NO KEY UPDATE),
       held AS (SELECT run FROM holds JOIN own ON id = run WHERE hold = $2 FOR KEY SHARE OF holds),
       given AS (UPDATE runs SET owner = '${CLUSTER}' FROM held WHERE id = run AND owner = $3),
       moved AS (UPDATE tickets SET owner = '${CLUSTER}' FROM held WHERE tickets.run = held.run AND owner = $3)
       SELECT FROM held`,
      [run, hold, from],
    );
    return given.length > 0;
  }

  /** Leaves the run as a crash would. */
  async drop(run: string, hold: string): Promise<void> {
    await this.database.rows(
      `WITH dropped AS (DELETE FROM holds WHERE hold = $2 RETURNING run),
       returned AS (DELETE FROM tickets USING dropped WHERE tickets.run = dropped.run AND owner = '${CLUSTER}')
       UPDATE runs SET owner = NULL FROM dropped WHERE id = $1 AND owner = '${CLUSTER}'`,
      [run, hold],
    );
  }

  /** With no `after`, all of them. Gives the sequence to go on from. */
  async statesSince<State>(run: string, after?: number): Promise<{ states: State[]; sequence: number }> {
    const rows = await this.database.prepared<{ state: string; sequence: number | null }>(
      `SELECT state, sequence FROM states WHERE run = ${RUN} ${after === undefined ? '' : 'AND sequence > $2'} ORDER BY number`,
      after === undefined ? [run] : [run, after],
    );
    const sequence = rows.reduce((latest, row) => Math.max(latest, row.sequence ?? 0), after ?? 0);
    return { states: rows.map(({ state }) => JSON.parse(state)), sequence };
  }

  /** For a run that no workflow steers at the moment. */
  async amendStates(run: string, hold: string, states: { path: string }[]): Promise<void> {
    await this.database.rows(
      `UPDATE states SET state = each.state FROM holds, unnest($3::text[], $4::text[]) each (path, state)
       WHERE hold = $2 AND states.run = ${RUN} AND states.path = each.path`,
      [run, hold, states.map(({ path }) => path), states.map((state) => JSON.stringify(state))],
    );
  }

  async requestsAfter<Request>(run: string, after: number): Promise<[number, Request][]> {
    const rows = await this.database.prepared<{ number: number; request: string }>(
      `SELECT number, request FROM requests WHERE run = ${RUN} AND number > $2 ORDER BY number`,
      [run, after],
    );
    return rows.map(({ number, request }) => [number, JSON.parse(request)]);
  }

  /** These two do nothing unless the run's latest commit has this sequence, so a late repeat is harmless. */
  async returnTickets(run: string, sequence: number, tasks: string[]): Promise<void> {
    await this.database.prepared(
      `DELETE FROM tickets USING runs WHERE id = $1 AND sequence = $2 AND run = id AND task = ANY ($3) AND tickets.owner = '${CLUSTER}'`,
      [run, sequence, tasks],
    );
  }

  async takeTickets(run: string, sequence: number, { resource, size }: Line, tasks: string[]): Promise<void> {
    await this.database.prepared(
      `INSERT INTO tickets (resource, run, owner, task, size)
       SELECT $3, id, owner, task, $4 FROM pg_advisory_xact_lock(hashtext(current_schema), hashtext($3)), runs,
         unnest($5::text[]) WITH ORDINALITY each (task, place)
       WHERE id = $1 AND sequence = $2 AND owner = '${CLUSTER}' ORDER BY place ON CONFLICT DO NOTHING`,
      [run, sequence, resource, size, tasks],
    );
  }

  /** The tickets whose turn it is. Those of the run `asking` count as granted from now on. */
  front(lines: Line[], asking = ''): Promise<(Ticket & Line)[]> {
    return this.database.prepared(
      `WITH front AS (SELECT first.*, line.* FROM unnest($1::text[], $2::int[]) line (resource, size), LATERAL (
         SELECT number, run, task, granted FROM tickets WHERE resource = line.resource AND ${isAlive('owner')}
         ORDER BY number LIMIT line.size) first),
       marked AS (UPDATE tickets SET granted = true FROM front
         WHERE tickets.number = front.number AND front.run = $3 AND NOT front.granted)
       SELECT front.*, hold FROM front LEFT JOIN holds USING (run) ORDER BY number`,
      [...columnsOf(lines, 'resource', 'size'), asking],
    );
  }

  /** The runs that the cluster has, but for those that wait for their turns. */
  underWay(): Promise<HoldKey[]> {
    return this.database.rows(
      `SELECT run, hold FROM holds JOIN runs ON id = run WHERE owner = '${CLUSTER}'
       AND NOT EXISTS (SELECT FROM tickets WHERE tickets.run = id AND task = '' AND NOT granted)`,
    );
  }

  /** The lines in which a run on the cluster waits. */
  waitedFor(): Promise<Line[]> {
    return this.database.rows(
      `SELECT resource, max(size) AS size FROM tickets WHERE owner = '${CLUSTER}' AND NOT granted GROUP BY resource`,
    );
  }
}
