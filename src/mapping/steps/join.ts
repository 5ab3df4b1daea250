import * as z from 'zod';
import { caseSensitive, terms } from '../definition/fields.ts';
import { hasDuplicates, pairUp, relabelled, settleWith } from '../pairing.ts';
import { extended, type Field, isSameName, sideBySide, UNREAD, unknownRelation } from '../relation.ts';
import { commonField } from '../stacking.ts';
import { defineStep } from '../step.ts';

const SQL_JOINS = {
  inner: 'INNER',
  left: 'LEFT',
  right: 'RIGHT',
  full: 'FULL',
  normal: 'INNER',
  master_outer: 'LEFT',
  detail_outer: 'RIGHT',
  full_outer: 'FULL',
};

export const joinStep = defineStep({
  kind: 'join',
  summary: 'Joins two inputs, the detail and then the master, in the order of the first. NULL matches nothing.',
  options: z.strictObject({
    on: terms.meta({ description: 'A column that both have, or "first_column = second_column"; or a list of these.' }),
    type: z
      .enum(Object.keys(SQL_JOINS) as [keyof typeof SQL_JOINS])
      .default('inner')
      .meta({
        description: 'left (master_outer) keeps every row of the first input, and right (detail_outer) of the second.',
      }),
    case_sensitive: caseSensitive,
  }),
  example: { on: ['CustomerId'], type: 'left' },
  inputs: [2, 2],
  async build({ type, ...compared }, step) {
    const { pairs, sides } = await pairUp(step, compared, [step.input, step.inputs[1] ?? unknownRelation()]);
    const first = await settleWith(
      step,
      sides[0],
      pairs.map(({ left }) => left),
      'settle',
    );
    const settled = await settleWith(
      step,
      sides[1],
      pairs.map(({ right }) => right),
      'settle',
    );
    const { relation: second, extra } = relabelled(
      step,
      settled,
      pairs.map(({ right }) => right),
    );
    const condition = pairs
      .map(({ left, operator }, index) => `${left.id} ${operator} ${extra[index]?.id}`)
      .join(' AND ');
    const keepsSecond = /RIGHT|FULL/.test(SQL_JOINS[type]);
    // Where a row has one match at most, the second input adds nothing to the order, and so to a later sort.
    const isOneMatch =
      !keepsSecond &&
      second.rows <= first.rows &&
      pairs.every(({ operator }) => operator === '=') &&
      !(await hasDuplicates(second, extra, step));

    // A key that both sides call the same is one column.
    const shared = pairs.filter(({ named, operator }) => operator === '=' && isSameName(named[0].name, named[1].name));
    const isShared = ({ name }: Field, side: 0 | 1) => shared.some(({ named }) => named[side].name === name);
    const added: string[] = [];
    const own = first.fields.map((field) => {
      const other = keepsSecond && isShared(field, 0) && second.fields.find(({ name }) => isSameName(name, field.name));
      if (!other || field.id === UNREAD) return field;
      const common = commonField(field.name, [field, other], step);
      added.push(`coalesce(${common.sql(field)}, ${common.sql(other)}) AS ${common.field.id}`);
      return common.field;
    });
    const [origin, rowType, isUnmatched] = [step.pipeline.name(), step.pipeline.name(), step.pipeline.name()];
    added.push(`coalesce(${first.origin}, ${second.origin}) AS ${origin}`, `${first.origin} IS NULL AS ${isUnmatched}`);
    if (first.rowType) added.push(`coalesce(${first.rowType}, 0) AS ${rowType}`);
    const joined = {
      ...first,
      from: `(FROM ${first.from} ${SQL_JOINS[type]} JOIN ${second.from} ON ${condition})`,
      fields: sideBySide(
        own,
        second.fields.filter((field) => !isShared(field, 1)),
        step.plan.from[1]?.alias ?? '',
      ),
      isOpen: first.isOpen || second.isOpen,
      order: [...(keepsSecond ? [{ id: isUnmatched }] : []), ...first.order, ...(isOneMatch ? [] : second.order)],
      isInOrder: false,
      origin,
      rowType: first.rowType && rowType,
    };
    // Counting runs this join and those before it once more.
    const known = isOneMatch && SQL_JOINS[type] === 'LEFT' ? first.rows : undefined;
    return step.recount(extended(joined, added), [first.rows, second.rows], known);
  },
});
