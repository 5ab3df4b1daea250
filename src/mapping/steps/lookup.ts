import { lookUp } from '../lookups/connected.ts';
import { lookUpDynamically } from '../lookups/dynamic.ts';
import { type LookupOptions, lookupOptions } from '../lookups/options.ts';
import { defineRoutine } from '../lookups/routine.ts';
import type { Keeps } from '../pipeline.ts';
import { type Relation, unknownRelation } from '../relation.ts';
import { readSource } from '../sources/read.ts';
import { defineStep, findField, type Step } from '../step.ts';
import { sorted } from './sort.ts';

/** Which of its own columns it needs. With `returns`, later steps see no others, whatever they read. */
function neededBy({ on, returns, dynamic, order_by = [], distinct }: LookupOptions, step: Step): Keeps {
  if (!returns || distinct) return step.keeps;
  const names = [
    ...on.flatMap(({ left, right }) => [left, right]),
    ...returns.map(({ from }) => from),
    ...order_by.map(({ name }) => name),
    ...(dynamic ? [...Object.keys(dynamic.values), dynamic.generate ?? ''] : []),
  ];
  const needed = new Set(names.map((name) => name.toLowerCase()));
  return (name) => name === '' || needed.has(name.toLowerCase());
}

/** A table has no order of its own, so first and last go by the compared columns and then the others. */
async function ownRows(options: LookupOptions, step: Step): Promise<Relation> {
  const { connection, query, order_by, multiple, on, columns } = options;
  const needsOrder = connection !== undefined && !query && !order_by && multiple !== 'error' && multiple !== 'any';
  // A declared column is converted, and a value that does not convert keeps its row out of the lookup.
  const reading = step.keeping(needsOrder || columns ? () => true : neededBy(options, step));
  const { relation } = await readSource(options, reading);
  step.how = reading.how;
  if (!needsOrder) return relation;
  const names = [
    ...on.map(({ left }) => left).filter((name) => findField(relation, name)),
    ...relation.fields.map(({ name }) => name),
  ];
  return sorted({ by: names.map((name) => ({ name, descending: false })) }, relation, reading);
}

export const lookupStep = defineStep({
  kind: 'lookup',
  summary: 'Adds columns from the matching row of a table, a query, a file or a second input. NULL matches NULL.',
  options: lookupOptions,
  example: { connection: 'shop', table: 'customers', on: ['id = customer_id'], returns: ['name'] },
  inputs: [0, 2],
  groups: ({ arguments: names }) => names && [],
  reads: ({ distinct }) => (distinct ? 'all' : undefined),
  async build(options, step) {
    const hasOwnRows = [options.file, options.file_list, options.connection].some((place) => place !== undefined);
    const wanted = Number(!options.arguments) + Number(!hasOwnRows);
    if (step.inputs.length !== wanted) {
      const fix = hasOwnRows
        ? 'A connected lookup names its input in "from", and one with "arguments" has none.'
        : 'Give it "connection" or "file", or name the step to look in last in "from".';
      step.problem('', `"${step.name}" takes its rows from ${['no step', 'one step', 'two steps'][wanted]}.`, fix);
    }
    if (options.case_sensitive === false && options.dynamic)
      step.problem('case_sensitive', 'A dynamic lookup minds letter case.', 'Compare UPPER() of both sides.');
    const rows = hasOwnRows ? await ownRows(options, step) : (step.inputs.at(-1) ?? unknownRelation());
    if (options.arguments) return void (await defineRoutine(options, rows, step));
    return options.dynamic ? lookUpDynamically(options, options.dynamic, rows, step) : lookUp(options, rows, step);
  },
});
