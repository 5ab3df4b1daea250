// The writes that change a run. Each is one statement, and so one round trip.
// A reader that follows numbers must never find a lower one after a higher. So a run's logs and requests are numbered
// under the lock of its row, and changes of status under the lock of the clock's.
import { createHash } from 'node:crypto';
import { Failure } from '../../common/failure.ts';
import { missingRun } from '../run-queries.ts';
import {
  CLUSTER,
  type Commit,
  type LogEntry,
  type NewRun,
  type StartedProcess,
  type StoredDefinition,
} from '../store.ts';
import type { SharedDatabase } from './database.ts';
import { isAlive } from './presence.ts';

const TICK = `UPDATE clock SET changed = greatest(changed + 1, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint)`;
const LOCKED_RUN = 'SELECT number, workflow, status, owner, sequence FROM runs WHERE id = $1 FOR NO KEY UPDATE';
const PUT_DEFINITION = 'definition AS (INSERT INTO definitions VALUES ($2, $3) ON CONFLICT DO NOTHING)';
const [MISSING, TAKEN_OVER] = [0, 1];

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

const APPEND = `
  logged AS (INSERT INTO logs SELECT run.number, entry.* FROM run, unnest($2::text[], $3::int[], $4::float8[], $5::text[]) entry),
  tracked AS (INSERT INTO processes SELECT run.number, each.* FROM run, unnest($6::text[], $7::int[], $8::float8[]) each
    ON CONFLICT (run, tag) DO UPDATE SET pid = excluded.pid, at = excluded.at)`;

function appended(id: string, logs: LogEntry[], processes: StartedProcess[]): unknown[] {
  const latest = [...new Map(processes.map((each) => [each.tag, each])).values()];
  return [id, ...columnsOf(logs, 'task', 'attempt', 'at', 'text'), ...columnsOf(latest, 'tag', 'pid', 'at')];
}

export async function appendLogs(
  database: SharedDatabase,
  id: string,
  logs: LogEntry[],
  processes: StartedProcess[],
): Promise<void> {
  const values = appended(id, logs, processes);
  if (!(await database.once(`run AS (${LOCKED_RUN}), ${APPEND}`, 'SELECT count(*) FROM run', values)))
    throw missingRun(id);
}

const COMMIT = `
  found AS (${LOCKED_RUN}),
  run AS (SELECT *, status <> $14 OR $18 AS changes FROM found
    WHERE CASE WHEN $12::bigint IS NULL THEN owner = $13 ELSE owner = '${CLUSTER}' AND coalesce(sequence, -1) < $12 END
      AND ($21::text IS NULL OR EXISTS (SELECT FROM holds WHERE hold = $21))),
  ${APPEND},
  put AS (INSERT INTO states SELECT run.number, each.*, $12 FROM run, unnest($9::text[], $10::text[]) each
    ON CONFLICT (run, path) DO UPDATE SET state = excluded.state, sequence = $12),
  answered AS (DELETE FROM requests USING run WHERE run = run.number AND (requests.number = ANY ($11) OR $18 AND NOT lasting)),
  untracked AS (DELETE FROM processes USING run WHERE $18 AND run = run.number),
  unheld AS (DELETE FROM holds USING run WHERE $18 AND holds.run = $1),
  returned AS (DELETE FROM tickets USING run WHERE $18 AND tickets.run = $1 AND tickets.owner = '${CLUSTER}'),
  kept AS (INSERT INTO saved SELECT run.workflow, each.* FROM run, unnest($19::text[], $20::text[]) each
    ON CONFLICT (workflow, name) DO UPDATE SET value = excluded.value),
  tick AS (${TICK} FROM run WHERE changes RETURNING changed),
  summary AS (UPDATE runs SET status = $14, started_at = $15, ended_at = $16, error = $17, changed = tick.changed,
    owner = CASE WHEN NOT $18 THEN runs.owner END, sequence = coalesce($12, runs.sequence), bytes = NULL FROM run, tick WHERE runs.number = run.number),
  counted AS (UPDATE runs SET sequence = $12 FROM run WHERE runs.number = run.number AND NOT changes AND $12 IS NOT NULL)`;

/** A process that lost its connection for long may have lost its run too, and must then write no more. */
export async function commit(database: SharedDatabase, self: string, change: Commit): Promise<void> {
  const { run, summary, states, logs, processes, answered, finish, sequence, hold } = change;
  const texts = new Map(states.map((state) => [state.path, JSON.stringify(state)]));
  const outcome = await database.once(COMMIT, '(SELECT count(*) FROM found) + (SELECT count(*) FROM run)', [
    ...appended(run, logs, finish ? [] : processes),
    ...[[...texts.keys()], [...texts.values()], answered, sequence, self],
    ...[summary.status, summary.startedAt, summary.endedAt, summary.error, finish !== undefined],
    ...namesAndTexts(finish?.saved ?? {}),
    hold,
  ]);
  if (outcome === MISSING) throw missingRun(run);
  if (outcome === TAKEN_OVER && sequence === undefined) {
    throw new Failure(
      `The run ${run} was taken from this process while it could not reach the store.`,
      `"millrace logs ${run}" shows how it went on.`,
    );
  }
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
