// Keeps every version of a row. The columns' names are CData Sync's.

import { Failure } from '../../common/failure.ts';
import type { Rows } from '../../connectors/database.ts';
import { isTrue } from '../../connectors/loading/conversion.ts';
import type { Column, LogicalType } from '../../connectors/types.ts';
import { checkpointBase, claimTable } from '../claim.ts';
import { commit } from '../commit.ts';
import { alignedWith, isEmpty, type Step, storedColumn } from '../destination.ts';
import { jobRows } from '../job-rows.ts';
import { isUniqueBy, keyOf, needsKey } from '../keys.ts';
import { tallied } from '../progress.ts';
import { lookUp } from '../rows/look-up.ts';
import { type Match, matchRows } from '../rows/match.ts';
import { microsecondsNow, microsecondsOf, spellMicroseconds } from '../rows/microseconds.ts';
import { rowsFrom, Spool } from '../rows/spool.ts';
import { columnsOf, fieldsOf, isMoment, type Row, sameValues, valuesOf } from '../rows/values.ts';
import { keepColumns } from '../shape.ts';
import type { Work } from '../work.ts';
import type { CursorScale } from './cursor-scale.ts';
import type { Delivery } from './delivery.ts';
import { byCursor } from './incremental.ts';

export const HISTORY_COLUMNS = ['_cdatasync_active', '_cdatasync_start', '_cdatasync_end'] as const;
const [ACTIVE, START, END] = HISTORY_COLUMNS;

export const historyColumns = (type: LogicalType): [active: Column, start: Column, end: Column] => [
  { name: ACTIVE, type: { kind: 'boolean' }, nullable: false },
  { name: START, type, nullable: false },
  { name: END, type, nullable: true },
];

interface Versioning {
  rows: Rows;
  key: string[];
  compared: string[];
  scale?: CursorScale;
  /** `changes`: some rows. `all`: every row, so that the others have vanished. `keys`: only every key. */
  covers: 'changes' | 'all' | 'keys';
  stored?: Rows;
}

async function refuseOtherTable(work: Work, stored: Rows | undefined): Promise<void> {
  if (!stored || storedColumn(stored, START)) return;
  if (stored.key.length === 0 && (await isEmpty(stored))) return;
  throw new Failure(
    `The table "${work.destination.label}" exists, and was not made to keep history.`,
    'Drop it, or give the history another name with "as".',
  );
}

/** Closes the versions that have ended, and adds those that have begun. */
async function versionSteps(work: Work, { rows, key, compared, scale, covers, stored }: Versioning): Promise<Step[]> {
  await refuseOtherTable(work, stored);
  const { columns, label } = rows;
  const width = columns.length;
  const [identity, values] = [fieldsOf(columns, key), fieldsOf(columns, compared)];
  const cursor = scale ? columns.findIndex(({ name }) => name === scale.column.name) : -1;
  const isZoned = !scale || !isMoment(scale.column.type) || scale.column.type.kind === 'timestamptz';
  const type = { kind: isZoned ? 'timestamptz' : 'timestamp' } as const;
  const spell = (moment: bigint) => `${spellMicroseconds(moment)}${isZoned ? '+00' : ''}`;
  const now = microsecondsNow();
  const order = scale && cursor >= 0 ? byCursor(scale, cursor) : () => 0;
  const [ended, begun] = [new Spool(work), new Spool(work)];
  const momentAt = (row: Row, index: number) => microsecondsOf(row[index] ?? '');
  const startOf = (version: Row) => momentAt(version, width + 1) ?? 0n;

  /** The source's own time, where it has one that follows the version before. */
  function nextStart(row: Row | undefined, before: Row | undefined): bigint {
    const own = row && scale?.family !== 'number' ? momentAt(row, cursor) : undefined;
    const earliest = before && (momentAt(before, width + 2) ?? startOf(before) + 1n);
    const fits = (moment: bigint) =>
      spellMicroseconds(moment) !== undefined && (earliest === undefined || moment >= earliest);
    return own !== undefined && fits(own) ? own : fits(now) ? now : (earliest ?? now);
  }

  function visit({ fresh, stored: versions }: Match): void {
    const last = versions.reduce<Row | undefined>(
      (best, one) => (best && startOf(best) > startOf(one) ? best : one),
      undefined,
    );
    const added: Row[] = [];
    const isActive = (version: Row | undefined): version is Row => isTrue(version?.[width] ?? 'f');
    const close = (version: Row, at: bigint) => {
      [version[width], version[width + 2]] = ['false', spell(at)];
      if (version === last) ended.addRow([...valuesOf(version, identity), 'false', spell(startOf(version)), spell(at)]);
    };
    if (fresh.length === 0 && covers !== 'changes' && isActive(last)) close(last, nextStart(undefined, last));
    for (const [place, row] of covers === 'keys' ? [] : fresh.sort(order).entries()) {
      const [current, next] = [added.at(-1) ?? last, fresh[place + 1]];
      // Where a key repeats, the source lists old versions too. Of those with one cursor, the last counts.
      const isOld = (next && order(row, next) === 0) || (last && !isUniqueBy(rows, key) && order(row, last) < 0);
      if (isOld || (isActive(current) && sameValues(current, row, values))) continue;
      const start = nextStart(row, current);
      if (isActive(current)) close(current, start);
      added.push([...row, 'true', spell(start), null]);
    }
    for (const version of added) begun.addRow(version);
  }

  const held = stored && alignedWith(stored, [...columns.map(({ name }) => name), ...HISTORY_COLUMNS]);
  const versions = held && (covers === 'changes' ? lookUp(held, rows, identity) : held.read());
  await matchRows({ fresh: rows.read(), stored: versions }, identity, work, visit);

  const own = historyColumns(type);
  const versionKey = [...key, START];
  const closings = ended.as({ label, columns: [...columnsOf(columns, identity), ...own], key: versionKey });
  const steps: Step[] = [{ rows: closings, mode: 'update', isAside: covers !== 'keys', isDeletion: true }];
  if (covers === 'keys') return steps;
  return [...steps, { rows: begun.as({ label, columns: [...columns, ...own], key: versionKey }), mode: 'insert' }];
}

export async function historyDelivery(
  work: Work,
  { shape, fresh, doubtful, holds, ...rest }: Delivery,
): Promise<Step[]> {
  const isNew = holds === 'others' && isUniqueBy(shape, rest.key);
  const stored = isNew ? undefined : await work.destination.stored();
  return versionSteps(work, { ...rest, rows: rowsFrom(shape, [...doubtful, fresh]), covers: 'changes', stored });
}

/** `rows` is the whole source. */
export function closeVanished(
  work: Work,
  rows: Rows,
  stored: Rows,
  key: string[],
  scale: CursorScale,
): Promise<Step[]> {
  return versionSteps(work, { rows: keepColumns(rows, key), key, compared: [], scale, covers: 'keys', stored });
}

/** Compares every row of the source with its latest version. */
export async function wholeVersionSteps(work: Work, rows: Rows, key: string[], stamps: string[] = []): Promise<Step[]> {
  const compared = rows.columns.flatMap(({ name }) => (stamps.includes(name) ? [] : name));
  const covers = work.job.plan.deletes === 'skip' ? 'changes' : 'all';
  return versionSteps(work, { rows, key, compared, covers, stored: await work.destination.stored() });
}

/** For a table with no cursor. */
export async function loadHistory(work: Work): Promise<void> {
  const { rows: read, stamps } = await jobRows(work);
  if (read.columns.length === 0) return;
  const key = keyOf(work, read, undefined);
  if (key.length === 0) throw needsKey(read.label, 'the mode "history"');
  const { saving } = await claimTable(work);
  const rows = tallied(work, read);
  const steps = await wholeVersionSteps(work, rows, key, stamps);
  await commit(work, steps, saving?.(checkpointBase(work, 'history', [])));
}
