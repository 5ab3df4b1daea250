// Finds what would fail a replication, without writing anything.
import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { Failure, messageOf } from '../common/failure.ts';
import { withDatabase } from '../connectors/connect.ts';
import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import type { Database } from '../connectors/database.ts';
import { localPath } from '../connectors/local-path.ts';
import { withScratch } from '../connectors/scratch.ts';
import { absentPath, withStandIn } from '../connectors/stand-in.ts';
import { usesMark, withMarks } from '../language/replicate/marks.ts';
import { changeLogOf, describeFollowed } from './cdc/follow.ts';
import { Destination, isEmpty, Listing } from './destination.ts';
import { placeOf } from './ends.ts';
import { jobRows } from './job-rows.ts';
import { planJobs } from './jobs.ts';
import { keyOf, needsKey } from './keys.ts';
import { cursorOf, needsCursor, withSettledTypes } from './load-table.ts';
import { CursorScale } from './modes/cursor-scale.ts';
import { newTally } from './outcome.ts';
import type { ReplicationPlan } from './plan.ts';
import { columnNamed } from './shape.ts';
import { SourceTables, STATE_TABLE } from './source-tables.ts';
import type { Work } from './work.ts';

/** A source whose tables have their columns and no rows. Reading one row of each shows that it may be read. */
function withoutRows(source: Database): Database {
  async function rowsOf(...asked: Parameters<Database['rowsOf']>) {
    const rows = await source.rowsOf(...asked);
    await isEmpty(rows);
    return { label: rows.label, columns: rows.columns, key: rows.key, estimatedCount: 0, async *read() {} };
  }
  return Object.create(source, { rowsOf: { value: rowsOf } });
}

async function checkTable(work: Work): Promise<void> {
  const { job, destination } = work;
  const { mode, comparison } = job.plan;
  const sql = typeof job.source === 'string' && usesMark(job.source) ? withMarks(job.source, 'NULL') : undefined;
  const { rows } = await jobRows(work, { sql });
  const cursor = await cursorOf(work);
  if (cursor === undefined && (mode === 'incremental' || mode === 'append')) throw needsCursor(work);
  if (mode === 'cdc') await describeFollowed(work, changeLogOf(work));
  if (!comparison || comparison.repairs) await destination.database.checkWritable?.(job.destination);
  if (cursor !== undefined || mode === 'cdc' || mode === 'history')
    await destination.database.checkWritable?.({ schema: job.destination.schema, name: STATE_TABLE });
  if (rows.columns.length === 0) return;
  if (cursor !== undefined) new CursorScale(columnNamed(rows, cursor), job.plan.lookback).bound(job.plan.start);
  const key = keyOf(work, rows, await destination.stored());
  if (key.length === 0 && (mode === 'incremental' || mode === 'history'))
    throw needsKey(rows.label, `the mode "${mode}"`);
}

export function checkLocalPlace(settings: ConnectionSettings, context: WorkContext): void {
  if (!/^(sqlite|duckdb|file):/i.test(settings.url)) return;
  let path = localPath({ settings, context });
  while (!existsSync(path)) path = dirname(path);
  try {
    accessSync(path, constants.W_OK);
  } catch {
    throw new Failure(`The connection "${settings.name}" cannot write to ${path}.`, 'Check its permissions.');
  }
}

/** Gives a message for each table that could not be loaded. It throws if none could. */
export function findObstacles(
  from: ConnectionSettings,
  to: ConnectionSettings,
  plan: ReplicationPlan,
  context: WorkContext,
): Promise<string[]> {
  async function check(source: Database, target: Database): Promise<string[]> {
    const tables = await SourceTables.of(withoutRows(source), from.name);
    const [listing, obstacles] = [new Listing(), [] as string[]];
    const note = (error: unknown): [] => {
      obstacles.push(messageOf(error));
      return [];
    };
    for (const table of plan.tables) {
      for (const job of await planJobs({ tables: [table] }, tables, target, placeOf(from, context)).catch(note)) {
        const destination = new Destination(target, listing, job.destination, job.plan);
        const work = { job, tables, destination, context, tally: newTally() };
        await withSettledTypes(() => withScratch((scratch) => checkTable({ ...work, scratch }))).catch(note);
      }
    }
    if (obstacles.length === 0) await planJobs(plan, tables, target, '').catch(note);
    return [...new Set(obstacles)];
  }

  checkLocalPlace(to, context);
  const absent = absentPath(to, context);
  return withDatabase(from, 'read', context, (source) =>
    absent
      ? withStandIn(to, absent, context, (target) => check(source, target))
      : withDatabase(to, 'write', context, (target) => check(source, target)),
  );
}
