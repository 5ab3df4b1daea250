// A lookup whose cache the rows change as they pass.
import { Failure } from '../../common/failure.ts';
import { orderOf } from '../../language/expression/comparison.ts';
import { type ColumnType, sqlType } from '../../language/expression/sql/index.ts';
import type { Native } from '../../language/expression/types.ts';
import { pairUp, settleWith } from '../pairing.ts';
import { asDate, extended, type Field, isSameName, type Relation, UNREAD, valueSql } from '../relation.ts';
import { compute } from '../rows/compute.ts';
import { RowProgram } from '../rows/row-program.ts';
import { commonField } from '../stacking.ts';
import type { Step } from '../step.ts';
import { cacheKey, loadCache } from './cache.ts';
import { returnedFields, SEVERAL_FIX, SEVERAL_MATCH, withReturned } from './connected.ts';
import type { DynamicOptions, LookupOptions } from './options.ts';

const [UNCHANGED, INSERTED, UPDATED] = [0, 1, 2];

/** A column of the cache, in a type that holds both the lookup's values and the input's. */
interface Cached {
  column: Field;
  held: Field;
  given?: Field;
  result: Field;
}

export async function lookUpDynamically(
  options: LookupOptions,
  dynamic: DynamicOptions,
  rows: Relation,
  step: Step,
): Promise<Relation> {
  const { pipeline } = step;
  const { multiple, on } = options;
  if (multiple === 'all' || on.some(({ operator }) => operator !== '=') || Object.keys(options.defaults).length > 0) {
    step.problem(
      'dynamic',
      'A dynamic lookup compares only with =, gives one match, and has no defaults.',
      'Change "on", "multiple" or "defaults".',
    );
  }
  const ports = Object.entries(dynamic.values).map(([name, formula]) => ({ name, formula }));
  const computed = await compute(step, step.input, ports);
  const { pairs, sides } = await pairUp(step, { on }, [rows, computed.relation]);
  const generated = dynamic.generate === undefined ? undefined : step.field(rows, dynamic.generate);
  const sources = new Map<string, Field>([
    ...pairs.map(({ named, right }) => [named[0].name, right] as const),
    ...computed.fields.map((field) => [step.field(rows, field.name).name, field] as const),
  ]);
  for (const name of [...dynamic.ignore_null, ...dynamic.ignore_in_comparison]) step.field(rows, name);

  const [ofTable, ofInput]: [string[], string[]] = [[], []];
  const cast = (field: Field, type: ColumnType, columns: string[]): Field => {
    const id = pipeline.name();
    columns.push(`(${valueSql(field)})::${sqlType(type)} AS ${id}`);
    return { name: '', id, type };
  };
  const cached = rows.fields
    .filter(({ id }) => id !== UNREAD)
    .map((column): Cached => {
      const source = sources.get(column.name);
      const { type }: { type: ColumnType } =
        column === generated
          ? { type: { type: 'bigint' } }
          : source
            ? commonField('', [column, source], step).field
            : column;
      return {
        column,
        held: cast(column, type, ofTable),
        given: source && cast(source, type, ofInput),
        result: { name: column.name, id: pipeline.name(), type },
      };
    });
  const [keys, held] = [pairs.map(({ left }) => left), cached.map((each) => each.held)];
  const table = await settleWith(step, extended(sides[0], ofTable), [...keys, ...held], 'order');
  const cache = pipeline.live ? await loadCache(table, keys, held, pipeline) : new Map<string, Native[][]>();

  const input = extended(sides[1], ofInput);
  const program = new RowProgram(step, input);
  const flag: Field = { name: dynamic.flag, id: pipeline.name(), type: { type: 'integer' } };
  const [probes, rowType, outcome] = [
    pairs.map(({ right }) => program.cell(right)),
    program.rowType(),
    program.own(flag, true),
  ];
  const columns = cached.map(({ column, given, result }) => ({
    given: given && program.cell(given),
    result: program.own(result, true),
    order: orderOf(result.type.type),
    ignoresNull: dynamic.ignore_null.some((name) => isSameName(name, column.name)),
    isCompared: !dynamic.ignore_in_comparison.some((name) => isSameName(name, column.name)),
  }));
  const numberAt = cached.findIndex(({ column }) => column === generated);
  let greatest = 0n;
  for (const row of numberAt < 0 ? [] : [...cache.values()].flat())
    if ((row[numberAt] as bigint) > greatest) greatest = row[numberAt] as bigint;

  function change(key: string, old: Native[] | undefined): Native[] | undefined {
    const type = rowType();
    const mayInsert = type === 'insert' || (type === 'update' && dynamic.update_else_insert);
    const mayUpdate = type === 'update' || (type === 'insert' && dynamic.insert_else_update);
    if (!(old ? mayUpdate : mayInsert)) return undefined;
    const next = columns.map(({ given, ignoresNull }, at) =>
      !given || (given.value === null && ignoresNull) ? (old?.[at] ?? null) : given.value,
    );
    const differs = columns.some(({ order, isCompared }, at) => {
      const [one = null, other = null] = [old?.[at], next[at]];
      return isCompared && (one === null || other === null ? one !== other : order(one, other) !== 0);
    });
    if (old && !differs) return undefined;
    if (!old && numberAt >= 0) next[numberAt] = ++greatest;
    cache.set(key, [next]);
    return next;
  }
  let relation = await program.run(input, () => {
    const key = cacheKey(probes.map(({ value }) => value));
    const found = cache.get(key) ?? [];
    if (found.length > 1 && multiple === 'error') throw new Failure(`${SEVERAL_MATCH}.`, SEVERAL_FIX);
    const old = found.at(multiple === 'last' ? -1 : 0);
    const next = change(key, old);
    outcome.value = next ? (old ? UPDATED : INSERTED) : UNCHANGED;
    const shown = dynamic.old_values ? old : (next ?? old);
    for (const [at, { result }] of columns.entries())
      result.value = (at === numberAt ? (next ?? old) : shown)?.[at] ?? null;
  });
  const fields = rows.fields.map((field) => {
    const result = cached.find(({ column }) => column === field)?.result ?? field;
    if (field.stored?.type !== 'DATE' || (sources.get(field.name) ?? field).stored?.type !== 'DATE') return result;
    const dated = asDate(relation, result, pipeline.name());
    relation = dated.relation;
    return dated.field;
  });
  const returned = returnedFields(options, { ...rows, fields }, pairs, step);
  return {
    ...relation,
    fields: withReturned(relation, [...returned, flag], options, step),
    isOpen: relation.isOpen || (rows.isOpen && !options.returns),
  };
}
