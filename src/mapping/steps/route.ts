import * as z from 'zod';
import { counted } from '../../common/count.ts';
import { plainName } from '../../definition/language-fields.ts';
import { formula } from '../definition/fields.ts';
import { settleWith } from '../pairing.ts';
import type { Relation } from '../relation.ts';
import { test } from '../rows/compute.ts';
import { defineStep } from '../step.ts';

const DEFAULT = 'default';

export const routeStep = defineStep({
  kind: 'route',
  summary:
    'Sends each row to every group whose condition is true, or else to `default`. Later steps read `step.group`.',
  options: z.record(
    plainName.refine((name) => name !== DEFAULT, 'That group exists already, and takes the rows that no other does.'),
    formula,
  ),
  example: { large: 'Total >= 100', refunds: 'Total < 0' },
  inputs: [1, 1],
  groups: (conditions) => [...Object.keys(conditions), DEFAULT],
  async build(conditions, step) {
    const { pipeline } = step;
    const { relation, tests, fields } = await test(step, step.input, Object.values(conditions));
    const stored = await settleWith(step, relation, fields, 'store');
    const groups = [...Object.keys(conditions), DEFAULT]
      .map((name, index) => ({ name, holds: tests[index] ?? `NOT (${[...tests, 'false'].join(' OR ')})` }))
      .filter(({ name }) => step.isRead(name));
    const isTaken = [...groups.map(({ holds }) => holds), 'false'].join(' OR ');
    const tested = [isTaken, ...groups.map(({ holds }) => holds)].map((holds) => `nullif(${holds}, false)`);
    const [all = 0, taken = 0, ...counts] = await pipeline.count(stored.from, ...tested);
    pipeline.log(
      step.name,
      `sent ${groups.map(({ name }, index) => `${counted(counts[index] ?? 0, 'row')} to ${name}`).join(', ')}.`,
    );
    if (taken < all) pipeline.filtered(step.name, all - taken, all);
    return new Map(
      groups.map(({ name, holds }, index): [string, Relation] => [
        name,
        { ...stored, from: `(FROM ${stored.from} WHERE ${holds})`, rows: counts[index] ?? 0, table: undefined },
      ]),
    );
  },
});
