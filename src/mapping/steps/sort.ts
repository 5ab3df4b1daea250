import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { type SortKey, sortKeys } from '../definition/fields.ts';
import { extended, type OrderTerm, orderSql, type Relation, sortValues, UNREAD } from '../relation.ts';
import { defineStep, type Step } from '../step.ts';

const longForm = z.strictObject({
  by: sortKeys.default([]).meta({ description: 'Columns, each with asc or desc after it if need be.' }),
  distinct: flag.optional().meta({ description: 'Keeps only the first of rows that are equal in every column.' }),
  case_sensitive: flag.optional().meta({ description: 'False sorts text as if it were in lower case.' }),
  nulls: z
    .enum(['high', 'low'])
    .optional()
    .meta({ description: 'Whether NULL is above every value, the default, or below.' }),
});

type SortOptions = z.output<typeof longForm>;

/** Only the order is noted here. The rows are sorted when a step needs them so. */
export async function sorted(
  { by, distinct, case_sensitive = true, nulls }: SortOptions,
  input: Relation,
  step: Step,
): Promise<Relation> {
  const folded: string[] = [];
  const termsOf = ({ name, descending }: SortKey): OrderTerm[] => {
    const field = step.field(input, name);
    const folds = !case_sensitive && field.type.type === 'string' && !field.stored;
    return sortValues(field).map((value) => {
      const sql = folds && value === field.id ? `lower(${value})` : value;
      const id = sql === field.id ? field.id : step.pipeline.name();
      if (id !== field.id) folded.push(`${sql} AS ${id}`);
      return { id, descending, nullsFirst: descending !== (nulls === 'low') };
    });
  };
  const isColumn = ({ id }: OrderTerm) => id !== UNREAD;
  const keys = by.flatMap(termsOf).filter(isColumn);
  const all = distinct ? input.fields.flatMap(({ name }) => termsOf({ name, descending: false })).filter(isColumn) : [];
  const relation = extended(distinct ? await step.settle(input) : input, folded);
  const result =
    keys.length > 0
      ? { ...relation, order: [...keys, ...relation.order], isInOrder: false, table: undefined }
      : relation;
  if (all.length === 0) return result;
  const first = `row_number() OVER (PARTITION BY ${all.map(({ id }) => id)} ORDER BY ${orderSql(relation.order)}) = 1`;
  const from = `(FROM ${result.from} QUALIFY ${first})`;
  return step.store({ ...result, from, isInOrder: false, dropping: [step.name], table: undefined });
}

export const sortStep = defineStep({
  kind: 'sort',
  summary: 'Sorts the rows. Those that tie keep their order.',
  options: z.union([sortKeys.transform((by): SortOptions => ({ by })), longForm]),
  example: ['Amount desc', 'Country'],
  inputs: [1, 1],
  reads: ({ distinct }) => (distinct ? 'all' : undefined),
  build: (options, step) => sorted(options, step.input, step),
});
