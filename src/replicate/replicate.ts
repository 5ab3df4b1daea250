// Carries out a plan, one table after the other. Each table is loaded whole or not at all.
import { formatDuration } from '../common/duration.ts';
import { withDatabase } from '../connectors/connect.ts';
import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import { type Database, displayName, loadTable, type Rows, TypesRevised } from '../connectors/database.ts';
import { type Scratch, withScratch } from '../connectors/scratch.ts';
import type { RowBatch } from '../connectors/types.ts';
import { quoteName } from '../language/sql/token.ts';
import { type Job, planJobs } from './jobs.ts';
import { type LossReport, reportLosses } from './losses.ts';
import type { ReplicationPlan } from './plan.ts';
import { computeRows } from './select/compute.ts';
import { chooseColumns, columnNamed, declareTypes, dropColumns } from './shape.ts';
import { SourceTables } from './source-tables.ts';

export interface Counts {
  rowsRead: number;
  rowsWritten: number;
}

/** A source revises the types of one table at a time, and a SELECT may read several. */
const MOST_REVISIONS = 20;

async function sourceRows(
  { plan, source, destination }: Job,
  tables: SourceTables,
  scratch: Scratch,
  context: WorkContext,
) {
  if (typeof source === 'string') return computeRows(source, destination.name, tables.finder, scratch, context);
  const rows = await tables.rowsOf(source);
  if (plan.where === undefined) return rows;
  const chosen = plan.columns?.map(({ name }) => quoteName(columnNamed(rows, name).name)).join(', ') ?? '*';
  const select = `SELECT ${chosen} FROM ${quoteName(source.name)} WHERE (${plan.where}\n)`;
  const find = async (name: string, required: boolean) => (name === source.name ? rows : tables.finder(name, required));
  return computeRows(select, rows.label, find, scratch, context);
}

function shaped(rows: Rows, { plan, source, destination }: Job, tables: SourceTables): Rows {
  const { columns, excluded = [], types = [] } = plan;
  const chosen = columns ? chooseColumns(rows, columns) : rows;
  const dropped = excluded.filter(({ table }) => table === undefined || tables.get(table) === source);
  return declareTypes(
    dropColumns(
      chosen,
      dropped.map(({ column }) => column),
    ),
    displayName(destination),
    types,
  );
}

/** Tells `onCount` how far the latest reading has come. */
function counted(rows: Rows, onCount: (count: number) => void): Rows {
  async function* counting(batches: AsyncIterable<RowBatch>): AsyncIterable<RowBatch> {
    let count = 0;
    onCount(count);
    for await (const batch of batches) {
      count += batch.rows;
      onCount(count);
      yield batch;
    }
  }
  const binary = rows.shortcuts?.postgresBinary;
  return {
    ...rows,
    read: () => counting(rows.read()),
    shortcuts: { ...rows.shortcuts, postgresBinary: binary && (() => counting(binary())) },
  };
}

function runJob(job: Job, tables: SourceTables, target: Database, context: WorkContext): Promise<Counts> {
  return withScratch(async (scratch) => {
    const label = displayName(job.destination);
    context.progress({ label, rows: 0 });
    const rows = shaped(await sourceRows(job, tables, scratch, context), job, tables);
    let rowsRead: number | undefined;
    const onCount = (count: number) => {
      rowsRead = count;
      context.progress({
        label,
        rows: count,
        fraction: rows.estimatedCount ? Math.min(count / rows.estimatedCount, 1) : undefined,
      });
    };
    const rowsWritten = await loadTable(target, {
      table: job.destination,
      rows: counted(rows, onCount),
      mode: job.plan.mode,
      declaredKey: job.plan.key?.map((name) => columnNamed(rows, name).name),
    });
    // A destination that takes a shortcut reads the rows by itself, from a file that knows their number.
    return { rowsRead: rowsRead ?? rows.estimatedCount ?? rowsWritten, rowsWritten };
  });
}

async function withSettledTypes<T>(work: () => Promise<T>): Promise<T> {
  for (let revisions = 0; ; revisions++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof TypesRevised) || revisions === MOST_REVISIONS) throw error;
    }
  }
}

function summary({ rowsRead, rowsWritten }: Counts, milliseconds: number): string {
  const number = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ',');
  const superseded =
    rowsRead > rowsWritten ? ` (${number(rowsRead - rowsWritten)} more gave way to a later row with the same key)` : '';
  return `${number(rowsWritten)} ${rowsWritten === 1 ? 'row' : 'rows'} in ${formatDuration(milliseconds)}${superseded}`;
}

async function runJobs(jobs: Job[], tables: SourceTables, target: Database, context: WorkContext): Promise<Counts> {
  const total = { rowsRead: 0, rowsWritten: 0 };
  for (const [index, job] of jobs.entries()) {
    const started = performance.now();
    const progress: WorkContext['progress'] = ({ label, rows, fraction }) => {
      const isKnown = fraction !== undefined || jobs.length > 1;
      context.progress({
        label,
        rows: total.rowsRead + rows,
        fraction: isKnown ? (index + (fraction ?? 0)) / jobs.length : undefined,
      });
    };
    const counts = await withSettledTypes(() => runJob(job, tables, target, { ...context, progress }));
    total.rowsRead += counts.rowsRead;
    total.rowsWritten += counts.rowsWritten;
    context.log(`${displayName(job.destination)}: ${summary(counts, performance.now() - started)}`);
  }
  return total;
}

export function replicate(
  from: ConnectionSettings,
  to: ConnectionSettings,
  plan: ReplicationPlan,
  context: WorkContext,
): Promise<Counts & LossReport> {
  return withDatabase(from, 'read', context, (source) =>
    withDatabase(to, 'write', context, async (target) => {
      const tables = await SourceTables.of(source, from.name);
      const counts = await runJobs(await planJobs(plan, tables, target), tables, target, context);
      return { ...counts, ...reportLosses(source.lossyChanges?.() ?? [], context) };
    }),
  );
}
