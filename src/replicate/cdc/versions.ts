// A history that is fed from the log. Each change closes its row's version, and most begin another.

import { Failure } from '../../common/failure.ts';
import { bytesOf, type ChangeEvent, type LoggedRow, type LoggedTable } from '../../connectors/changes.ts';
import type { Rows } from '../../connectors/database.ts';
import { decodeRows } from '../../connectors/formats/wire.ts';
import type { Column } from '../../connectors/types.ts';
import type { Step } from '../destination.ts';
import { nameInSource } from '../job-rows.ts';
import { needsKey } from '../keys.ts';
import { historyColumns } from '../modes/history.ts';
import { microsecondsNow, spellMicroseconds } from '../rows/microseconds.ts';
import { Spool } from '../rows/spool.ts';
import { columnsOf, fieldsOf, identityOf, type Row, sameValues, valuesOf } from '../rows/values.ts';
import { columnNamed } from '../shape.ts';
import type { Work } from '../work.ts';
import { Fold } from './fold.ts';

const [ACTIVE, START, END] = historyColumns({ kind: 'timestamptz' });

let lastMoment = 0n;

/** A version's start is part of its key, so no two changes get the same. */
function nextMoment(): string {
  const now = microsecondsNow();
  lastMoment = (now > lastMoment ? now : lastMoment) + 1n;
  return `${spellMicroseconds(lastMoment)}+00`;
}

export function checkVersionable({ job, destination }: Work, { rows, logsOldRows }: LoggedTable, key: string[]): void {
  const cannot = `The history of "${rows.label}" cannot be fed from the log`;
  if (key.length === 0) throw needsKey(rows.label, 'a history');
  if (!destination.database.sql)
    throw new Failure(`${cannot} into a file.`, 'Make the destination a database, or use the mode "history".');
  if (typeof job.source === 'string' || job.plan.where !== undefined || job.plan.types?.length || job.plan.cutsText)
    throw new Failure(`${cannot} through a SELECT or other types.`, 'Compute on the history in a view.');
  if (logsOldRows) return;
  throw new Failure(
    `${cannot}, which leaves some of its values out.`,
    'In PostgreSQL, run ALTER TABLE … REPLICA IDENTITY FULL. Otherwise use the mode "history".',
  );
}

/** It folds nothing, as every change counts. */
export class Versions extends Fold {
  private readonly changes: ChangeEvent[] = [];

  override add(change: ChangeEvent): void {
    this.events++;
    this.changes.push(change);
  }

  /** `result` has the columns and the key that the destination gets of the `source`. */
  steps(work: Work, source: Rows, result: Rows): Step[] {
    const { label, columns, key } = result;
    const places = columns.map(({ name }) => source.columns.indexOf(columnNamed(source, nameInSource(work, name))));
    const identity = fieldsOf(columns, key);
    const values = fieldsOf(
      columns,
      columns.map(({ name }) => name),
    );
    function decoded(logged: LoggedRow | undefined): Row | undefined {
      const [row] = logged ? decodeRows({ bytes: bytesOf(logged), rows: 1 }) : [];
      return row && places.map((place) => row[place] ?? null);
    }

    const begun: Row[] = [];
    const current = new Map<string, Row>();
    /** Of the stored versions: the key and the end of some, and the end of all the others. */
    const ended = new Map<string, Row>();
    let allEnded: string | undefined;
    const end = (version: Row, at: string) => version.splice(-3, 3, 'false', version.at(-2) ?? null, at);
    function close(row: Row, at: string): void {
      const id = identityOf(row, identity);
      const version = current.get(id);
      if (version) end(version, at);
      else if (!ended.has(id) && allEnded === undefined) ended.set(id, [...valuesOf(row, identity), at]);
      current.delete(id);
    }

    const closesGone = work.job.plan.deletes !== 'skip';
    for (const change of this.changes) {
      const [before, after, at] = [decoded(change.before), decoded(change.after), nextMoment()];
      if (change.kind === 'truncate' && closesGone) {
        for (const version of current.values()) end(version, at);
        current.clear();
        allEnded ??= at;
      }
      if (before && after && sameValues(before, after, values)) continue;
      if (before && closesGone) close(before, at);
      if (!after) continue;
      close(after, at);
      const version = [...after, 'true', at, null];
      begun.push(version);
      current.set(identityOf(after, identity), version);
    }

    function spooled(rows: Row[], own: Column[], ownKey: string[]): Rows {
      const spool = new Spool(work);
      for (const row of rows) spool.addRow(row);
      return spool.as({ label, columns: own, key: ownKey });
    }
    /** The destination cannot be asked for the current versions' starts, so they are found by their mark, and then by their end. */
    const closings = (rows: Row[], found: Column[]): Step[] =>
      [ACTIVE, END].map((by) => ({
        rows: spooled(
          rows.map((row) => [...row, String(by === ACTIVE)]),
          [...found, END, ACTIVE],
          [...found, by].map(({ name }) => name),
        ),
        mode: 'update',
        isAside: true,
      }));
    return [
      ...closings([...ended.values()], columnsOf(columns, identity)),
      ...closings(allEnded === undefined ? [] : [[allEnded]], []),
      { rows: spooled(begun, [...columns, ACTIVE, START, END], [...key, START.name]), mode: 'insert' },
    ];
  }
}
