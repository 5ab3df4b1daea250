import * as z from 'zod';
import { Failure } from '../common/failure.ts';
import { displayName } from '../connectors/database.ts';
import type { Path, TaskChecker } from '../definition/component.ts';
import { REPLICATE_RULES } from '../language/replicate/select.ts';
import { tokenize } from '../language/sql/lexer.ts';
import { hidePlaceholders, tablesIn } from '../language/sql/tables.ts';
import type { Template } from '../language/template.ts';
import { LOOKBACK_FIX, modeFault, parseLookback } from '../replicate/mode-options.ts';
import type { Part } from '../replicate/parts.ts';
import { sourceNamed, type TablePlan } from '../replicate/plan.ts';
import { compileStatements } from '../replicate/statements.ts';
import { type Movement, writtenText } from './movements.ts';
import { type ReplicateOptions, replicateOptions, replicationPlan, tableEntries } from './replicate-options.ts';
import { defineTask } from './task.ts';

const PLACEHOLDER = /\{\w+:[^{}]*\}|\$\$?\w+(\.\w+)?/g;
const STAND_IN = 'millrace_placeholder';

/** The plans of a query whose placeholders are unresolved, as far as they can be known. */
function checkQuery(query: Template, checker: TaskChecker): TablePlan[] {
  const written = writtenText(query);
  const standIn = written.replace(PLACEHOLDER, STAND_IN);
  // A placeholder outside quotes may turn into any piece of a statement.
  if (tokenize(standIn, REPLICATE_RULES).some((token) => token.kind === 'word' && token.text.includes(STAND_IN)))
    return [];
  try {
    return compileStatements(written);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (written === standIn || /^Line \d/.test(error.problem)) checker.error(['query'], error.problem, error.fix ?? '');
    return [];
  }
}

type Route = Pick<TablePlan, 'source' | 'destination'>;

function destinationOf({ source, destination }: Route, all: ReplicateOptions): string | undefined {
  const named =
    destination ??
    (source.kind === 'table' ? source.name.replace(/^[^.]*\.(?!(csv|tsv|jsonl|parquet)$)/i, '') : undefined);
  if (named === undefined) return undefined;
  const name = typeof named === 'string' ? named : displayName(named);
  const schema = all.to_schema === undefined || name.includes('.') ? '' : `${all.to_schema}.`;
  return schema + name.replace(/^([^.]*\.)?/, (own) => own + (all.prefix ?? ''));
}

function claim(path: Path, route: Route, all: ReplicateOptions, checker: TaskChecker): void {
  const name = destinationOf(route, all);
  if (name !== undefined) checker.replaces(path, `the table "${name}" of "${all.to}"`);
}

function movements(all: ReplicateOptions): Movement[] {
  const { plain, restore } = hidePlaceholders(all.query ? writtenText(all.query) : '');
  const routes: Route[] = all.query
    ? compileStatements(plain)
    : tableEntries(all).map(({ name, options: { as } }) => ({ source: sourceNamed(name), destination: as }));
  return routes.map(({ source, destination }) => {
    const name = source.kind === 'table' ? source.name : source.kind === 'pattern' ? source.pattern : '*';
    const reads = source.kind === 'select' ? tablesIn(source.sql).flatMap((found) => found.reads) : [name];
    const written = destinationOf({ source: { kind: 'table', name }, destination }, all) ?? name;
    return {
      reads: reads.map((each) => ({ connection: all.from, name: restore(each) })),
      writes: [{ connection: all.to, name: restore(written) }],
    };
  });
}

function check(all: ReplicateOptions, checker: TaskChecker): void {
  checker.connection(['from'], all.from, 'tables');
  checker.connection(['to'], all.to, 'tables');
  const entries = tableEntries(all);
  if (all.query && all.tables)
    checker.error(['query'], 'A replicate task has both "tables" and "query".', 'Keep one of them.');
  if (!all.query && entries.length === 0) {
    checker.error(
      [],
      'A replicate task names nothing to replicate.',
      'Add "tables: [orders]", or "query: REPLICATE [orders]".',
    );
  }
  for (const {
    path,
    name,
    options: { mode = 'full', as, columns, key, lookback, ...rest },
  } of entries) {
    const source = sourceNamed(name);
    const fault = modeFault({ ...rest, mode, lookback });
    if (fault) checker.error([...path, fault.option], fault.problem, fault.fix);
    else if (lookback !== undefined && !parseLookback(lookback.replace(PLACEHOLDER, '1')))
      checker.error([...path, 'lookback'], `"${lookback}" is not a look-back.`, LOOKBACK_FIX);
    if (source.kind === 'pattern' && as !== undefined) {
      checker.error(
        [...path, 'as'],
        '"as" names one table, and a pattern may match several.',
        'Use "prefix" or "to_schema".',
      );
    }
    for (const [field, list] of Object.entries({ columns, key })) {
      if (list?.length === 0) checker.error([...path, field], `"${field}" is empty.`, 'Name a column, or remove it.');
    }
    if (mode === 'full' || mode === 'cdc') claim(path, { source, destination: as }, all, checker);
  }
  const plans = all.query ? checkQuery(all.query, checker) : [];
  for (const plan of plans.filter(({ mode, reloads }) => reloads || mode === 'full'))
    claim(['query'], plan, all, checker);
}

export const replicateTask = defineTask({
  kind: 'replicate',
  isContained: true,
  summary: 'Copies tables from one connection to another, whole or by their changes.',
  options: z.lazy(() => replicateOptions),
  isRepeatable: true,
  movesData: true,
  givesOutputsWith: (all) => /CHECKCACHE|AutoTruncateStrings/i.test(JSON.stringify(all?.query) ?? ''),
  example: { from: 'shop', to: 'warehouse', tables: ['customers', 'orders'] },
  check,
  movements,
  async run(all, context) {
    const plan = { ...replicationPlan(all), watches: all.watch || context.watches };
    const { replicate } = await import('../replicate/replicate.ts');
    return replicate(context.connection(all.from), context.connection(all.to), plan, context);
  },
  async runPart(all, part, context) {
    const { replicatePart } = await import('../replicate/replicate.ts');
    const [from, to] = [context.connection(all.from), context.connection(all.to)];
    return replicatePart(from, to, replicationPlan(all), part as Part, context);
  },
});
