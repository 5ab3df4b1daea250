// Sums up groups of rows: as one GROUP BY, or row by row where a port has no SQL form.

import { counted } from '../../common/count.ts';
import type { Compiled, MappingHooks } from '../../language/expression/declaration.ts';
import type { Typed } from '../../language/expression/typed-tree.ts';
import { quoteText } from '../../language/sql/literal.ts';
import type { Port } from '../definition/fields.ts';
import { byValues, keyPhrase } from '../origins.ts';
import { settleWith } from '../pairing.ts';
import { direction, extended, type Field, type PendingError, type Relation, UNREAD, withFields } from '../relation.ts';
import type { Step } from '../step.ts';
import { scriptField } from './compute.ts';
import { Names, unknownResult } from './names.ts';
import { RowProgram } from './row-program.ts';
import { declareVariables, ScriptBatch } from './script-batch.ts';
import { errorSuffix, newSelect } from './sql-batch.ts';

interface Grouping {
  keys: string[];
  order: string;
}

/** One value that rises from row to row. DuckDB computes it only if an aggregate reads it. */
function withPlace(step: Step, input: Relation): [Relation, string] {
  const [first, second] = input.order;
  if (first && !second && !first.descending) return [input, first.id];
  const id = step.pipeline.name();
  const key = input.order.map((term) => `${term.id}, '${direction(term)}'`);
  return [extended(input, [`create_sort_key(${key}) AS ${id}`]), id];
}

export async function aggregate(step: Step, by: string[], ports: Port[]): Promise<Relation> {
  const [input, order] = withPlace(step, await step.settle(step.input));
  const keys = by.map((name) => step.field(input, name));
  const grouping = { keys: keys.filter(({ id }) => id !== UNREAD).map(({ id }) => id), order };
  const hasVariables = ports.some(({ isVariable, onError }) => isVariable || onError);
  const result =
    (hasVariables ? undefined : await bySql(step, input, keys, ports, grouping)) ??
    (await byRows(step, input, keys, ports, grouping));
  step.pipeline.log(step.name, `${counted(result.members, 'row')} became ${result.relation.rows} groups.`);
  return { ...result.relation, isOpen: false, rowType: undefined };
}

/** The column that a port only passes on, and which so keeps the type that it is stored in. */
const passedOn = (port: Port, tree: Typed, [read]: Field[]): Field | undefined =>
  tree.kind === 'reference' && !port.type ? read : undefined;

type Grouped = { relation: Relation; members: number };

async function bySql(
  step: Step,
  input: Relation,
  keys: Field[],
  ports: Port[],
  grouping: Grouping,
): Promise<Grouped | undefined> {
  const { pipeline } = step;
  const names = new Names(step, input, true);
  const select = newSelect(names, grouping);
  const [values, rowErrors, groupErrors, fields]: [string[], string[], string[], Field[]] = [[], [], [], []];
  for (const port of ports) {
    const { tree, reads, isUnknown } = names.check(port);
    const passed = passedOn(port, tree, reads);
    if (passed && tree.kind === 'reference') names.readAsStored(tree.reference);
    const sql = isUnknown ? undefined : select.add(tree);
    if (sql && 'reason' in sql) return undefined;
    if (!sql) {
      fields.push(unknownResult(port));
      continue;
    }
    const id = pipeline.name();
    fields.push(
      passed
        ? { ...passed, name: port.name, id }
        : { name: port.name, id, type: sql.type, isComputed: port.type?.scale === undefined },
    );
    values.push(`${sql.value} AS ${id}`);
    if (sql.error) rowErrors.push(`(${sql.error}) || ${quoteText(errorSuffix(port))}`);
    if (sql.groupError) groupErrors.push(`(${sql.groupError}) || ${quoteText(errorSuffix(port))}`);
  }
  const pending = (shown: Field[]): PendingError => ({
    step: step.name,
    id: pipeline.name(),
    kind: 'step',
    fields: shown,
  });
  let rows = input;
  if (rowErrors.length > 0) {
    const error = pending(input.fields);
    const from = `(SELECT COLUMNS('^m\\d+$'), coalesce(${rowErrors}) AS ${error.id} FROM ${select.rows(input.from)})`;
    const place: Field = { name: '', id: grouping.order, type: { type: 'binary' } };
    rows = await settleWith(step, { ...input, from, errors: [error], table: undefined }, [place], 'settle');
  }
  const error = pending(withFields(keys, fields));
  const columns = [...grouping.keys, ...values, `coalesce(${[...groupErrors, 'NULL']}) AS ${error.id}`];
  const { table, rows: count } = await pipeline.createTable(
    `SELECT ${[...new Set(columns)]} FROM ${select.groups(select.rows(rows.from))}`,
  );
  const locate =
    pipeline.live &&
    byValues(pipeline.live.session, table, ['NULL', ...keys.map(({ id }) => id)], ([, ...key]) =>
      keys.length > 0 ? `the group ${keyPhrase(keys, key)}` : 'the only group',
    );
  const origin = pipeline.name();
  const relation: Relation = {
    from: `(SELECT *, ${locate ? pipeline.origins.add(locate) : 0} AS ${origin} FROM ${table})`,
    fields: error.fields,
    order: [...grouping.keys, origin].map((id) => ({ id })),
    isInOrder: false,
    origin,
    rows: count,
    dropping: [],
    errors: groupErrors.length > 0 ? [error] : [],
    depth: 0,
  };
  return { relation, members: rows.rows };
}

/** The rows pass in the order of their keys. Variables see each of them, and the outputs are read at a group's last. */
async function byRows(step: Step, input: Relation, keys: Field[], ports: Port[], grouping: Grouping): Promise<Grouped> {
  const { pipeline } = step;
  const names = new Names(step, input, true);
  const variables = new ScriptBatch(names);
  for (const port of declareVariables(
    ports.filter(({ isVariable }) => isVariable),
    names,
    grouping,
  )) {
    variables.add(port, names.check(port).tree, names.variables.get(port.name.toLowerCase()) as Field, false);
  }
  const outputs = new ScriptBatch(names);
  const columns: Field[] = [];
  for (const port of ports.filter(({ isVariable }) => !isVariable)) {
    const { tree, reads, isUnknown } = names.check(port);
    const passed = passedOn(port, tree, reads);
    if (passed && input.fields.includes(passed)) {
      columns.push({ ...passed, name: port.name });
      continue;
    }
    const field = scriptField(
      step,
      port,
      isUnknown ? unknownResult(port).type : newSelect(names, grouping).add(tree).type,
    );
    outputs.add(port, tree, field);
    columns.push(field);
  }

  const isLast: Field = { name: '', id: pipeline.name(), type: { type: 'integer' } };
  const partition = grouping.keys.length > 0 ? `PARTITION BY ${grouping.keys}` : '';
  const marked = extended(input, [
    `(${grouping.order} = max(${grouping.order}) OVER (${partition}))::INTEGER AS ${isLast.id}`,
  ]);
  const sorted = { ...marked, order: [...grouping.keys, grouping.order].map((id) => ({ id })), isInOrder: false };
  const program = new RowProgram(step, sorted);
  const calls: {
    start: Parameters<MappingHooks['aggregate']>[0];
    current?: ReturnType<Parameters<MappingHooks['aggregate']>[0]>;
  }[] = [];
  const register = (start: (typeof calls)[number]['start']): Compiled => {
    const call: (typeof calls)[number] = { start };
    calls.push(call);
    return () => call.current?.result() ?? null;
  };
  const [setVariables, setOutputs] = [
    await variables.compile(program, register),
    await outputs.compile(program, register),
  ];
  const [last, ends] = [program.cell(isLast), { ...isLast, id: pipeline.name() }];
  const hasEnded = program.own(ends, true);
  const passed = await program.run(sorted, () => {
    try {
      hasEnded.value = last.value;
      for (const set of setVariables) set();
      for (const call of calls) {
        call.current ??= call.start();
        call.current.add();
      }
      if (last.value) for (const set of setOutputs) set();
    } finally {
      if (last.value) for (const call of calls) call.current = undefined;
    }
  });
  const fields = withFields(keys, columns);
  const members = await settleWith(step, { ...passed, fields }, [ends], 'settle');
  const from = `(FROM ${members.from} WHERE ${ends.id} = 1)`;
  const [rows = 0] = await pipeline.count(from);
  return { relation: { ...members, from, rows, table: undefined }, members: members.rows };
}
