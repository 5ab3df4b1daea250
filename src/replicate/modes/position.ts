// Where a load with a cursor starts.

import type { Rows } from '../../connectors/database.ts';
import { decodeRows } from '../../connectors/formats/wire.ts';
import { momentOf } from '../../connectors/loading/moments.ts';
import { usesMark, withMarks } from '../../language/replicate/marks.ts';
import { filterText } from '../../language/replicate/select.ts';
import { quoteText } from '../../language/sql/literal.ts';
import type { Checkpoint } from '../checkpoints.ts';
import { type Claim, checkpointBase, claimTable } from '../claim.ts';
import { alignedWith, isEmpty, storedColumn } from '../destination.ts';
import { isMoment, isNumber } from '../rows/values.ts';
import { columnNamed, findColumn } from '../shape.ts';
import { sourceName, type Work } from '../work.ts';
import { CursorScale, higher, type Point } from './cursor-scale.ts';
import type { Delivery } from './delivery.ts';

/** What decides which rows a position has covered. When any of it changes, the table is read from its start. */
export function settingsOf({ job: { plan, source } }: Work, cursor?: string): unknown {
  const filter = typeof source !== 'string' ? plan.where : usesMark(source) ? undefined : filterText(source);
  return [plan.mode, cursor?.toLowerCase(), filter, plan.key, plan.start, plan.deletes === 'soft'];
}

/** A file keeps no checkpoint, as none could commit with it. Its own rows say how far it has come. */
async function positionInFile(work: Work, stored: Rows, cursor: string): Promise<Partial<Checkpoint>> {
  const { sql, takesOneWriter } = work.tables.database;
  const column = storedColumn(stored, cursor);
  // Nor can it say whether a transaction was still open, so a server is read whole, as the file is anyway.
  if (!column || (sql && !takesOneWriter)) return {};
  let top: Point | undefined;
  let scale: CursorScale | undefined;
  for await (const batch of alignedWith(stored, [cursor]).read()) {
    for (const [text] of decodeRows(batch)) {
      if (text === null || text === undefined) continue;
      scale ??= new CursorScale(column, work.job.plan.lookback);
      const point = scale.point(text);
      if (point && !scale.isFuture(point.text, point.rank)) top = higher(top, point);
    }
  }
  return { from: top && scale?.back(top)?.text, mark: top?.text, family: scale?.family };
}

/**
 * What an API is asked to start from. It knows how its own text rises, and might refuse the mere start of a value. A
 * load that was cut off has no `overlap`, and may not have reached every value before its mark.
 */
export function sinceOf({ saved: { family, mark, from, known }, saving }: Start): string | undefined {
  const isFinished = !saving || known?.overlap !== undefined;
  return family === 'text' && mark !== undefined && !momentOf(mark) && isFinished ? mark : from;
}

/** The job's SELECT, with REPLICATE_LASTMODTIME() as the lowest cursor that is wanted. */
export async function selectFrom(work: Work, cursor: string, from: string | undefined): Promise<string | undefined> {
  const { source } = work.job;
  if (typeof source !== 'string' || !usesMark(source)) return undefined;
  const table = await work.tables.rowsNamed(
    sourceName(work.job),
    false,
    from ? { column: cursor, value: from } : undefined,
  );
  const { type } = (table && findColumn(table, cursor)) ?? { type: { kind: 'timestamp' } as const };
  if (isNumber(type))
    return withMarks(source, from !== undefined && Number.isFinite(Number(from)) ? `(${from})` : '(-1e38)');
  if (!isMoment(type)) return withMarks(source, quoteText(from ?? ''));
  return withMarks(
    source,
    `${type.kind === 'timestamptz' ? 'TIMESTAMPTZ' : 'TIMESTAMP'} ${quoteText(from ?? '0001-01-01')}`,
  );
}

export interface Start {
  cursor: string;
  /** Absent in a file. */
  saving?: Claim['saving'];
  latest?: Checkpoint;
  base: Checkpoint;
  saved: Partial<Checkpoint>;
  stored?: Rows;
  holds: Delivery['holds'];
  replaces: boolean;
}

export async function findStart(work: Work, cursor: string): Promise<Start> {
  const { job, destination } = work;
  const { found, saving } = await claimTable(work);
  const base = checkpointBase(work, job.plan.mode, settingsOf(work, cursor));
  const stored = await destination.stored();
  const reloads = job.plan.reloads || found?.reloads;
  const isBare = !stored || (await isEmpty(stored));
  const replaces = !!reloads && !isBare && job.plan.mode !== 'history';
  const start = {
    cursor,
    saving,
    base,
    stored,
    replaces,
    holds: isBare || replaces ? 'nothing' : 'anything',
  } as const;
  if (reloads || !stored) return { ...start, saved: {} };
  if (!saving) return { ...start, saved: await positionInFile(work, stored, cursor) };
  // A table that rows are appended to may be emptied by whoever consumes them.
  const isValid = found?.settings === base.settings && (!isBare || found.mode === 'append');
  return { ...start, saved: isValid ? found : {} };
}

/** Why the saved position does not hold for these rows. */
export function reasonToRestart(work: Work, { saved, cursor }: Start, rows: Rows, mode: string): string | undefined {
  if (saved.family && saved.family !== new CursorScale(columnNamed(rows, cursor)).family)
    return 'its cursor has another type';
  if (saved.settings && saved.mode !== mode) return 'its key has changed';
  const added = rows.columns.find(({ name }) => saved.columns && !saved.columns.includes(name));
  return added && mode === 'incremental' && work.tables.database.sql
    ? `it has the new column "${added.name}"`
    : undefined;
}
