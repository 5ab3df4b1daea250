// What a run needs while it is on the cluster: its hold, its turns, and its states as they change.
import { CLUSTER } from '../store.ts';
import type { SharedDatabase } from './database.ts';
import { RUN } from './history.ts';
import { isAlive } from './presence.ts';
import { columnsOf } from './writes.ts';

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

  /** A run's last commit ends its hold, and takes its parcels and tickets with it. */
  async create(run: string, hold: string, start: unknown): Promise<void> {
    await this.database.rows('DELETE FROM holds WHERE run = $1', [run]);
    await this.database.rows('INSERT INTO holds VALUES ($1, $2, $3) ON CONFLICT DO NOTHING', [
      run,
      hold,
      JSON.stringify(start),
    ]);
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
    const given = await this.database.rows(
      `WITH given AS (UPDATE runs SET owner = '${CLUSTER}' FROM holds
         WHERE id = $1 AND hold = $2 AND owner IN ($3, '${CLUSTER}') RETURNING id),
       moved AS (UPDATE tickets SET owner = '${CLUSTER}' FROM given WHERE run = id AND owner = $3)
       SELECT id FROM given`,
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

  /** The lines in which a run on the cluster waits. */
  waitedFor(): Promise<Line[]> {
    return this.database.rows(
      `SELECT resource, max(size) AS size FROM tickets WHERE owner = '${CLUSTER}' AND NOT granted GROUP BY resource`,
    );
  }
}
