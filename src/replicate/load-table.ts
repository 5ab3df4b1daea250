// Loads one table in its mode.
import { Failure } from '../common/failure.ts';
import { TypesRevised } from '../connectors/database.ts';
import { markedColumn, usesMark, usesNextInterval, withMarks } from '../language/replicate/marks.ts';
import { jobRows } from './job-rows.ts';
import { loadByCursor } from './modes/by-cursor.ts';
import { compareTable } from './modes/compare.ts';
import { loadHistory } from './modes/history.ts';
import { loadWhole } from './modes/whole.ts';
import { loadWindows } from './modes/windows.ts';
import { findColumn } from './shape.ts';
import { sourceName, type Work } from './work.ts';

/** A source revises the types of one table at a time, and a SELECT may read several. */
const MOST_REVISIONS = 20;

export async function withSettledTypes<T>(work: () => Promise<T>): Promise<T> {
  for (let revisions = 0; ; revisions++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof TypesRevised) || revisions === MOST_REVISIONS) throw error;
    }
  }
}

/** The one that the user named, else the first of the choices that the table has, else its connection's. */
export async function cursorOf(work: Work): Promise<string | undefined> {
  const { plan, source } = work.job;
  if (plan.mode === 'full' || plan.mode === 'cdc') return undefined;
  const isOurs = (table: string | undefined) =>
    table === undefined || table.toLowerCase() === sourceName(work.job).toLowerCase();
  const choices = plan.cursorChoices?.filter(({ table }) => isOurs(table)).map(({ column }) => column) ?? [];
  if (plan.cursor !== undefined) return plan.cursor;
  if (typeof source === 'string') {
    const marked = markedColumn(source);
    if (choices.length <= 1) return choices[0] ?? (marked?.isSelected ? marked.name : undefined);
    const { rows } = await jobRows(work, { sql: `SELECT * FROM (${withMarks(source, 'NULL', 'NULL')}\n) LIMIT 0` });
    return choices.find((name) => findColumn(rows, name));
  }
  if (choices.length === 0) return source.cursor;
  const rows = await work.tables.rowsOf(source, { mayBeBlank: true });
  const isRenamed = (name: string) => plan.columns?.some(({ as }) => as?.toLowerCase() === name.toLowerCase());
  const found = choices.find((name) => findColumn(rows, name) || isRenamed(name));
  if (found === undefined && rows.columns.length > 0)
    work.context.log(`"${rows.label}" has no column ${choices.join(' or ')}, so all of it is read.`);
  return found;
}

export function needsCursor({ job }: Work): Failure {
  return new Failure(
    `The mode "${job.plan.mode}" needs a cursor for "${sourceName(job)}".`,
    'Name a column that rises whenever a row is added or changed, with "cursor" or --cursor.',
  );
}

export async function loadInMode(work: Work): Promise<void> {
  const { plan, source } = work.job;
  if (plan.comparison) return compareTable(work, plan.comparison);
  const cursor = await cursorOf(work);
  if (typeof source === 'string' && usesMark(source) && (cursor === undefined || usesNextInterval(source)))
    return loadWindows(work, source);
  if (cursor !== undefined) return loadByCursor(work, cursor);
  if (plan.mode === 'incremental' || plan.mode === 'append') throw needsCursor(work);
  return plan.mode === 'history' ? loadHistory(work) : loadWhole(work);
}
