// Turns a plan into one job for each destination table, before any row is touched.

import { Failure } from '../common/failure.ts';
import {
  type Database,
  displayName,
  newTableName,
  sourceLabel,
  type TableEntry,
  type TableName,
} from '../connectors/database.ts';
import { foldCase } from '../connectors/loading/layout.ts';
import type { ReplicationPlan, TablePlan } from './plan.ts';
import type { SourceTables } from './source-tables.ts';
import { hashOf, sourceName } from './work.ts';

export interface Job {
  plan: TablePlan;
  /** A table, or a SELECT. */
  source: TableEntry | string;
  destination: TableName;
  /** Names its checkpoint. It is the same on every run that loads this source table into this destination. */
  id: string;
  /** The place of its plan among the task's. */
  planned: number;
  /** The jobs that must end before it starts. */
  after: Job[];
  /** Whether other tables of the destination refer to its rows. */
  isReferenced?: boolean;
}

function sourcesOf({ source }: TablePlan, tables: SourceTables, named: Set<TableEntry>): Job['source'][] {
  switch (source.kind) {
    case 'select':
      return [source.sql];
    case 'table':
      return [tables.get(source.name)];
    case 'everything':
      return tables.matching();
    case 'pattern': {
      const left = new Set([...named, ...(source.except ?? []).map((name) => tables.get(name))]);
      const found = tables.matching(source.pattern).filter((entry) => !left.has(entry));
      for (const entry of found) named.add(entry);
      return found;
    }
  }
}

function wantedName({ destination, source: planned }: TablePlan, source: Job['source'], target: Database): TableName {
  if (typeof destination === 'object') return destination;
  if (destination !== undefined) return newTableName(target, destination);
  if (typeof source !== 'string') {
    // A whole database keeps its schemas, or tables of the same name would land on each other.
    return {
      schema: planned.kind === 'everything' && !source.inDefaultSchema ? source.schema : undefined,
      name: source.name,
    };
  }
  if (target.holdsOneTable) return { name: 'result' };
  throw new Failure('The SELECT reads no table that its destination could be named after.', 'Name the destination.');
}

function destinationOf(wanted: TableName, { toSchema, prefix = '' }: TablePlan, target: Database): TableName {
  const schema = wanted.schema ?? toSchema;
  const name = prefix + wanted.name;
  if (schema === undefined) return { name };
  return target.hasSchemas ? { schema, name } : { name: `${schema}_${name}` };
}

function identity(table: TableName, target: Database): string {
  if (target.holdsOneTable) return '';
  return target.ignoresCase ? foldCase(displayName(table)) : displayName(table);
}

/** Statements may merge into one table on purpose. A load that would wipe out an earlier one is a mistake. */
function refuseClashes(jobs: Job[], target: Database): void {
  const label = ({ source }: Job) =>
    typeof source === 'string' ? 'a SELECT' : `"${source.alias ?? sourceLabel(source)}"`;
  const claims = new Map<string, Job>();
  for (const job of jobs) {
    const earlier = claims.get(identity(job.destination, target));
    claims.set(identity(job.destination, target), job);
    if (!earlier) continue;
    job.after.push(earlier);
    const keepsRows = /^(merge|incremental|append)$/.test(job.plan.mode) && !job.plan.reloads;
    const isMeant = job.plan.destination !== undefined && !target.holdsOneTable;
    if (keepsRows && (isMeant || earlier.source === job.source)) continue;
    const both = `Both ${label(earlier)} and ${label(job)} would be loaded into`;
    throw target.holdsOneTable
      ? new Failure(`${both} one file.`, 'Choose one table, or make the destination a folder.')
      : new Failure(`${both} "${displayName(job.destination)}".`, 'Give one of them another name.');
  }
}

/** Moves each table after those that it refers to in the destination, and otherwise keeps the order. */
async function parentsFirst(jobs: Job[], target: Database): Promise<Job[]> {
  const references = ((jobs.length > 1 || jobs[0]?.plan.mode === 'cdc') && (await target.listReferences?.())) || [];
  const is = (job: Job, entry: TableEntry) =>
    [sourceLabel(entry), displayName(entry)].some(
      (name) => identity({ name }, target) === identity(job.destination, target),
    );
  const [seen, ordered] = [new Set<Job>(), [] as Job[]];
  function visit(job: Job): void {
    if (seen.has(job)) return;
    seen.add(job);
    for (const [child, parent] of references) {
      job.isReferenced ||= is(job, parent);
      if (is(job, child) && !is(job, parent)) job.after.push(...jobs.filter((other) => is(other, parent)));
    }
    job.after.forEach(visit);
    // Where references form a ring, one of them cannot be honoured.
    job.after = job.after.filter((other) => ordered.includes(other));
    ordered.push(job);
  }
  jobs.forEach(visit);
  return ordered;
}

/** `place` is where the source is. */
export async function planJobs(
  replication: ReplicationPlan,
  tables: SourceTables,
  target: Database,
  place: string,
): Promise<Job[]> {
  // A table that has an entry of its own is left out of the patterns.
  const named = new Set(
    replication.tables.flatMap(({ source }) => (source.kind === 'table' ? tables.get(source.name) : [])),
  );
  const counts = new Map<string, number>();
  const jobs = replication.tables.flatMap((plan, planned) =>
    sourcesOf(plan, tables, named).map((source): Job => {
      const destination = destinationOf(wantedName(plan, source, target), plan, target);
      const pair = hashOf([place, sourceName({ source }), destination.name]);
      const repeats = plan.comparison ? -1 : (counts.get(pair) ?? 0);
      if (!plan.comparison) counts.set(pair, repeats + 1);
      return { plan, source, destination, id: `t${pair}_${repeats}`, planned, after: [] };
    }),
  );
  refuseClashes(jobs, target);
  return parentsFirst(jobs, target);
}
