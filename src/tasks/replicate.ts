import * as z from 'zod';
import { Failure } from '../common/failure.ts';
import { displayName } from '../connectors/database.ts';
import type { Path, TaskChecker } from '../definition/component.ts';
import { oneOrMore, template, text } from '../definition/fields.ts';
import { REPLICATE_RULES, selectAsDuckDb } from '../language/replicate/select.ts';
import { tokenize } from '../language/sql/lexer.ts';
import { renderSql } from '../language/sql/render.ts';
import { hidePlaceholders, tablesIn } from '../language/sql/tables.ts';
import type { Template } from '../language/template.ts';
import { MODES, sourceNamed, type TablePlan, UNSUPPORTED_MODE_FIX } from '../replicate/plan.ts';
import { compileStatements } from '../replicate/statements.ts';
import { type Movement, writtenText } from './movements.ts';
import { defineTask } from './task.ts';

const table = z.strictObject({
  mode: z.enum(MODES).optional().meta({ description: 'Only `full`, the default, is supported: it replaces the rows.' }),
  cursor: text.optional().meta({ description: 'Not supported: it belongs to the other modes.' }),
  as: text.optional().meta({ description: "The destination's name, or `schema.name`." }),
  columns: oneOrMore(text).optional().meta({ description: 'The columns to copy. Default: all.' }),
  where: template('sql').optional().meta({ description: 'Copies only the rows for which this SQL condition is true.' }),
  key: oneOrMore(text).optional().meta({ description: "The columns of the primary key. Default: the source's." }),
});

const options = z.strictObject({
  from: text.meta({ description: 'The connection to read.' }),
  to: text.meta({ description: 'The connection to write.' }),
  tables: z
    .union([oneOrMore(text), z.record(z.string(), table.nullable())])
    .optional()
    .meta({ description: 'A list of names or patterns, or a map from each to its options.' }),
  query: template('sql').optional().meta({ description: 'REPLICATE statements, separated by semicolons.' }),
  to_schema: text
    .optional()
    .meta({ description: 'The schema of the destination tables. It is created if it is missing.' }),
  prefix: text.optional().meta({ description: 'Put before the name of each destination table.' }),
});

type Options = z.output<typeof options>;
type TableOptions = z.output<typeof table>;

function tableEntries({ tables = [] }: Options): { path: Path; name: string; options: TableOptions }[] {
  return Array.isArray(tables)
    ? tables.map((name, index) => ({ path: ['tables', index], name, options: {} }))
    : Object.entries(tables).map(([name, written]) => ({ path: ['tables', name], name, options: written ?? {} }));
}

function tablePlan(name: string, { as, columns, where, key }: TableOptions): TablePlan {
  return {
    source: sourceNamed(name),
    destination: as,
    mode: 'replace',
    columns: columns?.map((column) => ({ name: column })),
    where: where && selectAsDuckDb(renderSql(where, 'duckdb')),
    key,
  };
}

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

function destinationOf({ source, destination }: Route, all: Options): string | undefined {
  const named =
    destination ??
    (source.kind === 'table' ? source.name.replace(/^[^.]*\.(?!(csv|tsv|jsonl|parquet)$)/i, '') : undefined);
  if (named === undefined) return undefined;
  const name = typeof named === 'string' ? named : displayName(named);
  const schema = all.to_schema === undefined || name.includes('.') ? '' : `${all.to_schema}.`;
  return schema + name.replace(/^([^.]*\.)?/, (own) => own + (all.prefix ?? ''));
}

function claim(path: Path, route: Route, all: Options, checker: TaskChecker): void {
  const name = destinationOf(route, all);
  if (name !== undefined) checker.replaces(path, `the table "${name}" of "${all.to}"`);
}

function movements(all: Options): Movement[] {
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

function check(all: Options, checker: TaskChecker): void {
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
    options: { mode = 'full', cursor, as, columns, key },
  } of entries) {
    const source = sourceNamed(name);
    if (mode !== 'full') checker.error([...path, 'mode'], `The mode "${mode}" is not supported.`, UNSUPPORTED_MODE_FIX);
    else if (cursor !== undefined) checker.error([...path, 'cursor'], 'The mode "full" takes no cursor.', 'Remove it.');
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
    claim(path, { source, destination: as }, all, checker);
  }
  const plans = all.query ? checkQuery(all.query, checker) : [];
  for (const plan of plans.filter(({ mode }) => mode === 'replace')) claim(['query'], plan, all, checker);
}

export const replicateTask = defineTask({
  kind: 'replicate',
  summary: 'Copies tables from one connection to another, each whole or not at all.',
  options,
  isRepeatable: true,
  movesData: true,
  example: { from: 'shop', to: 'warehouse', tables: ['customers', 'orders'] },
  check,
  movements,
  async run(all, context) {
    const tables = all.query
      ? compileStatements(renderSql(all.query, 'duckdb'))
      : tableEntries(all).map((entry) => tablePlan(entry.name, entry.options));
    const { replicate } = await import('../replicate/replicate.ts');
    const plan = { tables, toSchema: all.to_schema, prefix: all.prefix };
    return replicate(context.connection(all.from), context.connection(all.to), plan, context);
  },
});
