// CHECKCACHE: compares a destination table with its source, and mends it if asked to.

import { Failure } from '../../common/failure.ts';
import type { Rows } from '../../connectors/database.ts';
import { decodeRows } from '../../connectors/formats/wire.ts';
import { checkpointsOf } from '../claim.ts';
import { commit } from '../commit.ts';
import { type Step, storedColumn } from '../destination.ts';
import { jobRows } from '../job-rows.ts';
import { keyOf, needsKey } from '../keys.ts';
import type { Comparison } from '../plan.ts';
import { tallied } from '../progress.ts';
import { type Match, matchRows } from '../rows/match.ts';
import { microsecondsOf } from '../rows/microseconds.ts';
import { Spool } from '../rows/spool.ts';
import { columnsOf, fieldsOf, type Row, sameValues, valuesOf } from '../rows/values.ts';
import { computeRows } from '../select/compute.ts';
import { columnNamed } from '../shape.ts';
import type { Work } from '../work.ts';
import { alignedWithMark, alive, DELETED, deletion, isMarked } from './deletes.ts';
import { HISTORY_COLUMNS } from './history.ts';

/** Whether a row was modified between START and END. */
async function windowOf(work: Work, rows: Rows, { start, end }: Comparison): Promise<(row: Row) => boolean> {
  if (start === undefined && end === undefined) return () => true;
  const { source, destination } = work.job;
  const saved = [...(await checkpointsOf(work).read()).values()].find(
    ({ table, cursor }) => table === destination.name && cursor,
  );
  const cursor = saved?.cursor ?? (typeof source === 'string' ? undefined : source.cursor);
  if (cursor === undefined) {
    throw new Failure(
      `START and END need the check column of "${destination.name}", and it has none.`,
      'Replicate the table WITH IncrementalCheckColumns first, or leave them out.',
    );
  }
  const index = rows.columns.indexOf(columnNamed(rows, cursor));
  const sql = `SELECT (${start ?? 'NULL'})::TIMESTAMPTZ AS "start", (${end ?? 'NULL'})::TIMESTAMPTZ AS "end"`;
  let bounds: (bigint | undefined)[] = [];
  for await (const batch of (await computeRows(sql, 'START and END', work.tables.finder, work)).read()) {
    bounds = decodeRows(batch)
      .flat()
      .map((text) => microsecondsOf(text ?? ''));
  }
  const [lowest, highest] = bounds;
  return (row) => {
    const moment = microsecondsOf(row[index] ?? '');
    return moment !== undefined && moment >= (lowest ?? moment) && moment <= (highest ?? moment);
  };
}

export async function compareTable(work: Work, comparison: Comparison): Promise<void> {
  const { destination, tally } = work;
  const stored = await destination.stored();
  if (!stored || storedColumn(stored, HISTORY_COLUMNS[0])) {
    const fault = stored ? 'keeps history' : 'does not exist in the destination';
    throw new Failure(`The table "${destination.label}" ${fault}, so it cannot be checked.`, 'REPLICATE it instead.');
  }
  const { rows: read, stamps } = await jobRows(work);
  if (read.columns.length === 0) throw new Failure(`"${read.label}" has no columns to compare.`, 'Check the source.');
  const rows = tallied(work, read);
  const names = rows.columns.map(({ name }) => name);
  const compared = names.filter((name) => !stamps.includes(name));
  const key = keyOf(work, rows, stored);
  const { repairs, skipsModified, skipsDeleted, start, end } = comparison;
  if (key.length === 0 && (skipsModified || skipsDeleted || start || end))
    throw needsKey(rows.label, 'SKIP, START or END');
  const deletes = storedColumn(stored, DELETED.name) ? 'soft' : 'hard';
  const held = alignedWithMark(stored, names, deletes);
  const [identity, values] = [
    fieldsOf(rows.columns, key.length > 0 ? key : compared),
    fieldsOf(rows.columns, compared),
  ];
  const isInWindow = await windowOf(work, rows, comparison);
  const found = { missing: 0, different: 0, extra: 0 };
  const [wanted, unwanted] = [new Spool(work), new Spool(work)];

  function visit(match: Match): void {
    const present = match.stored.filter((row) => !isMarked(row, names));
    const [row, old] = [match.fresh.at(-1), present[0]];
    if (key.length === 0) {
      found.missing += Math.max(0, match.fresh.length - present.length);
      found.extra += Math.max(0, present.length - match.fresh.length);
    } else if (row && isInWindow(row) && !(old && (skipsModified || sameValues(row, old, values)))) {
      found[old ? 'different' : 'missing']++;
      wanted.addRow(row);
    } else if (!row && old && !skipsDeleted && isInWindow(old)) {
      found.extra++;
      unwanted.addRow(valuesOf(old, identity));
    }
  }
  await matchRows({ fresh: rows.read(), stored: held.read() }, identity, work, visit);
  tally.differences = found;
  if (!repairs || found.missing + found.different + found.extra === 0) return;

  const keys = unwanted.as({ label: rows.label, columns: columnsOf(held.columns, identity), key: [] });
  const byKey: Step[] = [
    ...deletion(keys, deletes),
    { rows: alive(wanted.as(rows), deletes), mode: 'upsert', declaredKey: key },
  ];
  await commit(work, key.length > 0 ? byKey : [{ rows: read, mode: 'replace' }]);
}
