// The rows that generate_table_fetch has yet to give. It sees no rows, so it waits for those that may get company.
import { setTimeout as delay } from 'node:timers/promises';
import { microsecondsOf } from '../../replicate/rows/microseconds.ts';
import { frontierOf, settledMark } from './frontier.ts';
import type { Connection } from './pool.ts';
import { firstRow } from './result.ts';
import { type Mark, markOf, type Selection } from './selection.ts';

const QUARTER_HOUR = 900_000;

export interface Reached {
  mark: Mark;
  /** How many rows were given at the mark, and in the future. When either has more, it is given again. */
  atMark?: number;
  ahead?: number;
}

/** A column of whole seconds gets more rows until its second is over. Zones differ by quarters of an hour. */
async function secondOver([first]: Mark): Promise<void> {
  const stamp = first && /:\d\d(Z|[-+][\d:]+)?$/.test(first.text) ? microsecondsOf(first.text) : undefined;
  if (stamp === undefined) return;
  const age = (((Date.now() - Number(stamp / 1000n)) % QUARTER_HOUR) + QUARTER_HOUR) % QUARTER_HOUR;
  if (age < 1000) await delay(1000 - age);
}

export async function newRange(
  selection: Selection,
  connection: Connection,
  before: Reached,
): Promise<{ range: string | undefined; count: number; reached: Reached }> {
  const { sql } = connection;
  const countOf = async (...conditions: (string | undefined)[]) =>
    Number((await firstRow(sql, selection.select('count(*)', conditions)))[0]?.text);
  if (selection.cursors.length === 0) return { range: undefined, count: await countOf(), reached: before };

  const from = before.mark;
  const { top, future } = await frontierOf(selection, connection);
  await secondOver(top);
  const settled = await settledMark(await connection.rowsIfTable(selection.table), selection, from, top, false);
  const later = selection.compare('>', from);
  const limit = selection.compare(settled === top ? '<=' : '<', settled);
  const to = limit ? markOf(await firstRow(sql, selection.greatest(later, limit))) : [];
  const mark = to.length > 0 ? to : from;

  const at = (values: Mark) => `${selection.compare('>=', values)} AND ${selection.compare('<=', values)}`;
  const beyond = future && [later, selection.compare('>', future)].filter(Boolean).join(' AND ');
  const atMark = to.length > 0 ? await countOf(at(to)) : undefined;
  const tied = before.atMark === undefined ? undefined : await countOf(at(from));
  const ahead = beyond ? await countOf(beyond) : 0;
  const parts = [
    to.length > 0 && [later, selection.compare('<=', to)].filter(Boolean).join(' AND '),
    (tied ?? 0) > (before.atMark ?? 0) && at(from),
    ahead > (before.ahead ?? 0) && beyond,
    // The first run also takes the rows that have no value to compare.
    from.length === 0 && before.ahead === undefined && `${selection.cursors[0]} IS NULL`,
    from.length === 0 &&
      to.length > 1 &&
      `${selection.compare('<=', to.slice(0, 1))} AND (${selection.cursors.join(' IS NULL OR ')} IS NULL)`,
  ].filter(Boolean);
  const range = parts.length > 1 ? `(${parts.join(' OR ')})` : parts[0] || undefined;
  return { range, count: range ? await countOf(range) : 0, reached: { mark, atMark: atMark ?? tied, ahead } };
}
