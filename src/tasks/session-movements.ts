// The tables and files that a session's mapping reads and writes.
import type { Template } from '../language/template.ts';
import { neededBy, type StepPlan } from '../mapping/definition/mapping.ts';
import type { SourceOptions } from '../mapping/sources/options.ts';
import { type Movement, type Place, sqlMovements, type Whereabouts, writtenText } from './movements.ts';
import type { SessionOptions } from './session.ts';
import { mappingOf } from './session-run.ts';

/** The steps that touch stored rows. They all say where with a source's options. */
const STORING = new Set(['source', 'lookup', 'sql', 'target']);

function touchedBy({ kind, options }: StepPlan): Movement & { besides: Movement[] } {
  const given = STORING.has(kind?.kind ?? '') ? (options as SourceOptions) : {};
  const { file = [], file_list = [], connection, table, query, pre_sql, post_sql } = given;
  const bySql = (sql: Template | undefined): Movement[] =>
    sql && connection ? sqlMovements(connection, writtenText(sql)) : [];
  const named: Place[] =
    table !== undefined && !query ? [{ connection, name: table }] : [file, file_list].flat().map((name) => ({ name }));
  const own = [kind?.kind === 'target' ? { reads: [], writes: named } : { reads: named, writes: [] }, ...bySql(query)];
  return {
    reads: own.flatMap(({ reads }) => reads),
    writes: own.flatMap(({ writes }) => writes),
    besides: [pre_sql, post_sql].flatMap(bySql),
  };
}

export function sessionMovements(options: SessionOptions, { plan }: Whereabouts): Movement[] {
  const steps = mappingOf(options, plan.mappings, plan.name).steps.map((step) => ({ step, ...touchedBy(step) }));
  // A lookup that is called may stand later than its caller, so each starts with its own.
  const origins = new Map(steps.map(({ step, reads }) => [step.name.toLowerCase(), reads]));
  return steps.flatMap(({ step, reads, writes, besides }) => {
    const all = [...new Set([...neededBy(step).flatMap((name) => origins.get(name) ?? []), ...reads])];
    origins.set(step.name.toLowerCase(), all);
    return [{ reads: writes.length > 0 ? all : reads, writes }, ...besides];
  });
}
