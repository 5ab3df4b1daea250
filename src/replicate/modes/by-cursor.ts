// Reads the rows from a cursor's position on, and commits them a part at a time, each with the position that it reached.
import { readAhead } from '../../connectors/read-ahead.ts';
import { commit } from '../commit.ts';
import type { Step } from '../destination.ts';
import { commitResumably } from '../drafts/drafted.ts';
import { type JobRows, jobRows } from '../job-rows.ts';
import { keyOf, needsKey } from '../keys.ts';
import { showProgress } from '../progress.ts';
import { fitted } from '../select/pushdown.ts';
import { columnNamed } from '../shape.ts';
import type { Work } from '../work.ts';
import { appendDelivery } from './append.ts';
import { CursorScale, higher, lower, type Point } from './cursor-scale.ts';
import { vanished } from './deletes.ts';
import type { Deliver } from './delivery.ts';
import { closeVanished, historyDelivery } from './history.ts';
import { mergeDelivery } from './incremental.ts';
import { findStart, reasonToRestart, type Start, selectFrom, sinceOf } from './position.ts';
import { Sieve } from './sieve.ts';

const COMMIT_ROWS = 100_000;
const FIRST_COMMIT_ROWS = 20_000;
const COMMIT_BYTES = 20 * 1024 * 1024;
const DELIVERIES: Record<string, Deliver> = {
  incremental: mergeDelivery,
  append: appendDelivery,
  history: historyDelivery,
};

interface Reading extends JobRows {
  /** Where the source can commit out of order: the cursor below which it has finished, if there is one. */
  settled?: { value?: string };
}

async function startReading(work: Work, start: Start): Promise<Reading> {
  const { cursor, saved } = start;
  const from = saved.from ?? work.job.plan.start;
  let settled: Reading['settled'];
  const read = await jobRows(work, {
    cursor,
    since: sinceOf(start) ?? from,
    sql: await selectFrom(work, cursor, from),
    async narrow(table, column) {
      const lowest = from === undefined ? undefined : fitted(from, column);
      if (table.settled && !['binary', 'uuid', 'boolean', 'json'].includes(column.type.kind))
        settled = { value: await table.settled(column.name, lowest) };
      return lowest === undefined
        ? []
        : [{ column: column.name, operator: '>=', values: [lowest], orNull: column.nullable }];
    },
  });
  return { ...read, settled };
}

async function loadRows(
  work: Work,
  start: Start,
  { rows, isSorted, stamps, settled }: Reading,
  mode: string,
  key: string[],
) {
  const { job, tally, destination } = work;
  const { saving, saved, replaces } = start;
  const scale = new CursorScale(columnNamed(rows, start.cursor), job.plan.lookback);
  const from = scale.point(saved.from) ?? scale.bound(job.plan.start);
  const mayHoldAny = start.holds === 'anything' && (!saving || (mode === 'append' && saved.settings === undefined));
  const names = rows.columns.map(({ name }) => name);
  // An appended row is not changed, so it never gets the values of a column that came later.
  const columns = mode === 'append' ? (saved.columns ?? names) : [...new Set([...(saved.columns ?? []), ...names])];
  const compared = names.filter((name) => columns.includes(name) && !stamps.includes(name));
  const bounds = {
    from,
    end: scale.bound(job.plan.end),
    mark: mayHoldAny ? ('all' as const) : scale.point(saved.mark),
  };
  const sieve = new Sieve(
    work,
    scale,
    rows.columns.indexOf(scale.column),
    names.map((name) => compared.includes(name)),
    bounds,
  );
  let { holds } = start;
  let isFirst = true;

  function nextFrom(): Point | undefined {
    const reached = settled ? lower(sieve.highestPast, scale.point(settled.value)) : sieve.highestPast;
    return higher(from, reached && scale.back(reached));
  }

  async function commitPart(isLast: boolean): Promise<void> {
    const { fresh, overlap, nulls } = sieve;
    const next = nextFrom();
    const digests = {
      overlap: await sieve.digest([overlap.read()]),
      nulls: isLast ? await sieve.digest([nulls.read()]) : saved.known?.nulls,
    };
    const doubtful = (['nulls', 'overlap'] as const).flatMap((pile) =>
      digests[pile] === saved.known?.[pile] ? [] : sieve[pile],
    );
    const delivery = {
      shape: rows,
      key,
      compared,
      scale,
      fresh,
      doubtful,
      from,
      holds,
      isAscending: sieve.isAscending,
    };
    const hasRows = [fresh, ...doubtful].some(({ count }) => count > 0);
    const found = hasRows || (isFirst && (replaces || !start.stored)) ? await DELIVERIES[mode]?.(work, delivery) : [];
    const steps = (found ?? []).flatMap((step): Step | [] => {
      if (replaces) return { ...step, mode: 'replace' };
      return step.rows.estimatedCount === 0 && start.stored ? [] : step;
    });
    const known = {
      nulls: digests.nulls,
      overlap: isLast && saving ? await sieve.digestFrom(next) : undefined,
    };
    const mark = higher(scale.point(saved.mark), sieve.highest)?.text;
    const checkpoint = {
      ...start.base,
      mode,
      cursor: scale.column.name,
      family: scale.family,
      columns,
      mark,
      from: next?.text,
      known,
    };
    await (commitsInParts ? commit : commitResumably)(work, steps, saving?.(checkpoint));
    start.latest = checkpoint;
    tally.rowsRead += Math.max(fresh.count, steps.at(-1)?.rows.estimatedCount ?? 0);
    fresh.discard();
    overlap.discard();
    holds = holds === 'nothing' ? 'others' : holds;
    isFirst = false;
  }

  // A file would be written anew for each part, and a reload must show its old rows or its new.
  const commitsInParts = isSorted && !!destination.database.sql && !replaces;
  let count = 0;
  // A server's first parts are small, so that it is at work while the rest is being read.
  const leastRows = destination.database.takesOneWriter ? COMMIT_ROWS : FIRST_COMMIT_ROWS;
  for await (const batch of commitsInParts ? readAhead(rows.read(), COMMIT_BYTES) : rows.read()) {
    const partRows = job.plan.commitEvery ?? Math.min(COMMIT_ROWS, leastRows + 2 * (count - sieve.fresh.count));
    const isFull = sieve.fresh.count >= partRows || sieve.fresh.size >= COMMIT_BYTES;
    if (commitsInParts && isFull) await commitPart(false);
    sieve.add(batch);
    count += batch.rows;
    showProgress(work, count, rows.estimatedCount);
  }
  await commitPart(true);
  return scale;
}

export async function loadByCursor(work: Work, cursor: string): Promise<void> {
  const { plan } = work.job;
  let start = await findStart(work, cursor);
  let reading = await startReading(work, start);
  if (reading.rows.columns.length === 0) return;
  const key = keyOf(work, reading.rows, plan.mode === 'history' ? undefined : start.stored);
  const mode = plan.mode !== 'merge' ? plan.mode : key.length > 0 ? 'incremental' : 'append';
  if (key.length === 0 && mode !== 'append') throw needsKey(reading.rows.label, `the mode "${mode}"`);
  const reason = reasonToRestart(work, start, reading.rows, mode);
  if (reason) {
    if (start.saving) work.context.log(`${work.destination.label} is read from its start, as ${reason}.`);
    start = { ...start, saved: {} };
    reading = await startReading(work, start);
  }
  const scale = await loadRows(work, start, reading, mode, key);

  const { deletes = 'skip' } = plan;
  const stored =
    deletes !== 'skip' && mode !== 'append' && start.holds === 'anything' && (await work.destination.stored());
  if (!stored) return;
  const { rows } = await jobRows(work, { sql: await selectFrom(work, cursor, undefined) });
  if (rows.columns.length === 0) return;
  const steps = await (mode === 'history'
    ? closeVanished(work, rows, stored, key, scale)
    : vanished(work, rows, stored, key, deletes));
  await commit(work, steps, start.latest && start.saving?.(start.latest));
}
