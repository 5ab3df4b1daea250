// Where a load with a cursor starts.

import type { Rows } from '../../connectors/database.ts';
import { decodeRows } from '../../connectors/formats/wire.ts';
import { quoteText } from '../../connectors/loading/sql-text.ts';
import { usesMark, withMarks } from '../../language/replicate/marks.ts';
import { filterText } from '../../language/replicate/select.ts';
import type { Checkpoint } from '../checkpoints.ts';
import { alignedWith, storedColumn } from '../destination.ts';
import { isMoment, isNumber } from '../rows/values.ts';
import { findColumn } from '../shape.ts';
import { sourceName, type Work } from '../work.ts';
import { CursorScale, higher, type Point } from './cursor-scale.ts';

/** What decides which rows a position has covered. When any of it changes, the table is read from its start. */
export function settingsOf({ job: { plan, source } }: Work, cursor?: string): unknown {
  const filter = typeof source !== 'string' ? plan.where : usesMark(source) ? undefined : filterText(source);
  return [plan.mode, cursor?.toLowerCase(), filter, plan.key, plan.start, plan.deletes === 'soft'];
}

/** A file keeps no checkpoint, as none could commit with it. Its own rows say how far it has come. */
export async function positionInFile(work: Work, stored: Rows, cursor: string): Promise<Partial<Checkpoint>> {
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
  return { from: top && scale?.back(top)?.text, family: scale?.family };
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
