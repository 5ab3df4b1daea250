// Finds runs and logs in the shared store, and prunes them.
import {
  isUnfinished,
  LOG_PAGE,
  LOG_PAGE_CHARACTERS,
  numbered,
  PRUNABLE,
  type RunRow,
  runsWhere,
  SUMMARY,
} from '../run-queries.ts';
import type { LogFilter, NumberedLogEntry, RunFilter, RunSummary } from '../store.ts';
import type { SharedDatabase } from './database.ts';
import { isAlive } from './presence.ts';
import { keyDigest } from './writes.ts';

export const RUN = '(SELECT number FROM runs WHERE id = $1)';
const PRUNE_BATCH = 200;
/** About what a row and its index entries take beside their text. */
const ROW_BYTES = 100;

function matching(filter: RunFilter): { rows: string; values: unknown[] } {
  const times = { since: 'created_at >= ?', until: 'created_at < ?' };
  const { rows, values } = runsWhere({ ...filter, key: filter.key && keyDigest(filter.key) }, times);
  return { rows: numbered(rows), values };
}

async function summaries(database: SharedDatabase, rows: string, values: unknown[]): Promise<RunSummary[]> {
  const found = await database.rows<RunRow & { live: boolean }>(
    `SELECT *, ${isAlive('holder')} AS live FROM (SELECT ${SUMMARY} ${rows}) page`,
    values,
  );
  const left = found.filter((run) => !run.live && isUnfinished(run));
  // A holder may have finished its run and left since the row was read.
  const still =
    'SELECT id FROM runs JOIN unnest($1::text[], $2::text[]) seen (id, holder) USING (id) WHERE owner IS NOT DISTINCT FROM holder';
  const confirmed =
    left.length === 0
      ? []
      : await database.rows<{ id: string }>(still, [left.map(({ id }) => id), left.map(({ holder }) => holder)]);
  const interrupted = new Set(confirmed.map(({ id }) => id));
  return found.map((run) => ({ ...run, interrupted: interrupted.has(run.id) }));
}

export function listRuns(database: SharedDatabase, filter: RunFilter): Promise<RunSummary[]> {
  const { rows, values } = matching(filter);
  return summaries(database, rows, values);
}

export async function countRuns(database: SharedDatabase, filter: RunFilter): Promise<number> {
  const { rows, values } = matching(filter);
  const [row] = await database.rows<{ count: number }>(`SELECT count(*) FROM (SELECT 1 ${rows}) page`, values);
  return row?.count ?? 0;
}

export function changedRuns(database: SharedDatabase, after: number, limit: number): Promise<RunSummary[]> {
  return summaries(database, 'FROM runs WHERE changed > $1 ORDER BY changed LIMIT $2', [after, limit]);
}

export function readLogs(
  database: SharedDatabase,
  id: string,
  { task, after = 0, before }: LogFilter,
): Promise<NumberedLogEntry[]> {
  const order = `ORDER BY number ${before === undefined ? '' : 'DESC'}`;
  return database.rows(
    `SELECT number, task, attempt, at, text FROM (
       SELECT *, sum(octet_length(text)) OVER (${order}) - octet_length(text) AS preceding FROM logs
       WHERE run = ${RUN} AND number > $2 AND number < $3
         AND ($4::text IS NULL OR substr(task, 1, length($4) + 1) IN ($4, $4 || '.', $4 || ':', $4 || '['))
       ${order} LIMIT ${LOG_PAGE}) page
     WHERE page.preceding <= ${LOG_PAGE_CHARACTERS} ORDER BY number`,
    [id, after, before ?? Number.MAX_SAFE_INTEGER, task],
  );
}

/** A WITH that deletes the runs that meet the condition, and lists them as `gone`. */
export function deletion(condition: string): string {
  const parts = ['states', 'logs', 'requests', 'processes'].map(
    (table) => `its_${table} AS (DELETE FROM ${table} USING gone WHERE run = gone.number)`,
  );
  return `WITH gone AS (DELETE FROM runs WHERE ${condition} RETURNING number, id, definition), ${parts}`;
}

export async function deleteRuns(database: SharedDatabase, condition: string, values: unknown[]): Promise<void> {
  const gone = await database.rows<{ definition: string }>(
    `${deletion(condition)} SELECT DISTINCT definition FROM gone`,
    values,
  );
  await database.rows(
    'DELETE FROM definitions WHERE hash = ANY ($1) AND NOT EXISTS (SELECT FROM runs WHERE definition = hash)',
    [gone.map(({ definition }) => definition)],
  );
}

/** PostgreSQL's files do not shrink as rows go, so the size that counts is that of the ended runs' own rows. */
export async function prune(
  database: SharedDatabase,
  { endedBefore, mostBytes }: { endedBefore: number; mostBytes: number },
  signal?: AbortSignal,
): Promise<void> {
  const sizeOf = (table: string, column: string): string =>
    `(SELECT coalesce(sum(pg_column_size(${column}) + ${ROW_BYTES}), 0) FROM ${table} WHERE run = runs.number)`;
  const measure = `UPDATE runs SET bytes = pg_column_size(facts) + ${5 * ROW_BYTES} + ${sizeOf('logs', 'text')} + ${sizeOf('states', 'state')}
    WHERE number IN (SELECT number FROM runs WHERE bytes IS NULL AND ${PRUNABLE} LIMIT ${PRUNE_BATCH * 10} FOR NO KEY UPDATE SKIP LOCKED)
    RETURNING number`;
  while (!signal?.aborted && (await database.rows(measure)).length > 0);
  const doomed = await database.rows<{ number: number }>(
    `SELECT number FROM (SELECT number, ended_at, sum(bytes) OVER (ORDER BY number DESC) AS size FROM runs WHERE ${PRUNABLE}) ended
     WHERE ended_at < $1 OR size > $2::float8 ORDER BY number`,
    [endedBefore, mostBytes],
  );
  for (let from = 0; from < doomed.length && !signal?.aborted; from += PRUNE_BATCH) {
    const numbers = doomed.slice(from, from + PRUNE_BATCH).map(({ number }) => number);
    await deleteRuns(database, `number = ANY ($1) AND ${PRUNABLE}`, [numbers]);
  }
  await database.rows(
    `WITH unreturned AS (DELETE FROM tickets WHERE run = '' AND NOT ${isAlive('owner')})
     DELETE FROM owners leaver WHERE NOT ${isAlive('leaver.name')}`,
  );
}
