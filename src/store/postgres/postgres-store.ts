// The store that several machines share.
import { Failure } from '../../common/failure.ts';
import { Dues } from '../dues.ts';
import { type PostedRequest, RequestWatchers } from '../request-watchers.ts';
import { parsedByName, REQUESTS } from '../run-queries.ts';
import type {
  Commit,
  LogEntry,
  LogFilter,
  NewRun,
  NumberedLogEntry,
  RunFilter,
  RunSummary,
  StartedProcess,
  Store,
  StoredDefinition,
} from '../store.ts';
import { commit } from './commit.ts';
import { SharedDatabase } from './database.ts';
import { changedRuns, countRuns, deleteRuns, listRuns, prune, RUN, readLogs } from './history.ts';
import { isAlive, Presence } from './presence.ts';
import { appendLogs, claimRun, createRun, namesAndTexts, postRequest, replaceDefinition } from './writes.ts';

export async function openPostgresStore(url: string, environment: string | undefined): Promise<PostgresStore> {
  return new PostgresStore(await SharedDatabase.open(url, environment));
}

export class PostgresStore implements Store {
  private readonly presence: Presence;
  private readonly dues = new Dues();
  private readonly watchers = new RequestWatchers(() => this.database.rows<PostedRequest>(REQUESTS));

  constructor(readonly database: SharedDatabase) {
    this.presence = new Presence(database);
  }

  get owner(): string {
    return this.presence.name;
  }

  /** Makes ready to hold runs, for a caller that has other waiting to do meanwhile. */
  async arrive(): Promise<void> {
    await this.presence.holder();
  }

  createRun(run: NewRun): Promise<string> {
    return this.database.inOrder('new runs', async () => createRun(this.database, run, await this.presence.holder()));
  }

  claimRun(id: string, from?: string): Promise<boolean> {
    return this.database.inOrder('claims', async () => claimRun(this.database, id, from, await this.presence.holder()));
  }

  /** A ticket of its own goes too, as one is left if the store failed while the run was being handed to a cluster. */
  releaseRun(id: string): Promise<void> {
    const clauses = `released AS (UPDATE runs SET owner = NULL WHERE id = $1 AND owner = $2),
      returned AS (DELETE FROM tickets WHERE run = $1 AND owner = $2)`;
    return this.dues.pay(id, () => this.database.once(clauses, '0', [id, this.owner]));
  }

  deleteUnstartedRun(id: string): Promise<void> {
    return deleteRuns(this.database, 'id = $1', [id]);
  }

  replaceDefinition(id: string, definition: StoredDefinition): Promise<void> {
    return replaceDefinition(this.database, id, definition);
  }

  commit(change: Commit): Promise<void> {
    return commit(this.database, this.owner, change);
  }

  /** From any process, whoever holds the run. */
  appendLogs(run: string, entries: LogEntry[]): Promise<void> {
    return appendLogs(this.database, run, entries);
  }

  listRuns(filter: RunFilter): Promise<RunSummary[]> {
    return listRuns(this.database, filter);
  }

  countRuns(filter: RunFilter): Promise<number> {
    return countRuns(this.database, filter);
  }

  changedRuns(after: number, limit: number): Promise<RunSummary[]> {
    return changedRuns(this.database, after, limit);
  }

  async readStates<State>(id: string, paths?: string[]): Promise<State[]> {
    const rows = await this.database.rows<{ state: string }>(
      `SELECT state FROM states WHERE run = ${RUN} AND ($2::text[] IS NULL OR path = ANY ($2)) ORDER BY number`,
      [id, paths],
    );
    return rows.map(({ state }) => JSON.parse(state));
  }

  async readStart<Facts>(id: string): Promise<{ definition: StoredDefinition; facts: Facts }> {
    const [row] = await this.database.rows<{ hash: string; files: string; facts: string }>(
      'SELECT hash, files, facts FROM runs JOIN definitions ON hash = definition WHERE id = $1',
      [id],
    );
    if (!row) throw new Failure(`There is no run ${id}.`);
    return { definition: { hash: row.hash, files: JSON.parse(row.files) }, facts: JSON.parse(row.facts) };
  }

  readProcesses(id: string): Promise<StartedProcess[]> {
    return this.database.rows(`SELECT tag, pid, at FROM processes WHERE run = ${RUN}`, [id]);
  }

  readLogs(id: string, filter: LogFilter): Promise<NumberedLogEntry[]> {
    return readLogs(this.database, id, filter);
  }

  prune(limits: { endedBefore: number; mostBytes: number }, signal?: AbortSignal): Promise<void> {
    return prune(this.database, limits, signal);
  }

  postRequest(id: string, request: unknown, lasting: boolean): Promise<void> {
    return postRequest(this.database, id, request, lasting);
  }

  watchRequests<Request>(id: string, take: (request: Request, number: number) => void): () => void {
    return this.watchers.add(id, take);
  }

  /** It is numbered under a lock, so that no ticket can appear ahead of one that has already looked. */
  takeTicket(resource: string, run: string): Promise<number> {
    return this.database.inOrder(`ticket ${resource}`, async () =>
      this.database.once(
        `ticket AS (INSERT INTO tickets SELECT $1, $2, $3 FROM pg_advisory_xact_lock(hashtext(current_schema), hashtext($1)) RETURNING number)`,
        'SELECT number FROM ticket',
        [resource, run, await this.presence.holder()],
      ),
    );
  }

  async ticketsAhead(ticket: number): Promise<{ living: string[]; dead: string[] }> {
    const ahead = await this.database.rows<{ run: string; live: boolean }>(
      `WITH ahead AS (SELECT number, run, ${isAlive('owner')} AS live FROM tickets
         WHERE number < $1 AND resource = (SELECT resource FROM tickets WHERE number = $1)),
       dropped AS (DELETE FROM tickets USING ahead WHERE tickets.number = ahead.number AND NOT live)
       SELECT run, live FROM ahead ORDER BY number`,
      [ticket],
    );
    const runs = (live: boolean): string[] => ahead.filter((each) => each.live === live).map(({ run }) => run);
    return { living: runs(true), dead: runs(false) };
  }

  async ticketHolders(resource: string): Promise<string[]> {
    const select = `SELECT owner FROM tickets WHERE resource = $1 AND ${isAlive('owner')} ORDER BY number`;
    return (await this.database.rows<{ owner: string }>(select, [resource])).map(({ owner }) => owner);
  }

  returnTicket(ticket: number): Promise<void> {
    return this.dues.pay(String(ticket), () => this.database.rows('DELETE FROM tickets WHERE number = $1', [ticket]));
  }

  /** In order, so that runs which read this as they are recorded keep theirs. */
  async readSaved<Value>(workflow: string): Promise<Record<string, Value>> {
    const select = 'SELECT name, value FROM saved WHERE workflow = $1 ORDER BY name';
    return this.database.inOrder(`saved ${workflow}`, async () =>
      parsedByName(await this.database.rows(select, [workflow])),
    );
  }

  async writeSaved(workflow: string, values: Record<string, unknown>): Promise<void> {
    await this.database.rows(
      `INSERT INTO saved SELECT $1, * FROM unnest($2::text[], $3::text[])
       ON CONFLICT (workflow, name) DO UPDATE SET value = excluded.value`,
      [workflow, ...namesAndTexts(values)],
    );
  }

  swapSaved(workflow: string, name: string, expected: unknown, value: unknown): Promise<boolean> {
    return this.database.change(
      'INSERT INTO saved VALUES ($1, $2, $3) ON CONFLICT (workflow, name) DO UPDATE SET value = $3 WHERE saved.value = $4',
      [workflow, name, JSON.stringify(value), JSON.stringify(expected)],
    );
  }

  async resetSaved(workflow: string, names: string[]): Promise<void> {
    await this.database.rows("DELETE FROM saved WHERE workflow = $1 AND (name = ANY ($2) OR $2 = '{}')", [
      workflow,
      names,
    ]);
  }

  async readNote<Note>(name: string): Promise<Note | undefined> {
    const [row] = await this.database.rows<{ value: string }>('SELECT value FROM notes WHERE name = $1', [name]);
    return row && JSON.parse(row.value);
  }

  async readNotes<Note>(prefix: string): Promise<Record<string, Note>> {
    const select = 'SELECT name, value FROM notes WHERE name >= $1 AND starts_with(name, $1) ORDER BY name';
    return parsedByName(await this.database.rows(select, [prefix]));
  }

  async writeNote(name: string, note: unknown): Promise<void> {
    const values = [name, JSON.stringify(note)];
    const put = 'INSERT INTO notes VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2';
    await this.database.inOrder(`note ${name}`, () => this.database.rows(put, values));
  }

  swapNote(name: string, expected: unknown, note: unknown): Promise<boolean> {
    const values = [name, JSON.stringify(note)];
    return expected === undefined
      ? this.database.change('INSERT INTO notes VALUES ($1, $2) ON CONFLICT DO NOTHING', values)
      : this.database.change('UPDATE notes SET value = $2 WHERE name = $1 AND value = $3', [
          ...values,
          JSON.stringify(expected),
        ]);
  }

  async deleteNote(name: string): Promise<void> {
    await this.database.inOrder(`note ${name}`, () => this.database.rows('DELETE FROM notes WHERE name = $1', [name]));
  }

  async close(): Promise<void> {
    this.dues.close();
    this.watchers.close();
    await Promise.all([this.database.close(), this.presence.close()]);
  }
}
