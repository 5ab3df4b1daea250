// A lookup that adds columns to each row, as a join.
import { quoteText } from '../../language/sql/literal.ts';
import { hasDuplicates, type Pair, pairUp, relabelled, settleWith } from '../pairing.ts';
import { extended, type Field, isSameName, type Relation, sideBySide, UNREAD, withFields } from '../relation.ts';
import { compute } from '../rows/compute.ts';
import { commonField } from '../stacking.ts';
import type { Step } from '../step.ts';
import { selected } from '../steps/select.ts';
import { type Compared, chosenAmong, chosenByBound, comparisonSql } from './choice.ts';
import type { LookupOptions } from './options.ts';

export const SEVERAL_MATCH = 'Several rows match';
export const SEVERAL_FIX = 'Set "multiple" to first, last, any or all.';

export function returnedFields({ returns }: LookupOptions, table: Relation, pairs: Pair[], step: Step): Field[] {
  if (returns) return selected(returns, table, step);
  return table.fields.filter(
    ({ name }) => !pairs.some(({ named, operator }) => operator === '=' && named[0].name === name),
  );
}

/** A column that was asked for by name replaces the input's. Any other keeps both. */
export function withReturned(input: Relation, returned: Field[], { returns }: LookupOptions, step: Step): Field[] {
  return returns ? withFields(input.fields, returned) : sideBySide(input.fields, returned, step.name);
}

async function withDefaults(
  relation: Relation,
  returned: Field[],
  isFound: string,
  { defaults }: LookupOptions,
  step: Step,
) {
  const ports = Object.entries(defaults).map(([name, formula]) => ({ name, formula }));
  for (const { name } of ports) step.field({ ...relation, fields: returned }, name);
  // The columns that were looked up are not among the fields yet, and must outlast a step in TypeScript.
  const carried = [...returned, { name: '', id: isFound, type: { type: 'bigint' as const } }].map((field) => ({
    ...field,
    name: '',
  }));
  const computed = await compute(step, { ...relation, fields: [...relation.fields, ...carried] }, ports);
  const columns: string[] = [];
  const fields = returned.map((field) => {
    const fallback = computed.fields.find(({ name }) => isSameName(name, field.name));
    if (!fallback || field.id === UNREAD) return field;
    const common = commonField(field.name, [field, fallback], step);
    columns.push(
      `CASE WHEN ${isFound} IS NULL THEN ${common.sql(fallback)} ELSE ${common.sql(field)} END AS ${common.field.id}`,
    );
    return common.field;
  });
  return { relation: extended({ ...computed.relation, fields: relation.fields }, columns), fields };
}

export async function lookUp(options: LookupOptions, rows: Relation, step: Step): Promise<Relation> {
  const { pipeline } = step;
  const { multiple } = options;
  const { pairs, sides } = await pairUp(step, options, [rows, step.input]);
  const compared = pairs.map(({ left }) => left);
  const { relation: table, extra: keys } = relabelled(
    step,
    await settleWith(step, sides[0], compared, 'order'),
    compared,
  );
  const probes = pairs.map(({ right }) => right);
  const isEquality = pairs.every(({ operator }) => operator === '=');
  const input = isEquality && multiple !== 'all' ? sides[1] : await settleWith(step, sides[1], probes, 'store');
  const matches = (ids: string[], operators = pairs.map(({ operator }) => operator), own = keys.map(({ id }) => id)) =>
    own.map((id, index) => `${id} ${comparisonSql(operators[index] ?? '=')} ${ids[index]}`).join(' AND ');

  const place = table.order[0]?.id as string;
  const probeIds = probes.map(({ id }) => id);
  let [side, condition, count] = [table.from, matches(probeIds), ''];
  if (multiple !== 'all' && (!isEquality || (await hasDuplicates(table, keys, step)))) {
    // One row is chosen for each key. With an inequality, the keys are those that the input asks for.
    const asked = isEquality ? keys.map(({ id }) => id) : probes.map(() => pipeline.name());
    const questions = `(SELECT DISTINCT ${probeIds.map((id, index) => `${id} AS ${asked[index]}`)} FROM ${input.from})`;
    count = pipeline.name();
    const choice = { place, count, isLast: multiple === 'last' };
    const terms = pairs.map(
      ({ operator }, index) => ({ own: keys[index]?.id, operator, asked: asked[index] }) as Compared,
    );
    const candidates = isEquality ? table.from : `${questions} JOIN ${table.from} ON ${matches(asked)}`;
    const chosen = await pipeline.createTable(
      chosenByBound(questions, table.from, terms, choice, pipeline) ?? chosenAmong(candidates, asked, choice),
    );
    [side, condition] = [chosen.table, matches(probeIds, [], asked)];
  }
  let relation: Relation = {
    ...input,
    from: `(FROM ${input.from} LEFT JOIN ${side} ON ${condition})`,
    isInOrder: false,
    table: undefined,
    depth: input.depth + 1,
  };
  if (multiple === 'all')
    relation = await step.recount({ ...relation, order: [...input.order, ...table.order] }, [input.rows]);
  if (multiple === 'error' && count) {
    const error = { step: step.name, id: pipeline.name(), kind: 'step' as const, fields: input.fields };
    const reason = `CASE WHEN ${count} > 1 THEN ${quoteText(`${SEVERAL_MATCH}. ${SEVERAL_FIX}`)} END AS ${error.id}`;
    relation = { ...extended(relation, [reason]), errors: [...relation.errors, error] };
  }
  const isOpen = input.isOpen || (table.isOpen && !options.returns);
  const result = await withDefaults(
    { ...relation, isOpen },
    returnedFields(options, table, pairs, step),
    place,
    options,
    step,
  );
  return { ...result.relation, fields: withReturned(input, result.fields, options, step) };
}
