// A run's commit, as one statement.
import { Failure } from '../../common/failure.ts';
import { missingRun } from '../run-queries.ts';
import { CLUSTER, type Commit } from '../store.ts';
import type { SharedDatabase } from './database.ts';
import { columnsOf, LOCKED_RUN, LOGGED, logged, namesAndTexts, TICK } from './writes.ts';

const [MISSING, TAKEN_OVER] = [0, 1];

/** A workflow's commit. It changes nothing unless the run is still on that hold, and its sequence is the highest so far. */
export interface HeldCommit extends Commit {
  hold: string;
  sequence: number;
}

/** Each clause costs the server time even when it changes nothing, so a commit has only those that it needs. */
function commitOf(change: Commit | HeldCommit, self?: string): { clauses: string; values: unknown[] } {
  const { run, summary, states, logs, processes, answered, finish } = change;
  const values = logged(run, logs);
  const $ = (value: unknown, type: string): string => `$${values.push(value)}::${type}`;
  const unnest = (...columns: [unknown[] | undefined, string][]): string =>
    `unnest(${columns.map(([column, type]) => $(column, `${type}[]`))}) each`;
  const isHeld = 'hold' in change;
  const sequence = $(isHeld ? change.sequence : undefined, 'bigint');
  const mayCommit = isHeld
    ? `owner = '${CLUSTER}' AND coalesce(sequence, -1) < ${sequence} AND EXISTS (SELECT FROM holds WHERE hold = ${$(change.hold, 'text')})`
    : `owner = ${$(self, 'text')}`;
  const texts = new Map(states.map((state) => [state.path, JSON.stringify(state)]));
  const status = $(summary.status, 'text');
  const clauses = [
    `found AS (${LOCKED_RUN})`,
    `run AS (SELECT *, ${finish ? 'true' : `status <> ${status}`} AS changes FROM found WHERE ${mayCommit})`,
    LOGGED,
    `put AS (INSERT INTO states SELECT run.number, each.*, ${sequence} FROM run, ${unnest([[...texts.keys()], 'text'], [[...texts.values()], 'text'])}
      ON CONFLICT (run, path) DO UPDATE SET state = excluded.state, sequence = excluded.sequence)`,
    `tick AS (${TICK} FROM run WHERE changes RETURNING changed)`,
    `summary AS (UPDATE runs SET status = ${status}, started_at = ${$(summary.startedAt, 'float8')}, ended_at = ${$(summary.endedAt, 'float8')},
      error = ${$(summary.error, 'text')}, changed = tick.changed, sequence = coalesce(${sequence}, runs.sequence), bytes = NULL
      ${finish ? ', owner = NULL' : ''} FROM run, tick WHERE runs.number = run.number)`,
  ];
  const isAnswered = (): string => `requests.number = ANY (${$(answered, 'bigint[]')})`;
  if (finish) {
    const [names, saved] = namesAndTexts(finish.saved);
    clauses.push(
      `answered AS (DELETE FROM requests USING run WHERE run = run.number AND (${isAnswered()} OR taken OR NOT lasting))`,
      'untracked AS (DELETE FROM processes USING run WHERE run = run.number)',
      'unheld AS (DELETE FROM holds USING run WHERE holds.run = $1)',
      `returned AS (DELETE FROM tickets USING run WHERE tickets.run = $1 AND tickets.owner = '${CLUSTER}')`,
      `kept AS (INSERT INTO saved SELECT run.workflow, each.* FROM run, ${unnest([names, 'text'], [saved, 'text'])}
        ON CONFLICT (workflow, name) DO UPDATE SET value = excluded.value)`,
    );
    return { clauses: clauses.join(), values };
  }
  if (isHeld)
    clauses.push(
      `counted AS (UPDATE runs SET sequence = ${sequence} FROM run WHERE runs.number = run.number AND NOT changes)`,
    );
  if (answered.length > 0) {
    // A workflow task that is lost must find its requests again, so they are only marked until the hold ends.
    const answer = isHeld ? 'UPDATE requests SET taken = true FROM' : 'DELETE FROM requests USING';
    clauses.push(`answered AS (${answer} run WHERE run = run.number AND ${isAnswered()})`);
  }
  if (processes.length > 0) {
    const [tags, pids, times] = columnsOf(
      [...new Map(processes.map((each) => [each.tag, each])).values()],
      'tag',
      'pid',
      'at',
    );
    clauses.push(
      `tracked AS (INSERT INTO processes SELECT run.number, each.* FROM run, ${unnest([tags, 'text'], [pids, 'int'], [times, 'float8'])}
        ON CONFLICT (run, tag) DO UPDATE SET pid = excluded.pid, at = excluded.at)`,
    );
  }
  return { clauses: clauses.join(), values };
}

/** A process that lost its connection for long may have lost its run too, and must then write no more. */
export async function commit(database: SharedDatabase, self: string, change: Commit): Promise<void> {
  const { clauses, values } = commitOf(change, self);
  const outcome = await database.once(clauses, '(SELECT count(*) FROM found) + (SELECT count(*) FROM run)', values);
  if (outcome === MISSING) throw missingRun(change.run);
  if (outcome === TAKEN_OVER) {
    throw new Failure(
      `The run ${change.run} was taken from this process while it could not reach the store.`,
      `"millrace logs ${change.run}" shows how it went on.`,
    );
  }
}

/** Says whether this call stored it. Its sequence makes a second try harmless, so it needs no receipt. */
export async function commitHeld(database: SharedDatabase, change: HeldCommit): Promise<boolean> {
  const { clauses, values } = commitOf(change);
  return (await database.prepared(`WITH ${clauses} SELECT FROM run`, values)).length > 0;
}
