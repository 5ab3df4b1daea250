import { type Renaming, renamings } from '../definition/fields.ts';
import type { Field, Relation } from '../relation.ts';
import { defineStep, type Step } from '../step.ts';

export function selected(columns: Renaming[], relation: Relation, step: Step): Field[] {
  const seen = new Set<string>();
  return columns.map(({ name, from }) => {
    if (seen.has(name))
      step.problem(name, `Two columns would be called "${name}".`, 'Rename one: {new_name: old_name}.');
    seen.add(name);
    return { ...step.field(relation, from), name };
  });
}

export const selectStep = defineStep({
  kind: 'select',
  summary: 'Keeps only these columns, in this order. A map renames: its keys are the new names.',
  options: renamings.refine((columns) => columns.length > 0, 'Name at least one column.'),
  example: ['InvoiceId', { Country: 'BillingCountry' }],
  inputs: [1, 1],
  reads: () => 'named',
  build: async (columns, step) => ({ ...step.input, fields: selected(columns, step.input, step), isOpen: false }),
});
