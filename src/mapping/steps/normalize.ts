import * as z from 'zod';
import { counted } from '../../common/count.ts';
import { text } from '../../definition/fields.ts';
import { extended, type Field, UNREAD, withFields } from '../relation.ts';
import { numbered, sequenceOptions } from '../sequences.ts';
import { type Common, commonField, withoutBlankTypes } from '../stacking.ts';
import { defineStep } from '../step.ts';

export const normalizeStep = defineStep({
  kind: 'normalize',
  summary: 'Turns repeated columns into rows. The other columns are repeated in each.',
  options: z.strictObject({
    columns: z.record(z.string(), z.array(text).min(1)).meta({
      description: 'Each new column, with the columns that give its value in the first row, the second and so on.',
    }),
    index: text.optional().meta({ description: "A column that counts each input row's new rows from 1 (GCID)." }),
    key: sequenceOptions
      .optional()
      .meta({ description: 'A column that numbers the input rows, as a sequence does (GK).' }),
  }),
  example: { columns: { sales: ['q1', 'q2', 'q3', 'q4'] }, index: 'quarter' },
  inputs: [1, 1],
  async build({ columns, index, key }, step) {
    const { pipeline } = step;
    const keyed = key && (await numbered(key, step.input, step));
    const input = keyed?.relation ?? (await step.settle(step.input));
    const place: Field = { name: index ?? '', id: pipeline.name(), type: { type: 'bigint' } };
    const groups: (Common & { members: Field[] })[] = [];
    for (const [name, written] of Object.entries(columns)) {
      const members = written.map((member) => step.field(input, member));
      groups.push({ members, ...commonField(name, await withoutBlankTypes(members, () => input, step), step) });
    }
    const times = Math.max(1, ...groups.map(({ members }) => members.length));
    const values = groups
      .filter(({ field }) => field.id !== UNREAD)
      .map(
        ({ members, field, sql }) =>
          `CASE ${place.id} ${members.map((member, at) => `WHEN ${at + 1} THEN ${sql(member)}`).join(' ')} END AS ${field.id}`,
      );
    const used = new Set(groups.flatMap(({ members }) => members));
    const added = [...groups.map(({ field }) => field), ...(index ? [place] : []), ...(keyed ? [keyed.field] : [])];
    pipeline.log(step.name, `${counted(input.rows, 'row')} became ${input.rows * times}.`);
    return {
      ...extended(extended(input, [`unnest(range(1, ${times + 1})) AS ${place.id}`]), values),
      fields: withFields(
        input.fields.filter((field) => !used.has(field)),
        added,
      ),
      order: [...input.order, { id: place.id }],
      rows: input.rows * times,
    };
  },
});
