import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type Database from 'better-sqlite3';
import { codeOf, Failure, messageOf } from '../common/failure.ts';
import { Dues } from './dues.ts';
import { GroupCommit } from './group-commit.ts';
import { HISTORY_MIGRATIONS, migrate } from './migrations.ts';
import { openSqlite } from './open-sqlite.ts';
import { Owners } from './owners.ts';
import { type PostedRequest, RequestWatchers } from './request-watchers.ts';
import { missingRun, parsedByName, REQUESTS } from './run-queries.ts';
import { changedRuns, countRuns, deleteRun, listRuns, ownerOf, pruneSome, RUN, readLogs } from './sqlite-history.ts';
import { type Sql, statementsOf } from './statements.ts';
import type {
  Commit,
  LogFilter,
  NewRun,
  NumberedLogEntry,
  RunFilter,
  RunSummary,
  StartedProcess,
  Store,
  StoredDefinition,
} from './store.ts';

export const STORE_FILE = 'store.db';
const MOST_WAL_BYTES = 16 * 1024 * 1024;
const NEXT_CHANGE = "max(CAST(unixepoch('subsec') * 1e6 AS INTEGER), coalesce((SELECT max(changed) FROM runs), 0) + 1)";

type Named = { name: string; value: string };
type Found = { number: number; workflow: string; status: string };

export function makeStateFolder(folder: string): void {
  // Logs and outputs are for the project's users alone.
  if (mkdirSync(folder, { recursive: true, mode: 0o770 })) writeFileSync(join(folder, '.gitignore'), '*\n');
}

/** A history that `isThrownAway` with its process is not synced. */
export async function openSqliteStore(folder: string, isThrownAway = false): Promise<Store> {
  try {
    makeStateFolder(folder);
    const database = openSqlite(join(folder, STORE_FILE), { timeout: 60_000 });
    if (isThrownAway) database.exec('PRAGMA synchronous = OFF');
    await enterWalMode(database);
    if (!isThrownAway) database.exec('PRAGMA synchronous = FULL');
    database.exec(`PRAGMA journal_size_limit = ${MOST_WAL_BYTES}`);
    migrate(database, HISTORY_MIGRATIONS);
    return new SqliteStore(database, new Owners(join(folder, 'owners')));
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(
      `The run history in ${folder} cannot be opened: ${messageOf(error)}.`,
      'Check that folder and its disk.',
    ).of('history');
  }
}

/** When two processes create the store at once, SQLite refuses one of them this switch without waiting. */
async function enterWalMode(database: Database.Database): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      // Only an empty file can be told to give back freed space.
      if (database.pragma('page_count', { simple: true }) === 0) database.pragma('auto_vacuum = INCREMENTAL');
      database.pragma('journal_mode = WAL');
      return;
    } catch (error) {
      if (codeOf(error) !== 'SQLITE_BUSY' || tries === 500) throw error;
      await sleep(10);
    }
  }
}

class SqliteStore implements Store {
  private readonly dues = new Dues();
  private readonly sql: Sql;
  private readonly commits: GroupCommit;
  private readonly watchers = new RequestWatchers(async () => this.sql<PostedRequest>(REQUESTS).all());

  constructor(
    private readonly database: Database.Database,
    private readonly owners: Owners,
  ) {
    this.sql = statementsOf(database);
    this.commits = new GroupCommit(database);
  }

  get owner(): string {
    return this.owners.self;
  }

  private write<Result>(work: () => Result): Promise<Result> {
    return this.commits.write(work);
  }

  private putDefinition({ hash, files }: StoredDefinition): void {
    if (this.sql('SELECT 1 FROM definitions WHERE hash = ?').get(hash)) return;
    this.sql('INSERT INTO definitions VALUES (?, ?)').run(hash, JSON.stringify(files));
  }

  async createRun({ id, workflow, createdAt, definition, facts, trigger, key }: NewRun): Promise<string> {
    const { owner } = this;
    return this.write(() => {
      const earlier = key && this.sql<{ id: string }>('SELECT id FROM runs WHERE key = ?').get(key);
      if (earlier) return earlier.id;
      this.putDefinition(definition);
      this.sql(
        `INSERT INTO runs (id, workflow, status, trigger, key, created_at, changed, owner, definition, facts)
         VALUES (?, ?, 'NOTSTARTED', ?, ?, ?, ${NEXT_CHANGE}, ?, ?, ?)`,
      ).run(id, workflow, trigger, key, createdAt, owner, definition.hash, JSON.stringify(facts));
      return id;
    });
  }

  async claimRun(id: string, from?: string): Promise<boolean> {
    return this.write(() => {
      const owner = ownerOf(this.sql, id);
      const isHeld = owner !== null && this.owners.isAlive(owner);
      if (isHeld && owner !== from) return false;
      this.sql('UPDATE runs SET owner = ? WHERE id = ?').run(this.owner, id);
      if (isHeld) return true;
      if (owner !== null) this.owners.forget(owner);
      this.sql(`DELETE FROM requests WHERE run = ${RUN} AND NOT lasting`).run(id);
      return true;
    });
  }

  async releaseRun(id: string): Promise<void> {
    const release = () => this.sql('UPDATE runs SET owner = NULL WHERE id = ? AND owner = ?').run(id, this.owner);
    await this.dues.pay(id, () => this.write(release));
  }

  async deleteUnstartedRun(id: string): Promise<void> {
    await this.write(() => deleteRun(this.sql, Number(this.sql(`SELECT ${RUN}`).pluck().get(id))));
  }

  async replaceDefinition(id: string, definition: StoredDefinition): Promise<void> {
    await this.write(() => {
      this.putDefinition(definition);
      this.sql('UPDATE runs SET definition = ? WHERE id = ?').run(definition.hash, id);
    });
  }

  async commit({ run: id, summary, states, logs, processes, answered, finish }: Commit): Promise<void> {
    // The machine goes on changing its states while this waits for its group.
    const texts = states.map((state) => [state.path, JSON.stringify(state)]);
    await this.write(() => {
      const run = this.sql<Found>('SELECT number, workflow, status FROM runs WHERE id = ?').get(id);
      if (!run) throw missingRun(id);
      const putState = this.sql('INSERT INTO states VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET state = excluded.state');
      for (const [path, text] of texts) putState.run(run.number, path, text);
      const putLog = this.sql('INSERT INTO logs VALUES (NULL, ?, ?, ?, ?, ?)');
      for (const { task, attempt, at, text } of logs) putLog.run(run.number, task, attempt, at, text);
      for (const { tag, pid, at } of processes)
        this.sql('REPLACE INTO processes VALUES (?, ?, ?, ?)').run(run.number, tag, pid, at);
      for (const number of answered) this.sql('DELETE FROM requests WHERE number = ?').run(number);
      if (summary.status !== run.status || finish) {
        this.sql(
          `UPDATE runs SET status = ?, started_at = ?, ended_at = ?, error = ?, changed = ${NEXT_CHANGE},
             owner = iif(?, NULL, owner) WHERE number = ?`,
        ).run(summary.status, summary.startedAt, summary.endedAt, summary.error, Number(Boolean(finish)), run.number);
      }
      if (!finish) return;
      this.sql('DELETE FROM processes WHERE run = ?').run(run.number);
      this.sql('DELETE FROM requests WHERE run = ? AND NOT lasting').run(run.number);
      for (const [name, value] of Object.entries(finish.saved)) {
        this.sql('REPLACE INTO saved VALUES (?, ?, ?)').run(run.workflow, name, JSON.stringify(value));
      }
    });
  }

  async listRuns(filter: RunFilter): Promise<RunSummary[]> {
    return listRuns(this.sql, this.owners, filter);
  }

  async countRuns(filter: RunFilter): Promise<number> {
    return countRuns(this.sql, filter);
  }

  async changedRuns(after: number, limit: number): Promise<RunSummary[]> {
    return changedRuns(this.sql, this.owners, after, limit);
  }

  async readStates<State>(id: string, paths?: string[]): Promise<State[]> {
    const only = paths ? 'AND path IN (SELECT value FROM json_each(?))' : '';
    const select = this.sql<{ state: string }>(`SELECT state FROM states WHERE run = ${RUN} ${only} ORDER BY rowid`);
    const rows = paths ? select.all(id, JSON.stringify(paths)) : select.all(id);
    return rows.map(({ state }) => JSON.parse(state));
  }

  async readStart<Facts>(id: string): Promise<{ definition: StoredDefinition; facts: Facts }> {
    const row = this.sql<{ hash: string; files: string; facts: string }>(
      'SELECT hash, files, facts FROM runs JOIN definitions ON hash = definition WHERE id = ?',
    ).get(id);
    if (!row) throw new Failure(`There is no run ${id}.`);
    return { definition: { hash: row.hash, files: JSON.parse(row.files) }, facts: JSON.parse(row.facts) };
  }

  async readProcesses(id: string): Promise<StartedProcess[]> {
    return this.sql<StartedProcess>(`SELECT tag, pid, at FROM processes WHERE run = ${RUN}`).all(id);
  }

  async readLogs(id: string, filter: LogFilter): Promise<NumberedLogEntry[]> {
    return readLogs(this.sql, id, filter);
  }

  async prune(limits: { endedBefore: number; mostBytes: number }, signal?: AbortSignal): Promise<void> {
    while (!signal?.aborted && (await this.write(() => pruneSome(this.sql, limits)))) {
      this.database.pragma('incremental_vacuum');
    }
  }

  async postRequest(id: string, request: unknown, lasting: boolean): Promise<void> {
    await this.write(() =>
      this.sql(`INSERT INTO requests VALUES (NULL, ${RUN}, ?, ?)`).run(id, JSON.stringify(request), Number(lasting)),
    );
  }

  watchRequests<Request>(id: string, take: (request: Request, number: number) => void): () => void {
    return this.watchers.add(id, take);
  }

  async takeTicket(resource: string, run: string): Promise<number> {
    const { owner } = this;
    return this.write(() =>
      Number(this.sql('INSERT INTO tickets VALUES (NULL, ?, ?, ?)').run(resource, run, owner).lastInsertRowid),
    );
  }

  async ticketsAhead(ticket: number): Promise<{ living: string[]; dead: string[] }> {
    const ahead = this.sql<{ number: number; run: string; owner: string }>(
      'SELECT number, run, owner FROM tickets WHERE number < ? AND resource = (SELECT resource FROM tickets WHERE number = ?)',
    ).all(ticket, ticket);
    const gone = new Set([...new Set(ahead.map(({ owner }) => owner))].filter((owner) => !this.owners.isAlive(owner)));
    const dead = ahead.filter(({ owner }) => gone.has(owner));
    for (const { number } of dead) await this.returnTicket(number);
    for (const owner of gone) this.owners.forget(owner);
    return {
      living: ahead.filter(({ owner }) => !gone.has(owner)).map(({ run }) => run),
      dead: dead.map(({ run }) => run),
    };
  }

  async ticketHolders(resource: string): Promise<string[]> {
    const rows = this.sql<{ owner: string }>('SELECT owner FROM tickets WHERE resource = ? ORDER BY number').all(
      resource,
    );
    return rows.map(({ owner }) => owner).filter((owner) => this.owners.isAlive(owner));
  }

  async returnTicket(ticket: number): Promise<void> {
    await this.dues.pay(String(ticket), () =>
      this.write(() => this.sql('DELETE FROM tickets WHERE number = ?').run(ticket)),
    );
  }

  async readSaved<Value>(workflow: string): Promise<Record<string, Value>> {
    return parsedByName(this.sql<Named>('SELECT name, value FROM saved WHERE workflow = ?').all(workflow));
  }

  writeSaved(workflow: string, values: Record<string, unknown>): Promise<void> {
    return this.write(() => {
      for (const [name, value] of Object.entries(values)) {
        this.sql('REPLACE INTO saved VALUES (?, ?, ?)').run(workflow, name, JSON.stringify(value));
      }
    });
  }

  swapSaved(workflow: string, name: string, expected: unknown, value: unknown): Promise<boolean> {
    const sql = 'INSERT INTO saved VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value WHERE value = ?';
    return this.write(
      () => this.sql(sql).run(workflow, name, JSON.stringify(value), JSON.stringify(expected) ?? null).changes > 0,
    );
  }

  async resetSaved(workflow: string, names: string[]): Promise<void> {
    await this.write(() => {
      if (names.length === 0) this.sql('DELETE FROM saved WHERE workflow = ?').run(workflow);
      for (const name of names) this.sql('DELETE FROM saved WHERE workflow = ? AND name = ?').run(workflow, name);
    });
  }

  async readNote<Note>(name: string): Promise<Note | undefined> {
    const row = this.sql<{ value: string }>('SELECT value FROM notes WHERE name = ?').get(name);
    return row && JSON.parse(row.value);
  }

  async readNotes<Note>(prefix: string): Promise<Record<string, Note>> {
    return parsedByName(
      this.sql<Named>('SELECT name, value FROM notes WHERE name >= ? AND instr(name, ?) = 1').all(prefix, prefix),
    );
  }

  async writeNote(name: string, note: unknown): Promise<void> {
    const text = JSON.stringify(note);
    await this.write(() => this.sql('REPLACE INTO notes VALUES (?, ?)').run(name, text));
  }

  swapNote(name: string, expected: unknown, note: unknown): Promise<boolean> {
    const [before, text] = [JSON.stringify(expected), JSON.stringify(note)];
    return this.write(() => {
      if (this.sql<Named>('SELECT value FROM notes WHERE name = ?').get(name)?.value !== before) return false;
      this.sql('REPLACE INTO notes VALUES (?, ?)').run(name, text);
      return true;
    });
  }

  async deleteNote(name: string): Promise<void> {
    await this.write(() => this.sql('DELETE FROM notes WHERE name = ?').run(name));
  }

  async close(): Promise<void> {
    this.dues.close();
    this.watchers.close();
    this.commits.flush();
    this.database.close();
    this.owners.close();
  }
}
