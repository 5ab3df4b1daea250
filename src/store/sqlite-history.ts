// Finds runs and logs, and prunes them. Every query here follows an index, whatever the size of the history.
import type { Owners } from './owners.ts';
import {
  isUnfinished,
  LOG_PAGE,
  LOG_PAGE_CHARACTERS,
  PRUNABLE,
  type RunRow,
  runsWhere,
  SUMMARY,
} from './run-queries.ts';
import type { Sql } from './statements.ts';
import type { LogFilter, NumberedLogEntry, RunFilter, RunSummary } from './store.ts';

export const RUN = '(SELECT number FROM runs WHERE id = ?)';
const PRUNE_BATCH = 200;
const PRUNE_LOG_BATCH = 500;

/** As numbers, so that one index serves the filter and the order. */
const TIMES = {
  since: 'number >= (SELECT number FROM runs WHERE created_at >= ? ORDER BY created_at LIMIT 1)',
  until: 'number <= (SELECT number FROM runs WHERE created_at < ? ORDER BY created_at DESC LIMIT 1)',
};

export function ownerOf(sql: Sql, id: string): string | null {
  return sql<{ owner: string | null }>('SELECT owner FROM runs WHERE id = ?').get(id)?.owner ?? null;
}

function summaries(sql: Sql, owners: Owners, rows: RunRow[]): RunSummary[] {
  const living = new Set(
    [...new Set(rows.map(({ holder }) => holder))].filter((holder) => holder && owners.isAlive(holder)),
  );
  return rows.map((run) => {
    const live = living.has(run.holder);
    // Its holder may have finished it and left since the row was read.
    return { ...run, live, interrupted: !live && isUnfinished(run) && ownerOf(sql, run.id) === run.holder };
  });
}

export function listRuns(sql: Sql, owners: Owners, filter: RunFilter): RunSummary[] {
  const { rows, values } = runsWhere(filter, TIMES);
  return summaries(sql, owners, sql<RunRow>(`SELECT ${SUMMARY} ${rows}`).all(...values));
}

export function countRuns(sql: Sql, filter: RunFilter): number {
  const { rows, values } = runsWhere(filter, TIMES);
  return Number(
    sql(`SELECT count(*) FROM (SELECT 1 ${rows})`)
      .pluck()
      .get(...values),
  );
}

export function changedRuns(sql: Sql, owners: Owners, after: number, limit: number): RunSummary[] {
  const query = sql<RunRow>(`SELECT ${SUMMARY} FROM runs WHERE changed > ? ORDER BY changed LIMIT ?`);
  return summaries(sql, owners, query.all(after, limit));
}

export function readLogs(sql: Sql, id: string, { task, after = 0, before }: LogFilter): NumberedLogEntry[] {
  const entries = sql<NumberedLogEntry>(
    `SELECT number, task, attempt, at, text FROM logs WHERE run = ${RUN} AND number > @after AND number < @before
       AND (@task IS NULL OR substr(task, 1, length(@task) + 1) IN (@task, @task || '.', @task || ':', @task || '['))
     ORDER BY number ${before === undefined ? '' : 'DESC'} LIMIT ${LOG_PAGE}`,
  ).iterate(id, { after, before: before ?? Number.MAX_SAFE_INTEGER, task: task ?? null });
  const page: NumberedLogEntry[] = [];
  let characters = 0;
  for (const entry of entries) {
    page.push(entry);
    characters += entry.text.length;
    if (characters > LOG_PAGE_CHARACTERS) break;
  }
  return before === undefined ? page : page.reverse();
}

export function deleteRun(sql: Sql, number: number): void {
  for (const table of ['states', 'logs', 'requests', 'processes'])
    sql(`DELETE FROM ${table} WHERE run = ?`).run(number);
  const run = sql<{ definition: string }>('DELETE FROM runs WHERE number = ? RETURNING definition').get(number);
  sql(
    'DELETE FROM definitions WHERE hash = @definition AND NOT EXISTS (SELECT 1 FROM runs WHERE definition = hash)',
  ).run(run);
}

/** Deletes a small part of what is too old or over the size. Says whether there may be more. */
export function pruneSome(sql: Sql, { endedBefore, mostBytes }: { endedBefore: number; mostBytes: number }): boolean {
  const size =
    'SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size';
  const isTooBig = (): boolean => Number(sql(size).pluck().get()) > mostBytes;
  const oldest = sql<{ number: number; ended_at: number }>(
    `SELECT number, ended_at FROM runs WHERE ${PRUNABLE} ORDER BY number LIMIT ${PRUNE_BATCH}`,
  ).all();
  let pruned = false;
  for (const { number, ended_at } of oldest) {
    if (ended_at >= endedBefore && !isTooBig()) continue;
    pruned = true;
    const someLogs = `DELETE FROM logs WHERE number IN (SELECT number FROM logs WHERE run = ? LIMIT ${PRUNE_LOG_BATCH})`;
    if (sql(someLogs).run(number).changes === PRUNE_LOG_BATCH) break;
    deleteRun(sql, number);
  }
  return pruned;
}
