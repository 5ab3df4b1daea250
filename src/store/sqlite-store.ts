import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type Database from 'better-sqlite3';
import { codeOf, Failure, messageOf } from '../common/failure.ts';
import { migrate } from './migrations.ts';
import { openSqlite } from './open-sqlite.ts';
import { Owners } from './owners.ts';
import type { Commit, LogEntry, NewRun, RunSummary, StartedProcess, Store, StoredDefinition } from './store.ts';

export const STORE_FILE = 'store.db';
const LOG_PAGE = 200;
const RUN = '(SELECT number FROM runs WHERE id = ?)';

export async function openSqliteStore(folder: string): Promise<Store> {
  try {
    // Logs and outputs are for the project's users alone.
    if (mkdirSync(folder, { recursive: true, mode: 0o770 })) writeFileSync(join(folder, '.gitignore'), '*\n');
    const database = openSqlite(join(folder, STORE_FILE), { timeout: 60_000 });
    await enterWalMode(database);
    database.pragma('synchronous = FULL');
    migrate(database);
    return new SqliteStore(database, new Owners(join(folder, 'owners')));
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(
      `The run history in ${folder} cannot be opened: ${messageOf(error)}.`,
      'Check that folder and its disk.',
    );
  }
}

/** When two processes create the store at once, SQLite refuses one of them this switch without waiting. */
async function enterWalMode(database: Database.Database): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      database.pragma('journal_mode = WAL');
      return;
    } catch (error) {
      if (codeOf(error) !== 'SQLITE_BUSY' || tries === 500) throw error;
      await sleep(10);
    }
  }
}

class SqliteStore implements Store {
  private readonly statements = new Map<string, Database.Statement>();
  private readonly transaction: Database.Transaction<(work: () => unknown) => unknown>;

  constructor(
    private readonly database: Database.Database,
    private readonly owners: Owners,
  ) {
    this.transaction = database.transaction((work: () => unknown) => work());
  }

  private sql<Row>(text: string): Database.Statement<unknown[], Row> {
    const statement = this.statements.get(text) ?? this.database.prepare(text);
    this.statements.set(text, statement);
    return statement as Database.Statement<unknown[], Row>;
  }

  private write<Result>(work: () => Result): Result {
    try {
      return this.transaction.immediate(work) as Result;
    } catch (error) {
      const problem = `The run history in ${this.database.name} cannot be written: ${messageOf(error)}.`;
      throw codeOf(error)?.startsWith('SQLITE_')
        ? new Failure(problem, 'Check that its disk has room and can be written.')
        : error;
    }
  }

  private putDefinition({ hash, files }: StoredDefinition): void {
    if (this.sql('SELECT 1 FROM definitions WHERE hash = ?').get(hash)) return;
    this.sql('INSERT INTO definitions VALUES (?, ?)').run(hash, JSON.stringify(files));
  }

  private ownerOf(id: string): string | null {
    return this.sql<{ owner: string | null }>('SELECT owner FROM runs WHERE id = ?').get(id)?.owner ?? null;
  }

  async createRun({ id, workflow, createdAt, definition, facts }: NewRun): Promise<void> {
    const owner = this.owners.self;
    this.write(() => {
      this.putDefinition(definition);
      this.sql("INSERT INTO runs VALUES (NULL, ?, ?, 'NOTSTARTED', ?, ?, ?, ?)").run(
        id,
        workflow,
        createdAt,
        definition.hash,
        JSON.stringify(facts),
        owner,
      );
    });
  }

  async claimRun(id: string): Promise<boolean> {
    return this.write(() => {
      const owner = this.ownerOf(id);
      if (owner !== null && this.owners.isAlive(owner)) return false;
      if (owner !== null) this.owners.forget(owner);
      this.sql('UPDATE runs SET owner = ? WHERE id = ?').run(this.owners.self, id);
      this.sql(`DELETE FROM requests WHERE run = ${RUN} AND NOT lasting`).run(id);
      return true;
    });
  }

  async releaseRun(id: string): Promise<void> {
    this.write(() => this.sql('UPDATE runs SET owner = NULL WHERE id = ?').run(id));
  }

  async deleteUnstartedRun(id: string): Promise<void> {
    this.write(() => {
      for (const table of ['states', 'logs', 'requests']) this.sql(`DELETE FROM ${table} WHERE run = ${RUN}`).run(id);
      this.sql('DELETE FROM runs WHERE id = ?').run(id);
    });
  }

  async replaceDefinition(id: string, definition: StoredDefinition): Promise<void> {
    this.write(() => {
      this.putDefinition(definition);
      this.sql('UPDATE runs SET definition = ? WHERE id = ?').run(definition.hash, id);
    });
  }

  async commit({ run: id, status, states, logs, processes, answered, finish }: Commit): Promise<void> {
    this.write(() => {
      const run = this.sql<{ number: number; workflow: string; status: string }>(
        'SELECT number, workflow, status FROM runs WHERE id = ?',
      ).get(id);
      if (!run)
        throw new Failure(`The run ${id} is no longer in the history.`, 'Leave .millrace alone while a run is live.');
      const putState = this.sql('INSERT INTO states VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET state = excluded.state');
      for (const state of states) putState.run(run.number, state.path, JSON.stringify(state));
      const putLog = this.sql('INSERT INTO logs VALUES (NULL, ?, ?, ?, ?, ?)');
      for (const { task, attempt, at, text } of logs) putLog.run(run.number, task, attempt, at, text);
      for (const { tag, pid, at } of processes)
        this.sql('REPLACE INTO processes VALUES (?, ?, ?, ?)').run(run.number, tag, pid, at);
      for (const number of answered) this.sql('DELETE FROM requests WHERE number = ?').run(number);
      if (status !== run.status) this.sql('UPDATE runs SET status = ? WHERE number = ?').run(status, run.number);
      if (!finish) return;
      this.sql('UPDATE runs SET owner = NULL WHERE number = ?').run(run.number);
      this.sql('DELETE FROM processes WHERE run = ?').run(run.number);
      for (const [name, value] of Object.entries(finish.saved)) {
        this.sql('REPLACE INTO saved VALUES (?, ?, ?)').run(run.workflow, name, JSON.stringify(value));
      }
    });
  }

  async listRuns({ limit, workflow, idPart }: Parameters<Store['listRuns']>[0]): Promise<RunSummary[]> {
    const filters = { 'workflow = ?': workflow, 'id = ?': idPart };
    const select = (
      where: Record<string, string | undefined>,
    ): { id: string; workflow: string; status: string; owner: string | null }[] => {
      const used = Object.entries(where).filter(([, value]) => value !== undefined);
      const conditions = ['true', ...used.map(([condition]) => condition)].join(' AND ');
      return this.sql<ReturnType<typeof select>[number]>(
        `SELECT id, workflow, status, owner FROM runs WHERE ${conditions} ORDER BY number DESC LIMIT ?`,
      ).all(...used.map(([, value]) => value), limit);
    };
    const exact = select(filters);
    const rows =
      exact.length > 0 || idPart === undefined ? exact : select({ 'workflow = ?': workflow, 'instr(id, ?)': idPart });
    return rows.map(({ id, workflow: name, status, owner }) => {
      const live = owner !== null && this.owners.isAlive(owner);
      const isUnfinished = status === 'STARTED' || status === 'NOTSTARTED';
      // Its owner may have finished it and left since the row was read.
      return { id, workflow: name, live, interrupted: !live && isUnfinished && this.ownerOf(id) === owner };
    });
  }

  async readStates<State>(id: string): Promise<State[]> {
    const rows = this.sql<{ state: string }>(`SELECT state FROM states WHERE run = ${RUN} ORDER BY rowid`).all(id);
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

  async readLogs(
    id: string,
    { task, after }: { task?: string; after: number },
  ): Promise<(LogEntry & { number: number })[]> {
    return this.sql<LogEntry & { number: number }>(
      `SELECT number, task, attempt, at, text FROM logs WHERE run = ${RUN} AND number > @after
         AND (@task IS NULL OR substr(task, 1, length(@task) + 1) IN (@task, @task || '.', @task || ':', @task || '['))
       ORDER BY number LIMIT ${LOG_PAGE}`,
    ).all(id, { after, task: task ?? null });
  }

  async postRequest(id: string, request: unknown, lasting: boolean): Promise<void> {
    this.write(() =>
      this.sql(`INSERT INTO requests VALUES (NULL, ${RUN}, ?, ?)`).run(id, JSON.stringify(request), Number(lasting)),
    );
  }

  async readRequests<Request>(id: string): Promise<{ number: number; request: Request }[]> {
    const rows = this.sql<{ number: number; request: string }>(
      `SELECT number, request FROM requests WHERE run = ${RUN} ORDER BY number`,
    ).all(id);
    return rows.map(({ number, request }) => ({ number, request: JSON.parse(request) }));
  }

  async takeTicket(resource: string, run: string): Promise<number> {
    const owner = this.owners.self;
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

  async returnTicket(ticket: number): Promise<void> {
    this.write(() => this.sql('DELETE FROM tickets WHERE number = ?').run(ticket));
  }

  async readSaved<Value>(workflow: string): Promise<Record<string, Value>> {
    const rows = this.sql<{ name: string; value: string }>('SELECT name, value FROM saved WHERE workflow = ?').all(
      workflow,
    );
    return Object.fromEntries(rows.map(({ name, value }) => [name, JSON.parse(value)]));
  }

  async resetSaved(workflow: string, names: string[]): Promise<void> {
    this.write(() => {
      if (names.length === 0) this.sql('DELETE FROM saved WHERE workflow = ?').run(workflow);
      for (const name of names) this.sql('DELETE FROM saved WHERE workflow = ? AND name = ?').run(workflow, name);
    });
  }

  async close(): Promise<void> {
    this.database.close();
    this.owners.close();
  }
}
