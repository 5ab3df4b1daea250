// The body of a replicate task, and the plan that it stands for.
import * as z from 'zod';
import { Failure } from '../common/failure.ts';
import type { Path } from '../definition/component.ts';
import { count, flag, oneOrMore, template, text } from '../definition/fields.ts';
import { renderSql } from '../language/sql/render.ts';
import { LOOKBACK_FIX, parseLookback } from '../replicate/mode-options.ts';
import { DELETES, MODES, type ReplicationPlan, sourceNamed, type TablePlan } from '../replicate/plan.ts';
import { compileStatements, computable } from '../replicate/statements.ts';

const table = z.strictObject({
  mode: z
    .enum(MODES)
    .optional()
    .meta({
      description:
        '`full`, the default, replaces the rows. `incremental` merges changed rows by key, `append` adds new ones, ' +
        "`history` keeps every version, and `cdc` follows the source's change log.",
    }),
  cursor: text.optional().meta({ description: 'A column that rises whenever a row is added or changed.' }),
  lookback: text.optional().meta({
    description: 'How far before its position a run reads again: a duration (default 5m), or a count (default 0).',
  }),
  start: text.optional().meta({ description: 'The lowest value of the cursor to load.' }),
  deletes: z.enum(DELETES).optional().meta({
    description: 'What becomes of a row that has left the source: it is removed, marked, or left as it is.',
  }),
  history: flag.optional().meta({ description: 'With `cdc`: keeps a version for every change, as `history` does.' }),
  as: text.optional().meta({ description: "The destination's name, or `schema.name`." }),
  columns: oneOrMore(text).optional().meta({ description: 'The columns to copy. Default: all.' }),
  where: template('sql').optional().meta({ description: 'Copies only the rows for which this SQL condition is true.' }),
  key: oneOrMore(text).optional().meta({ description: "The columns of the primary key. Default: the source's." }),
});

export const replicateOptions = z.strictObject({
  from: text.meta({ description: 'The connection to read.' }),
  to: text.meta({ description: 'The connection to write.' }),
  tables: z
    .union([oneOrMore(text), z.record(z.string(), table.nullable())])
    .optional()
    .meta({ description: 'A list of names or patterns, or a map from each to its options.' }),
  query: template('sql')
    .optional()
    .meta({ description: 'REPLICATE and CHECKCACHE statements, separated by semicolons.' }),
  to_schema: text
    .optional()
    .meta({ description: 'The schema of the destination tables. It is created if it is missing.' }),
  prefix: text.optional().meta({ description: 'Put before the name of each destination table.' }),
  alter_schema: flag.optional().meta({
    description: 'True also widens tables that Millrace did not create. False alters none, and leaves new columns out.',
  }),
  continue_on_error: flag
    .optional()
    .meta({ description: 'Loads the other tables after one has failed. The task still fails.' }),
  parallel: count.max(64).optional().meta({
    description: 'How many tables, or key ranges of one large table, are read at once. Default 4.',
  }),
  commit_every: count.optional().meta({
    description: 'About how many rows a cursor or a log commits at once. Default 100,000.',
  }),
  watch: flag
    .optional()
    .meta({ description: 'Goes on following the change log until it is stopped, as `--watch` does.' }),
});

export type ReplicateOptions = z.output<typeof replicateOptions>;
type TableOptions = z.output<typeof table>;

export function tableEntries({ tables = [] }: ReplicateOptions): { path: Path; name: string; options: TableOptions }[] {
  return Array.isArray(tables)
    ? tables.map((name, index) => ({ path: ['tables', index], name, options: {} }))
    : Object.entries(tables).map(([name, written]) => ({ path: ['tables', name], name, options: written ?? {} }));
}

function tablePlan(
  name: string,
  { as, columns, where, mode = 'full', lookback: written, ...rest }: TableOptions,
): TablePlan {
  const lookback = written === undefined ? undefined : parseLookback(written);
  if (written !== undefined && !lookback) throw new Failure(`"${written}" is not a look-back.`, LOOKBACK_FIX);
  return {
    ...rest,
    source: sourceNamed(name),
    destination: as,
    mode,
    lookback,
    columns: columns?.map((column) => ({ name: column })),
    where: where && computable(renderSql(where, 'duckdb')),
  };
}

export function replicationPlan(all: ReplicateOptions): ReplicationPlan {
  const own = all.query
    ? compileStatements(renderSql(all.query, 'duckdb'))
    : tableEntries(all).map((entry) => tablePlan(entry.name, entry.options));
  const shared = {
    toSchema: all.to_schema,
    prefix: all.prefix,
    altersSchema: all.alter_schema,
    continuesOnError: all.continue_on_error,
    commitEvery: all.commit_every,
  };
  return { tables: own.map((plan) => ({ ...shared, ...plan })), parallel: all.parallel, watches: all.watch };
}
