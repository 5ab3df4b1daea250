// How far a table's first maximum-value column has come, and below which value no row is still to be committed.
import type { Rows } from '../../connectors/database.ts';
import { momentOf } from '../../connectors/loading/moments.ts';
import type { LogicalType } from '../../connectors/types.ts';
import { CursorScale } from '../../replicate/modes/cursor-scale.ts';
import { spellMicroseconds } from '../../replicate/rows/microseconds.ts';
import { findColumn } from '../../replicate/shape.ts';
import type { Connection } from './pool.ts';
import { firstRow } from './result.ts';
import { type Mark, markOf, plain, type Selection } from './selection.ts';

/** The furthest that a clock with no zone is ahead of UTC. */
const WIDEST_ZONE_MS = 14 * 3_600_000;

export interface Frontier {
  /** The greatest values, the future aside: one row dated next year must not hide all that come before it. */
  top: Mark;
  /** Where the future begins, if a row lies there. */
  future?: Mark;
}

export async function frontierOf(selection: Selection, { sql }: Connection): Promise<Frontier> {
  const greatest = async (condition?: string) => markOf(await firstRow(sql, selection.greatest(condition)));
  const top = selection.cursors.length > 0 ? await greatest() : [];
  const [first] = top;
  if (!first || !(momentOf(first.text) || first.text === 'infinity')) return { top };
  const isZoned = first.kind === 'timestamptz';
  const now = spellMicroseconds(BigInt(Date.now() + (isZoned ? 60_000 : WIDEST_ZONE_MS)) * 1000n) as string;
  if (first.text.replace('T', ' ') <= now) return { top };
  const spelt = now.slice(0, first.kind === 'date' ? 10 : 19).replace(' ', first.text[10] === 'T' ? 'T' : ' ');
  const future = [{ ...first, text: isZoned ? `${spelt}+00` : spelt }];
  return { top: await greatest(selection.compare('<=', future)), future };
}

/** Undefined for values that have no scale. */
export function scaleOf([first]: Mark): CursorScale | undefined {
  if (!first || ['boolean', 'json', 'time', 'binary', 'uuid'].includes(first.kind)) return undefined;
  return new CursorScale({ name: '', type: { kind: first.kind } as LogicalType, nullable: true });
}

/**
 * Asked after `top` was read. Gives `top` itself if every row up to it is committed, or if the database cannot tell.
 * Else it gives a lower value, or none while a writer is taking long.
 */
export async function settledMark(
  table: Rows | undefined,
  selection: Selection,
  from: Mark,
  top: Mark,
  readsAgain: boolean,
): Promise<Mark> {
  const [first, scale] = [top[0], scaleOf(top)];
  const column = table && findColumn(table, plain(selection.cursors[0] ?? ''));
  if (!first || !scale || !column || !table.settled) return top;
  const lowest = from[0]?.kind === first.kind && scale.compare(from[0].text, first.text) <= 0 ? from[0] : undefined;
  const text = await table.settled(column.name, first.kind === 'text' ? undefined : lowest?.text, readsAgain);
  if (text === undefined) return [];
  const [settled, highest] = [scale.rank(text), scale.rank(first.text)];
  return settled !== undefined && highest !== undefined && settled < highest ? [{ ...first, text }] : top;
}
