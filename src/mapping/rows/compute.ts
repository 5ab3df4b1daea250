// Computes a step's ports for each row: as SQL wherever that is possible, and otherwise in TypeScript.

import type { Formula } from '../../definition/plan.ts';
import type { ColumnType } from '../../language/expression/sql/index.ts';
import { columnFormula, type DeclaredType, type Port } from '../definition/fields.ts';
import { type Field, isSameName, type Relation, UNREAD } from '../relation.ts';
import type { Step } from '../step.ts';
import { Names, nodesIn, unknownResult } from './names.ts';
import { declareVariables, remembers, ScriptBatch } from './script-batch.ts';
import { SqlBatch } from './sql-batch.ts';

export interface Computed {
  /** The input, with the new columns in its SQL but not among its fields. */
  relation: Relation;
  /** One for each port that is not a variable. */
  fields: Field[];
}

export function scriptField(step: Step, port: Port, type: ColumnType): Field {
  const held: ColumnType = port.isCondition ? { type: 'integer' } : type;
  const wide = held.type === 'decimal' ? { ...held, precision: 38 } : held;
  return { name: port.name, id: step.pipeline.name(), type: wide, isComputed: port.type?.scale === undefined };
}

export async function compute(step: Step, input: Relation, ports: Port[]): Promise<Computed> {
  const names = new Names(step, input);
  const outputs = ports.filter(({ isVariable }) => !isVariable);
  const variables = ports.filter(({ isVariable }) => isVariable);
  let [relation, script, sql] = [input, new ScriptBatch(names), new SqlBatch(names)];
  const made: Field[] = [];
  const runScript = async () => {
    // The program keeps only named columns, and later ports may read those that earlier ones made.
    const result = await script.apply({
      ...relation,
      fields: [...relation.fields, ...made.map((field) => ({ ...field, name: '' }))],
    });
    made.push(...script.emitted);
    [relation, script] = [{ ...result, fields: result.fields.slice(0, input.fields.length) }, new ScriptBatch(names)];
  };
  const runBoth = async () => {
    await runScript();
    made.push(...sql.fields);
    [relation, sql] = [sql.apply(relation), new SqlBatch(names)];
  };

  async function add(port: Port): Promise<Field> {
    const { tree, reads, isUnknown } = names.check(port);
    if (isUnknown) {
      const needsRows = nodesIn(tree).some((node) => node.kind === 'call' && node.operation.needs === 'rows');
      if (needsRows) step.how = 'in TypeScript, in batches';
      return unknownResult(port);
    }
    const [only] = reads;
    if (
      only &&
      tree.kind === 'reference' &&
      !port.isCondition &&
      (!port.type || !only.stored || only.stored.type === 'DATE')
    ) {
      return { ...only, name: port.name, isLoose: only.isLoose && !port.type, isNumbers: only.isNumbers && !port.type };
    }
    if (step.pipeline.onlyChecks && !port.onError) return unknownResult({ ...port, type: { type: tree.type } });
    if (reads.some(({ id }) => sql.fields.some((field) => field.id === id))) await runBoth();
    const result = sql.add(port, tree);
    if ('id' in result) return result;
    const field = scriptField(step, port, result);
    script.add(port, tree, field);
    return field;
  }

  if (remembers(variables)) {
    for (const port of declareVariables(variables, names)) {
      const isRead = outputs.some(({ formula }) =>
        formula.$expression.references.some(({ name }) => isSameName(name, port.name)),
      );
      script.add(port, names.check(port).tree, names.variables.get(port.name.toLowerCase()) as Field, isRead);
    }
  } else {
    for (const port of variables) names.variables.set(port.name.toLowerCase(), await add(port));
  }
  const fields: Field[] = [];
  for (const port of outputs) {
    const field = await add(port);
    fields.push(field);
    names.outputs.set(port.name.toLowerCase(), field);
  }
  await runBoth();
  return { relation, fields };
}

/** Gives SQL that is true, and never NULL, for the rows that meet each condition. */
export async function test(
  step: Step,
  input: Relation,
  conditions: Formula[],
): Promise<Computed & { tests: string[] }> {
  const ports = conditions.map((formula, index) => ({ name: ` ${index}`, formula, isCondition: true }));
  const { relation, fields } = await compute(step, input, ports);
  return { relation, fields, tests: fields.map(({ id }) => `coalesce(${id}::BOOLEAN, false)`) };
}

/** Converts fields to other types. One with no type is left as it is. */
export async function convert(
  step: Step,
  input: Relation,
  wanted: { field: Field; type?: DeclaredType }[],
  conversion?: Port['conversion'],
): Promise<Computed> {
  const changed = wanted.filter(({ field, type }) => type && field.id !== UNREAD && step.keeps(field.name));
  const ports = changed.map(({ field: { name }, type }) => ({ name, formula: columnFormula(name), type, conversion }));
  const { relation, fields } = await compute(step, input, ports);
  return {
    relation,
    fields: wanted.map(
      (each) =>
        fields[changed.indexOf(each)] ??
        (each.type ? { name: each.field.name, id: UNREAD, type: each.type } : each.field),
    ),
  };
}
