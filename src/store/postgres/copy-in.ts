// Copies an embedded project's state into the shared store. Each part is a transaction, and is not copied twice.
import { join } from 'node:path';
import type { Client } from 'pg';
import { Failure, messageOf } from '../../common/failure.ts';
import { localAccessTables } from '../access-tables.ts';
import { openSqlite } from '../open-sqlite.ts';
import { folderShelf, SECRET_NOTE } from '../shelves.ts';
import { openSqliteStore, STORE_FILE } from '../sqlite-store.ts';
import { type Sql, statementsOf } from '../statements.ts';
import { Vault } from '../vault.ts';
import { insertRows, mergeRows, type Named, putMarks, type Row, readMarks } from './copy-rows.ts';
import type { SharedDatabase } from './database.ts';
import { deletion } from './history.ts';
import { FIRST_OWN_RUN } from './migrations.ts';
import { keyDigest } from './writes.ts';

const RUNS_A_COMMIT = 500;
const CHARACTERS_A_STATEMENT = 4 * 1024 * 1024;
const AUDIT_PAGE = 10_000;
const PARTS = { states: 'path, state', logs: 'task, attempt, at, text', requests: 'request, lasting' };

export interface Copied {
  counts: Record<
    'runs' | 'saved values' | 'users' | 'tokens and sessions' | 'notes and secrets' | 'audit entries',
    number
  >;
  /** What both sides have changed, and the shared store has kept. */
  kept: string[];
}

type LocalRun = Row & { number: number; id: string; definition: string; key: string | null; changed: number };

async function inTransaction<Result>(client: Client, work: () => Promise<Result>): Promise<Result> {
  await client.query('BEGIN');
  const result = await work();
  await client.query('COMMIT');
  return result;
}

/** `numbers` leads from each run's number here to its number there. */
async function copyParts(client: Client, sql: Sql, numbers: Map<number, number>): Promise<void> {
  for (const [table, columns] of Object.entries(PARTS)) {
    let [rows, size]: [Row[], number] = [[], 0];
    for (const [local, run] of numbers) {
      for (const row of sql<Row>(`SELECT ${columns} FROM ${table} WHERE run = ? ORDER BY rowid`).iterate(local)) {
        rows.push({ ...row, run });
        size += Object.values(row).join().length + 100;
        if (size < CHARACTERS_A_STATEMENT) continue;
        await insertRows(client, table, rows);
        [rows, size] = [[], 0];
      }
    }
    await insertRows(client, table, rows);
  }
}

/** Copied runs are numbered below the store's own, and count as changed long ago, so that no trigger follows them. */
async function copyRuns(
  client: Client,
  sql: Sql,
  page: LocalRun[],
  marks: Map<string, string>,
  copied: Copied,
): Promise<void> {
  const markOf = ({ changed, number }: LocalRun): string =>
    [
      changed,
      ...['logs', 'requests'].map((table) => sql(`SELECT count(*) FROM ${table} WHERE run = ?`).pluck().get(number)),
    ].join(' ');
  const due = page.filter((run) => markOf(run) !== marks.get(run.id));
  if (due.length === 0) return;
  const untouched = `id = ANY ($1) AND changed < ${FIRST_OWN_RUN} AND owner IS NULL`;
  let { last } = (
    await client.query(`SELECT coalesce(max(number), 0) AS last FROM runs WHERE number < ${FIRST_OWN_RUN}`)
  ).rows[0];
  const ids = due.map(({ id }) => id);
  const { rows: gone } = await client.query(`${deletion(untouched)} SELECT id, number FROM gone`, [ids]);
  const earlier = new Map(gone.map(({ id, number }) => [id, number]));
  const { rows: there } = await client.query('SELECT id, key FROM runs WHERE id = ANY ($1) OR key = ANY ($2)', [
    ids,
    due.map(({ key }) => keyDigest(key)),
  ]);
  const [takenIds, takenKeys] = [new Set(there.map(({ id }) => id)), new Set(there.map(({ key }) => key))];
  copied.kept.push(...[...takenIds].filter((id) => ids.includes(id)).map((id) => `the run ${id}`));

  const runs = due.filter(({ id }) => !takenIds.has(id));
  const numbers = new Map<number, number>(runs.map(({ id, number }) => [number, earlier.get(id) ?? ++last]));
  for (const hash of new Set(runs.map(({ definition }) => definition))) {
    await insertRows(client, 'definitions', sql<Row>('SELECT * FROM definitions WHERE hash = ?').all(hash));
  }
  const rows = runs.map((run) => {
    const [number, key] = [numbers.get(run.number), keyDigest(run.key)];
    return { ...run, number, changed: number, owner: null, key: key && !takenKeys.has(key) ? key : null };
  });
  if ((await insertRows(client, 'runs', rows)) < rows.length)
    throw new Failure('A run was started as it was being copied.', 'Run the copy again.');
  await copyParts(client, sql, numbers);
  await putMarks(
    client,
    'runs',
    runs.map((run) => [run.id, markOf(run)]),
  );
  copied.counts.runs += runs.length;
}

async function copyAll(client: Client, sql: Sql, stateFolder: string): Promise<Copied> {
  const counts = {
    runs: 0,
    'saved values': 0,
    users: 0,
    'tokens and sessions': 0,
    'notes and secrets': 0,
    'audit entries': 0,
  };
  const copied: Copied = { counts, kept: [] };
  await client.query("SELECT pg_advisory_lock(hashtextextended(current_schema || ' copy', 0))");
  const marks = await readMarks(client, 'runs');
  const after = sql<LocalRun>(`SELECT * FROM runs WHERE number > ? ORDER BY number LIMIT ${RUNS_A_COMMIT}`);
  for (let page = after.all(0); page.length > 0; page = after.all(page.at(-1)?.number)) {
    await inTransaction(client, () => copyRuns(client, sql, page, marks, copied));
  }

  const vault = new Vault(stateFolder);
  const secrets = vault.names().map((name) => ({
    name: SECRET_NOTE + name,
    value: JSON.stringify(folderShelf(vault.folder).get(name)?.toString('base64')),
  }));
  const access = localAccessTables(stateFolder);
  try {
    const [saved, notes] = [sql<Row>('SELECT * FROM saved').all(), sql<Row>('SELECT * FROM notes').all()];
    const [users, credentials] = [
      await access.rows<Row>('SELECT * FROM users'),
      await access.rows<Row>('SELECT * FROM credentials'),
    ];
    const parts: [keyof typeof counts, Named, (row: Row) => string][] = [
      [
        'saved values',
        { table: 'saved', key: ['workflow', 'name'], rest: ['value'], rows: saved },
        (row) => `the saved value ${row.name} of "${row.workflow}"`,
      ],
      [
        'users',
        { table: 'users', key: ['name'], rest: ['role', 'password', 'subject'], rows: users },
        (row) => `the user ${row.name}`,
      ],
      [
        'tokens and sessions',
        { table: 'credentials', key: ['hash'], rest: ['role'], rows: credentials },
        (row) => `the ${row.kind} ${row.name}`,
      ],
      [
        'notes and secrets',
        { table: 'notes', key: ['name'], rest: ['value'], rows: [...notes, ...secrets] },
        (row) => `the server's note "${row.name}"`,
      ],
    ];
    await inTransaction(client, async () => {
      for (const [what, named, describe] of parts) {
        const { changed, kept } = await mergeRows(client, named);
        counts[what] = changed;
        copied.kept.push(...kept.map(describe));
      }
    });
    for (;;) {
      const last = Number((await readMarks(client, 'audit')).get('') ?? 0);
      const page = await access.rows<Row>(
        `SELECT * FROM audit WHERE number > ? ORDER BY number LIMIT ${AUDIT_PAGE}`,
        last,
      );
      if (page.length === 0) return copied;
      await inTransaction(client, async () => {
        counts['audit entries'] += await insertRows(
          client,
          'audit',
          page.map(({ number: _, ...entry }) => entry),
        );
        await putMarks(client, 'audit', [['', String(page.at(-1)?.number)]]);
      });
    }
  } finally {
    access.close();
  }
}

export async function copyIntoShared(stateFolder: string, database: SharedDatabase): Promise<Copied> {
  // Opening it brings its format up to date.
  await (await openSqliteStore(stateFolder)).close();
  const client = await database.patiently(() => database.session());
  const history = openSqlite(join(stateFolder, STORE_FILE)).exec('BEGIN');
  try {
    const copied = await copyAll(client, statementsOf(history), stateFolder);
    await client.query('ANALYZE runs, states, logs');
    return copied;
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(`The copy was cut off: ${messageOf(error)}.`, 'Run it again, and it goes on from there.');
  } finally {
    history.close();
    await client.end();
  }
}
