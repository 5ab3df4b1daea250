// A SELECT that filters by REPLICATE_LASTMODTIME() and REPLICATE_NEXTINTERVAL() itself is run for one window of time
// after another, up to the present.

import { Failure } from '../../common/failure.ts';
import { decodeRows } from '../../connectors/formats/wire.ts';
import { markedColumn, usesNextInterval, withMarks } from '../../language/replicate/marks.ts';
import { quoteText } from '../../language/sql/literal.ts';
import { checkpointBase, claimTable } from '../claim.ts';
import { commit } from '../commit.ts';
import { alignedWith } from '../destination.ts';
import { jobRows } from '../job-rows.ts';
import { keyOf } from '../keys.ts';
import { type TablePlan, USUAL_INTERVAL } from '../plan.ts';
import { showProgress } from '../progress.ts';
import { microsecondsNow, microsecondsOf, spellMicroseconds } from '../rows/microseconds.ts';
import { findColumn } from '../shape.ts';
import { sourceName, type Work } from '../work.ts';
import { USUAL_LOOKBACK_MS } from './cursor-scale.ts';

const MINUTES = { minutes: 1, hours: 60, days: 1440, weeks: 10_080 };
const FIRST_MOMENT = microsecondsOf('0001-01-01') as bigint;

function after(moment: bigint, { count, unit }: NonNullable<TablePlan['interval']>): bigint {
  if (unit !== 'months' && unit !== 'years') return moment + BigInt(count * MINUTES[unit]) * 60_000_000n;
  const date = new Date(Number(moment / 1000n));
  date.setUTCMonth(date.getUTCMonth() + count * (unit === 'years' ? 12 : 1));
  return BigInt(date.getTime()) * 1000n;
}

function momentIn(text: string): bigint {
  const moment = microsecondsOf(text);
  if (moment !== undefined) return moment;
  throw new Failure(`"${text}" is not a date.`, 'Write 2024-01-31, or 2024-01-31 08:00:00.');
}

/** The lowest value of the column that the SELECT compares with the mark. Undefined if the table has none. */
async function earliestInSource(work: Work, sql: string): Promise<bigint | undefined> {
  const name = markedColumn(sql)?.name;
  const table = name === undefined ? undefined : await work.tables.rowsNamed(sourceName(work.job), false);
  const column = table && findColumn(table, name ?? '');
  if (!table || !column)
    throw new Failure('The first window has no start.', "Give one, as in WITH ReplicateStartDate = '2024-01-01'.");
  let earliest: bigint | undefined;
  for await (const batch of alignedWith(table, [column.name]).read()) {
    for (const [text] of decodeRows(batch)) {
      const moment = text ? momentIn(text) : undefined;
      if (moment !== undefined && (earliest === undefined || moment < earliest)) earliest = moment;
    }
  }
  return earliest;
}

export async function loadWindows(work: Work, sql: string): Promise<void> {
  const { job, destination, tally } = work;
  const { start, end, lookback, interval = USUAL_INTERVAL } = job.plan;
  const { found, saving } = await claimTable(work);
  const base = checkpointBase(work, 'windows', ['windows', start]);
  const stored = await destination.stored();
  let replaces = !!(job.plan.reloads || found?.reloads);
  const saved = stored && !replaces && found?.settings === base.settings ? found.from : undefined;
  const isBounded = usesNextInterval(sql);
  const now = microsecondsNow();
  const last: bigint = end !== undefined && momentIn(end) < now ? momentIn(end) : now;
  const first = saved ?? start;
  let from =
    first !== undefined ? momentIn(first) : isBounded ? ((await earliestInSource(work, sql)) ?? last) : FIRST_MOMENT;
  const literal = (moment: bigint) => `TIMESTAMP ${quoteText(spellMicroseconds(moment) ?? '')}`;
  const back = BigInt(lookback && 'milliseconds' in lookback ? lookback.milliseconds : USUAL_LOOKBACK_MS) * 1000n;

  for (let isFirst = true; isFirst || from < last; isFirst = false) {
    const to = isBounded && after(from, interval) < last ? after(from, interval) : from > last ? from : last;
    const { rows } = await jobRows(work, { sql: withMarks(sql, literal(from), literal(to)) });
    const key = keyOf(work, rows, stored);
    if (key.length === 0 && !isBounded) {
      throw new Failure(
        `The rows for "${destination.label}" have neither a key nor their check column, so a second run would double some.`,
        'Select the check column too, or declare a PRIMARY KEY.',
      );
    }
    // Rows with no key cannot be matched, so with no position they start again from nothing.
    replaces ||= isFirst && key.length === 0 && saved === undefined;
    // Rows with a key may come twice, so the next run looks back for late commits.
    const next =
      key.length > 0 && to === now && to - back > from ? to - back : key.length > 0 && to === now ? from : to;
    const checkpoint = { ...base, mark: spellMicroseconds(to), from: spellMicroseconds(next) };
    const mode = replaces ? 'replace' : key.length > 0 ? 'upsert' : 'insert';
    const step = { rows, mode, declaredKey: key.length > 0 ? key : undefined } as const;
    await commit(work, [step], saving?.(checkpoint));
    tally.rowsRead += rows.estimatedCount ?? 0;
    showProgress(work, tally.rowsRead);
    [from, replaces] = [to, false];
  }
}
