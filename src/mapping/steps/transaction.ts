import * as z from 'zod';
import { counted } from '../../common/count.ts';
import { Failure } from '../../common/failure.ts';
import { flag } from '../../definition/fields.ts';
import { CONSTANTS } from '../../language/expression/constants.ts';
import { formula } from '../definition/fields.ts';
import { settleWith } from '../pairing.ts';
import { type Field, orderSql } from '../relation.ts';
import { compute } from '../rows/compute.ts';
import { defineStep } from '../step.ts';

const { TC_CONTINUE_TRANSACTION, TC_COMMIT_BEFORE, TC_COMMIT_AFTER, TC_ROLLBACK_BEFORE, TC_ROLLBACK_AFTER } = CONSTANTS;

const longForm = z.strictObject({
  value: formula.meta({
    description:
      'Gives TC_CONTINUE_TRANSACTION, TC_COMMIT_BEFORE, TC_COMMIT_AFTER, TC_ROLLBACK_BEFORE or TC_ROLLBACK_AFTER.',
  }),
  commit_at_end: flag.optional().meta({ description: 'False drops the rows that follow the last commit.' }),
});

export const transactionStep = defineStep({
  kind: 'transaction',
  summary:
    'Divides the rows into transactions, and drops those that are rolled back. The rest commit with the session.',
  options: z.union([formula.transform((value): z.output<typeof longForm> => ({ value })), longForm]),
  example: 'IIF(is_last_line, IIF(balance = 0, TC_COMMIT_AFTER, TC_ROLLBACK_AFTER), TC_CONTINUE_TRANSACTION)',
  inputs: [1, 1],
  async build({ value, commit_at_end = true }, step) {
    const { pipeline } = step;
    const computed = await compute(step, step.input, [
      { name: 'transaction', formula: value, type: { type: 'integer' } },
    ]);
    const action = computed.fields[0] as Field;
    const input = await settleWith(step, computed.relation, [action], 'order');
    const { id } = action;
    const isKnown = `${id} BETWEEN ${TC_CONTINUE_TRANSACTION} AND ${TC_ROLLBACK_AFTER}`;
    const [rows = 0, known = 0] = await pipeline.count(input.from, `CASE WHEN ${isKnown} THEN 1 END`);
    if (known < rows)
      throw new Failure(
        `It gave no TC_ value for ${counted(rows - known, 'row')}.`,
        'Give each IIF or DECODE a last branch.',
      );

    // A transaction ends after a row by that row's word, or else by the next row's.
    const order = orderSql(input.order);
    const [ending, outcome] = [pipeline.name(), pipeline.name()];
    const ends = `SELECT *, CASE WHEN ${id} IN (${TC_COMMIT_AFTER}, ${TC_ROLLBACK_AFTER}) THEN ${id} = ${TC_COMMIT_AFTER}
      ELSE CASE lead(${id}) OVER (ORDER BY ${order}) WHEN ${TC_COMMIT_BEFORE} THEN true WHEN ${TC_ROLLBACK_BEFORE} THEN false END
      END AS ${ending} FROM ${input.from}`;
    const following = `ORDER BY ${order} ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING`;
    const from = `(SELECT *, first_value(${ending} IGNORE NULLS) OVER (${following}) AS ${outcome} FROM (${ends})
      QUALIFY coalesce(${outcome}, ${commit_at_end}))`;
    return step.store({ ...input, from, isInOrder: false, dropping: [step.name], table: undefined });
  },
});
