// The writes that change a run. Each is one statement, and so one round trip.
// A reader that follows numbers must never find a lower one after a higher. So a run's logs and requests are numbered
// under the lock of its row, and changes of status under the lock of the clock's.
import { createHash } from 'node:crypto';
import { missingRun } from '../run-queries.ts';
import type { LogEntry, NewRun, StoredDefinition } from '../store.ts';
import type { SharedDatabase } from './database.ts';
import { isAlive } from './presence.ts';

export const TICK = `UPDATE clock SET changed = greatest(changed + 1, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint)`;
export const LOCKED_RUN = 'SELECT number, workflow, status, owner, sequence FROM runs WHERE id = $1 FOR NO KEY UPDATE';
const PUT_DEFINITION = 'definition AS (INSERT INTO definitions VALUES ($2, $3) ON CONFLICT DO NOTHING)';

/** A key may be longer than an index allows. */
export function keyDigest(key: string | null | undefined): string | undefined {
  return key ? createHash('sha256').update(key, 'utf16le').digest('base64url') : undefined;
}

export function columnsOf<Row>(rows: Row[], ...names: (keyof Row)[]): unknown[][] {
  return names.map((name) => rows.map((row) => row[name]));
}

export function namesAndTexts(values: Record<string, unknown>): [string[], string[]] {
  return [Object.keys(values), Object.values(values).map((value) => JSON.stringify(value))];
}

export const LOGGED =
  'logged AS (INSERT INTO logs SELECT run.number, entry.* FROM run, unnest($2::text[], $3::int[], $4::float8[], $5::text[]) entry)';

export const logged = (id: string, logs: LogEntry[]): unknown[] => [
  id,
  ...columnsOf(logs, 'task', 'attempt', 'at', 'text'),
];

export async function appendLogs(database: SharedDatabase, id: string, logs: LogEntry[]): Promise<void> {
  if (!(await database.once(`run AS (${LOCKED_RUN}), ${LOGGED}`, 'SELECT count(*) FROM run', logged(id, logs))))
    throw missingRun(id);
}

export async function createRun(database: SharedDatabase, run: NewRun, holder: string): Promise<string> {
  const { id, workflow, createdAt, definition, facts, trigger } = run;
  const key = keyDigest(run.key);
  const [created] = await database.rows(
    `WITH ${PUT_DEFINITION}, tick AS (${TICK} RETURNING changed)
     INSERT INTO runs (id, definition, workflow, status, trigger, key, created_at, changed, owner, facts)
     SELECT $1, $2, $4, 'NOTSTARTED', $5, $6, $7, changed, $8, $9 FROM tick ON CONFLICT DO NOTHING RETURNING id`,
    [
      id,
      definition.hash,
      JSON.stringify(definition.files),
      workflow,
      trigger,
      key,
      createdAt,
      holder,
      JSON.stringify(facts),
    ],
  );
  if (created) return id;
  const [earlier] = await database.rows<{ id: string }>('SELECT id FROM runs WHERE key = $1', [key]);
  return earlier?.id ?? id;
}

export async function claimRun(
  database: SharedDatabase,
  id: string,
  from: string | undefined,
  to: string,
): Promise<boolean> {
  const refused = await database.once(
    `found AS (${LOCKED_RUN}),
     run AS (SELECT number, owner, ${isAlive('owner')} AS held FROM found),
     claimed AS (UPDATE runs SET owner = $3 FROM run WHERE runs.number = run.number AND (NOT held OR run.owner = $2)),
     dropped AS (DELETE FROM requests USING run WHERE run = run.number AND NOT held AND NOT lasting)`,
    'SELECT count(*) FROM run WHERE held AND owner IS DISTINCT FROM $2',
    [id, from, to],
  );
  return refused === 0;
}

export async function replaceDefinition(
  database: SharedDatabase,
  id: string,
  { hash, files }: StoredDefinition,
): Promise<void> {
  await database.rows(`WITH ${PUT_DEFINITION} UPDATE runs SET definition = $2 WHERE id = $1`, [
    id,
    hash,
    JSON.stringify(files),
  ]);
}

export async function postRequest(
  database: SharedDatabase,
  id: string,
  request: unknown,
  lasting: boolean,
): Promise<void> {
  const clauses = `run AS (${LOCKED_RUN}), posted AS (INSERT INTO requests SELECT number, $2, $3 FROM run)`;
  await database.once(clauses, '0', [id, JSON.stringify(request), lasting]);
}
