import { WRITTEN } from '../commits/ledger.ts';
import { checkPlace, shownConnection } from '../definition/file-fields.ts';
import { settleWith } from '../pairing.ts';
import { extended, type Relation } from '../relation.ts';
import { defineStep, type Step } from '../step.ts';
import { writeFiles } from '../targets/file.ts';
import { type TargetOptions, targetOptions } from '../targets/options.ts';
import { shaped } from '../targets/shape.ts';
import { writeTable } from '../targets/table.ts';

const OPERATIONS = ['insert', 'update', 'delete'] as const;

function check(options: TargetOptions, step: Step): void {
  const { file, connection, table, mode = 'replace', delimited, fixed_width } = options;
  checkPlace(options, file !== undefined, ['update_sql', 'update_as', 'add_columns'], ['file_per'], step);
  if (connection !== undefined && table === undefined)
    step.problem('connection', 'It does not say what to write.', 'Add "table".');
  if ((delimited || fixed_width) && !/^(replace|truncate|append|insert)$/.test(mode)) {
    step.problem(mode, `A flat file cannot take "mode: ${mode}".`, 'Write replace or append.');
  }
}

/** A file that is replaced takes only the rows to insert. A table rejects those that it does not allow. */
function allowed({ file, mode, allow }: TargetOptions, relation: Relation, step: Step): Relation {
  const { rowType } = relation;
  if (rowType === undefined) return relation;
  if (file !== undefined && !allow)
    return /^(update|upsert|merge|delete)$/.test(mode ?? '') ? relation : step.where(relation, `${rowType} = 0`);
  const cases = OPERATIONS.flatMap((name, code) =>
    !allow || allow.includes(name) ? [] : `WHEN ${code} THEN 'The target does not allow a row to ${name}.'`,
  );
  if (cases.length === 0) return relation;
  const error = { step: step.name, id: step.pipeline.name(), kind: 'target' as const, fields: relation.fields };
  return {
    ...extended(relation, [`CASE ${rowType} ${cases.join(' ')} END AS ${error.id}`]),
    errors: [...relation.errors, error],
  };
}

export const targetStep = defineStep({
  kind: 'target',
  summary: 'Writes the rows to a file or a table. Nothing shows until the whole session has succeeded.',
  options: targetOptions,
  example: { connection: 'warehouse', table: 'totals', mode: 'upsert', key: ['Country'] },
  inputs: [1, 1],
  groups: () => [],
  reads: ({ columns }) => (columns ? 'named' : 'all'),
  isEnd: true,
  commits: ({ commit }) => commit === true,
  async build(options, step) {
    check(options, step);
    const { file, file_per, connection = '', table, key = [] } = options;
    const per = file_per === undefined ? undefined : step.field(step.input, file_per);
    const rows = await shaped(options, allowed(options, step.input, step), step);
    for (const name of key) step.field(rows, name);
    step.how = `writes ${file ?? `${table} in ${shownConnection(connection)}`}`;
    await step.pipeline.whenLive(async (live) => {
      const relation = await (per ? settleWith(step, rows, [per], 'order') : step.settle(rows));
      if (per) await step.pipeline.watch(step.name, { ...relation, fields: [per, ...relation.fields] });
      else await step.pipeline.watch(step.name, relation, WRITTEN);
      if (file !== undefined) await writeFiles(options, relation, per, step, live);
      else await writeTable(live.surroundings.connection(connection), options, relation, step, live);
    });
    return undefined;
  },
});
