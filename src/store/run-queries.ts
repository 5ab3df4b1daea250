// What the SQLite store and the PostgreSQL one ask in the same words.
import { Failure } from '../common/failure.ts';
import type { RunFilter, RunSummary } from './store.ts';

export const LOG_PAGE = 200;
export const LOG_PAGE_CHARACTERS = 512 * 1024;

export type RunRow = Omit<RunSummary, 'live' | 'interrupted'>;
export const SUMMARY = `number, id, workflow, status, trigger, created_at AS "createdAt", started_at AS "startedAt",
  ended_at AS "endedAt", error, changed, owner AS holder`;
export const PRUNABLE = "status NOT IN ('NOTSTARTED', 'STARTED', 'SUSPENDED') AND owner IS NULL";
export const REQUESTS =
  'SELECT id, requests.number, request FROM requests CROSS JOIN runs WHERE runs.number = run ORDER BY requests.number';

/** `rows` is a query from its FROM on. `times` are the conditions for the filter's two times. */
export function runsWhere(
  filter: RunFilter,
  times: { since: string; until: string },
): { rows: string; values: unknown[] } {
  const used = Object.entries({
    'id = ?': filter.id,
    'instr(id, ?) > 0': filter.idPart,
    'key = ?': filter.key,
    'workflow = ?': filter.workflow,
    'status = ?': filter.status,
    'owner IS DISTINCT FROM ?': filter.notHeldBy,
    'number < ?': filter.before,
    [times.since]: filter.since,
    [times.until]: filter.until,
  }).filter(([, value]) => value !== undefined);
  const conditions = ['true', ...used.map(([condition]) => condition)].join(' AND ');
  return {
    rows: `FROM runs WHERE ${conditions} ORDER BY number DESC LIMIT ?`,
    values: [...used.map(([, value]) => value), filter.limit],
  };
}

/** With "$1", "$2" and so on for each "?". */
export function numbered(sql: string): string {
  let place = 0;
  return sql.replaceAll('?', () => `$${++place}`);
}

export function isUnfinished({ status }: RunRow): boolean {
  return status === 'STARTED' || status === 'NOTSTARTED';
}

export function parsedByName<Value>(rows: { name: string; value: string }[]): Record<string, Value> {
  return Object.fromEntries(rows.map(({ name, value }) => [name, JSON.parse(value)]));
}

export function missingRun(id: string): Failure {
  return new Failure(`The run ${id} is no longer in the history.`, 'Leave the history alone while a run is live.');
}
